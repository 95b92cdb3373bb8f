package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// sketched deals values to some sketches in runs, and merges those.
func sketched[S sketch, T vector.Element](kind sketchKind[S], values []T, parts int) S {
	merged := kind.make()
	for part := range slices.Chunk(values, len(values)/parts+1) {
		each, rows := kind.make(), vector.Of(part...)
		each.add(kind.keys(rows, new(vector.Vector)), rows, 0)
		merged.merge(each.pack(nil))
	}
	read := kind.make()
	read.merge(merged.pack(nil))
	return read
}

func shuffled[T any](random *rand.Rand, values []T) []T {
	values = slices.Clone(values)
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

func TestDistinctCountsAreCloseAndTheSameInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	count := func(values []int64, parts int) int64 {
		out := vector.New(vector.Int, 1)
		sketched(distinctSketch, values, parts).read(out, 0)
		return out.Ints[0]
	}
	for _, distinct := range []int64{1, 999, 1000, 1001, 2000, 9000, 25_000, 400_000} {
		var values []int64
		for i := range distinct {
			values = append(values, 7*i+distinct, 7*i+distinct)
		}
		got := count(values, 1)
		require.InEpsilon(t, distinct, got, 0.035)
		require.True(t, got == distinct || distinct > exactValues)
		require.Equal(t, got, count(shuffled(random, values), 1+random.IntN(60)))
	}
}

func TestQuantilesAreCloseAndTheSameInAnyOrder(t *testing.T) {
	random, shares := rand.New(rand.NewPCG(3, 4)), []float64{0, 0.01, 0.25, 0.75, 0.99, 1}
	draws := map[string]func() float64{
		"uniform":      random.Float64,
		"normal":       random.NormFloat64,
		"far from 0":   func() float64 { return 1e9 + float64(random.Float64()) },
		"nine decades": func() float64 { return math.Pow(1e9, random.Float64()) },
	}
	for name, draw := range draws {
		for _, count := range []int{1, 1000, 1200, 200_000} {
			values := make([]float64, count)
			for i := range values {
				values[i] = draw()
			}
			got := sketched(digestOf(types.Double), values, 1).quantiles(shares, types.Double).Floats
			require.Equal(t, got, sketched(digestOf(types.Double), shuffled(random, values), 1+random.IntN(300)).quantiles(shares, types.Double).Floats, name)
			slices.Sort(values)
			for i, share := range shares {
				low, high, weight := continuousRanks(share, count)
				want := betweenFloats(values[low], values[high], weight, types.Double)
				require.InEpsilon(t, want, got[i], 0.032, name)
				require.InDelta(t, want, got[i], (values[count-1]-values[0])/100, name)
				require.True(t, want == got[i] || count > exactValues, name)
			}
		}
	}
}

func TestQuantilesOfIntegersSurviveOutliers(t *testing.T) {
	values := []int64{math.MinInt64, math.MaxInt64}
	for i := range int64(100_001) {
		values = append(values, i-10_000)
	}
	got := sketched(digestOf(types.Long), values, 7).quantiles([]float64{0, 0.5, 1}, types.Long)
	require.Equal(t, []int64{math.MinInt64, 40_000, math.MaxInt64}, sortkey.ToIntegers(got, nil))
}

func TestCommonestIsTrueOrNull(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	commonest := func(values []string, parts int) string {
		item, _, _ := vector.CutItem(sketched(frequenciesOf(types.String), values, parts).commonest())
		return item
	}
	for _, c := range []struct {
		others, first, second int
		want                  string
	}{
		{900, 3, 2, "first"}, {900, 2, 2, ""}, {50_000, 3, 2, ""}, {50_000, 1300, 0, "first"},
		{50_000, 9000, 9000, ""}, {50_000, 9000, 8900, ""}, {50_000, 9000, 5000, "first"},
	} {
		values := slices.Concat(slices.Repeat([]string{"first"}, c.first), slices.Repeat([]string{"second"}, c.second))
		for i := range c.others {
			values = append(values, strconv.Itoa(i))
		}
		require.Equal(t, c.want, commonest(values, 1), c)
		require.Equal(t, c.want, commonest(shuffled(random, values), 1+random.IntN(80)), c)
	}
}

func TestProductsAreExactWhereADoubleHoldsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 3000 {
		factors, want := []float64{}, 1.0
		for limit := 2 << random.IntN(20); ; {
			factor := float64(1 + random.IntN(limit))
			if want*factor >= 1<<53 {
				break
			}
			factors = append(factors, factor)
			want *= factor
		}
		require.Equal(t, strconv.FormatFloat(want, 'f', 1, 64), computed(t, "product", types.Double, vector.Of(factors...), 1+random.IntN(3)), factors)
	}
}

func TestProductsAreWithinAUnitOfTheLastPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		factors, exact := randomDoubles(random, 2), big.NewFloat(1).SetPrec(300)
		for _, factor := range factors {
			exact.Mul(exact, big.NewFloat(factor))
		}
		want, _ := exact.Float64()
		got, err := strconv.ParseFloat(computed(t, "product", types.Double, vector.Of(factors...), 1+random.IntN(9)), 64)
		require.NoError(t, err)
		require.InEpsilon(t, want, got, 0x1p-52)
	}
}
