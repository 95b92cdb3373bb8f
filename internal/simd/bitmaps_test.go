package simd

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bothWays runs a check with the assembly, if the processor has it, and without.
func bothWays(t *testing.T, check func(*rapid.T)) {
	defer func(had bool) { hasAVX2 = had }(hasAVX2)
	rapid.Check(t, check)
	hasAVX2 = false
	rapid.Check(t, check)
}

func marking(n int, marked func(i int) bool) []byte {
	bitmap := make([]byte, (n+7)/8)
	for i := range n {
		bitmap[i/8] |= byte(Bit(marked(i))) << (i % 8)
	}
	return bitmap
}

var someInt = rapid.OneOf(rapid.Int64Range(-70, 140), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}), rapid.Int64())

func TestComparisons(t *testing.T) {
	someFloat := rapid.SampledFrom([]float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 2.5, math.Inf(1), math.NaN()})
	bothWays(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 40).Draw(t, "n")
		a, b := rapid.SliceOfN(someInt, n, n).Draw(t, "a"), rapid.SliceOfN(someInt, n, n).Draw(t, "b")
		got := make([]byte, (n+7)/8)

		least, most := min(b[0], b[n-1]), max(b[0], b[n-1])
		Within(got, a, least, most)
		require.Equal(t, marking(n, func(i int) bool { return least <= a[i] && a[i] <= most }), got)

		below, equal := rapid.Bool().Draw(t, "below"), rapid.Bool().Draw(t, "equal")
		Compare(got, a, b, below, equal)
		require.Equal(t, marking(n, func(i int) bool { return below && a[i] < b[i] || equal && a[i] == b[i] }), got)

		set := rapid.SliceOfN(rapid.Uint64(), 0, 3).Draw(t, "set")
		Members(got, a, set, -5)
		require.Equal(t, marking(n, func(i int) bool {
			return a[i] >= -5 && a[i] < int64(64*len(set)-5) && set[(a[i]+5)/64]>>((a[i]+5)%64)&1 == 1
		}), got)

		set = append(set, 0)
		before, ranks := make([]int32, len(set)), make([]int32, n)
		var members []int64
		for at := range 64 * len(set) {
			if at%64 == 0 {
				before[at/64] = int32(len(members))
			}
			if set[at/64]>>(at%64)&1 == 1 {
				members = append(members, int64(at-5))
			}
		}
		Ranks(ranks, a, set, before, -5)
		for i, value := range a {
			require.Equal(t, slices.Index(members, value), int(ranks[i]))
		}

		least, most = Extent(a)
		require.Equal(t, []int64{slices.Min(a), slices.Max(a)}, []int64{least, most})

		floats := rapid.SliceOfN(someFloat, n, n).Draw(t, "floats")
		low := someFloat.Draw(t, "low")
		high := someFloat.Draw(t, "high")
		WithinFloats(got, floats, low, high)
		require.Equal(t, marking(n, func(i int) bool { return low <= floats[i] && floats[i] <= high }), got)
	})
}

func TestMarksOfNarrowValues(t *testing.T) {
	bothWays(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int32(), 0, 70).Draw(t, "values")
		least := rapid.Int32().Draw(t, "least")
		most, bitmap := rapid.Int32Min(least).Draw(t, "most"), make([]byte, (len(values)+7)/8)
		WithinShorts(bitmap, values, least, most)
		require.Equal(t, marking(len(values), func(i int) bool { return least <= values[i] && values[i] <= most }), bitmap)

		levels, level := rapid.SliceOfN(rapid.ByteMax(127), len(values), len(values)).Draw(t, "levels"), rapid.ByteMax(127).Draw(t, "level")
		AtLeast(bitmap, levels, level)
		require.Equal(t, marking(len(levels), func(i int) bool { return levels[i] >= level }), bitmap)
	})
}

func TestOperate(t *testing.T) {
	bothWays(t, func(t *rapid.T) {
		a := rapid.SliceOfN(rapid.Int64(), 0, 40).Draw(t, "a")
		b := rapid.SliceOfN(rapid.Int64(), len(a), len(a)).Draw(t, "b")
		out := make([]int64, len(a))
		for operator, operate := range map[byte]func(x, y int64) int64{
			'+': func(x, y int64) int64 { return x + y }, '-': func(x, y int64) int64 { return x - y }, '*': func(x, y int64) int64 { return x * y },
		} {
			inA, inB := Operate(operator, out, a, b)
			var wantA, wantB int64
			for i := range a {
				require.Equal(t, operate(a[i], b[i]), out[i])
				wantA, wantB = wantA|max(a[i], ^a[i]), wantB|max(b[i], ^b[i])
			}
			require.Equal(t, [2]uint64{uint64(wantA), uint64(wantB)}, [2]uint64{inA, inB})
		}
	})
}

func TestMovesByBitmap(t *testing.T) {
	bothWays(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 70).Draw(t, "n")
		rows, bound := rapid.SliceOfN(rapid.Int32Range(-2, 9), n, n).Draw(t, "rows"), rapid.Int32Range(0, 10).Draw(t, "bound")
		isOut := func(row int32) bool { return row < 0 || row >= bound }
		bitmap := make([]byte, (n+7)/8)
		Below(bitmap, rows, uint32(bound))
		require.Equal(t, marking(n, func(i int) bool { return !isOut(rows[i]) }), bitmap)

		kept := slices.Clone(rows)
		kept = kept[:Compress(kept, kept, bitmap)]
		require.Equal(t, slices.DeleteFunc(slices.Clone(rows), isOut), kept)

		spread, wide := make([]int32, n), make([]int64, n)
		Expand(spread, kept, bitmap, 99)
		Widen(wide, rows)
		for i, row := range rows {
			require.Equal(t, int64(row), wide[i])
			if isOut(row) {
				row = 99
			}
			require.Equal(t, row, spread[i])
		}
	})
}

func TestSplitDoubles(t *testing.T) {
	someDouble := rapid.OneOf(rapid.Float64Range(-1e6, 1e6), rapid.SampledFrom([]float64{0, 19.99, -0.5, 1 << 48, 5e-324, math.NaN(), math.Inf(1)}))
	bothWays(t, func(t *rapid.T) {
		value := someDouble.Draw(t, "value")
		scale := math.Ldexp(1, rapid.IntRange(-2, 20).Draw(t, "scale"))
		values, at := make([]float64, 11), rapid.IntRange(0, 10).Draw(t, "at")
		values[at] = value
		highs, lows := make([]int64, len(values)), make([]int64, len(values))
		exact := SplitDoubles(highs, lows, values, scale)
		if math.IsNaN(value) || math.Abs(value*scale) >= 1<<LimbBits {
			require.False(t, exact)
			return
		}
		want := new(big.Float).Mul(big.NewFloat(value), big.NewFloat(scale*(1<<LimbBits)))
		require.Equal(t, want.IsInt(), exact)
		whole, _ := want.Int(nil)
		if exact {
			got := new(big.Int).Lsh(big.NewInt(highs[at]), LimbBits)
			require.Zero(t, whole.Cmp(got.Add(got, big.NewInt(lows[at]))))
		}
	})
}
