package sortkey

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func drawVector(t *rapid.T, n int) *vector.Vector {
	floats := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0}))
	wides := rapid.Custom(func(t *rapid.T) vector.Int128 {
		return decimal128.New(rapid.Int64().Draw(t, "high"), uint64(rapid.Int64().Draw(t, "low")))
	})
	texts := rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01\x02aÿ")), 0, 4, -1), rapid.SampledFrom([]string{"\xff", strings.Repeat("x", 254)}))
	v := []*vector.Vector{
		vector.Of(rapid.SliceOfN(rapid.Int64(), n, n).Draw(t, "ints")...),
		vector.Of(rapid.SliceOfN(floats, n, n).Draw(t, "floats")...),
		vector.Of(rapid.SliceOfN(wides, n, n).Draw(t, "wides")...),
		vector.Of(rapid.SliceOfN(texts, n, n).Draw(t, "strings")...),
	}[rapid.IntRange(0, 3).Draw(t, "class")]
	for _, row := range rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 2).Draw(t, "nulls") {
		v.SetNull(row)
	}
	return v
}

func TestBytesSortAsValuesAndReadBack(t *testing.T) {
	const n, stride = 8, 600
	rapid.Check(t, func(t *rapid.T) {
		v := drawVector(t, n)
		field := Field{v.Class(), types.Order{Descending: rapid.Bool().Draw(t, "desc"), NullsLast: rapid.Bool().Draw(t, "last")}}
		buf, starts := make([]byte, n*stride), make([]uint32, n)
		for i := range starts {
			starts[i] = uint32(i * stride)
		}
		ends := slices.Clone(starts)
		field.Write(buf, ends, Prepare(v, new(vector.Vector)))
		for i := range n {
			require.EqualValues(t, ends[i]-starts[i], field.Size(buf[starts[i]:]))
			for j := range n {
				want := v.Compare(i, v, j)
				if anyNull := v.IsNull(i) || v.IsNull(j); anyNull && field.NullsLast || !anyNull && field.Descending {
					want = -want
				}
				require.Equal(t, want, bytes.Compare(buf[starts[i]:ends[i]], buf[starts[j]:ends[j]]))
			}
		}
		WritePayload(buf, ends, v)
		var key, payload vector.Vector
		field.Read(buf, starts, &key)
		ReadPayload(buf, starts, v.Class(), &payload)
		require.Equal(t, ends, starts)
		for i := range n {
			require.Zero(t, v.Compare(i, &key, i))
			require.Zero(t, v.Compare(i, &payload, i))
		}
	})
}

func TestSorter(t *testing.T) {
	var sorter Sorter
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := rapid.SampledFrom([]int{0, 1, 2, 17, 65, 300, 5000}).Draw(t, "rows")
		alphabet, length := rapid.IntRange(1, 255).Draw(t, "alphabet"), rapid.IntRange(1, 12).Draw(t, "length")
		padding := rapid.IntRange(0, 70).Draw(t, "padding")
		var data []byte
		keys, sizes := make([]uint32, n), map[uint32]int{}
		for i, id := range random.Perm(n) {
			keys[i] = uint32(len(data))
			for range random.IntN(length) {
				data = append(append(data, bytes.Repeat([]byte{'p'}, padding)...), byte(1+random.IntN(alphabet)))
			}
			data = binary.BigEndian.AppendUint16(append(data, 0), uint16(id))
			sizes[keys[i]] = len(data) - int(keys[i])
		}
		data = append(data, make([]byte, SortSlack)...)
		want := slices.SortedFunc(slices.Values(keys), func(a, b uint32) int {
			return cmp.Compare(string(data[a:][:sizes[a]]), string(data[b:][:sizes[b]]))
		})
		sorter.Sort(data, keys)
		require.True(t, slices.Equal(want, keys))
	})
}
