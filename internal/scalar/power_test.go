package scalar

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func one(f func(out, xs []float64), x float64) float64 {
	out := []float64{0}
	f(out, []float64{x})
	return out[0]
}

func ln(x float64) float64  { return one(Logs, x) }
func exp(x float64) float64 { return one(Exps, x) }

func pow(x, y float64) float64 {
	return one(func(out, xs []float64) { Pows(out, xs, []float64{y}) }, x)
}

func precise(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }

// preciseExp squares the series of a small part of x.
func preciseExp(x *big.Float) *big.Float {
	const halvings = 20
	part := precise(0).SetMantExp(x, -halvings)
	sum := precise(1)
	term := precise(1)
	for i := 1.0; i < 14; i++ {
		sum.Add(sum, term.Quo(term.Mul(term, part), precise(i)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// preciseLog mends a guess by Newton's method.
func preciseLog(x float64) *big.Float {
	fraction, twos := math.Frexp(x)
	log := precise(math.Log(fraction) + float64(twos)*math.Ln2)
	for range 2 {
		ratio := precise(0).Quo(precise(x), preciseExp(log))
		log.Add(log, ratio.Sub(ratio, precise(1)))
	}
	return log
}

func requireClose(t *testing.T, want *big.Float, got float64, args ...float64) {
	t.Helper()
	nearest, _ := want.Float64()
	if nearest == got {
		return
	}
	unit := math.Abs(got - math.Nextafter(got, nearest))
	off, _ := want.Quo(want.Sub(want, precise(got)), precise(unit)).Float64()
	most := 0.6
	if math.Abs(got) < 0x1p-1022 { // it is rounded twice
		most = 1
	}
	require.Less(t, math.Abs(off), most, "%v gives %v, not %v", args, got, nearest)
}

func TestPowersAreAsCloseAsStated(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 12000 {
		x := []float64{
			math.Float64frombits(1 + random.Uint64N(math.Float64bits(math.MaxFloat64))),
			math.Float64frombits(1 + random.Uint64N(1<<52)),
			1 + math.Ldexp(random.Float64()-0.5, -random.IntN(40)),
			1 + (random.Float64()-0.5)/32,
			float64(2 + random.IntN(100000)),
		}[i%5]
		log := preciseLog(x)
		exponent := math.Ldexp(1520*random.Float64()-760, -random.IntN(12)*(i%2))
		y := exponent / cmp.Or(ln(x), 1)
		requireClose(t, preciseExp(precise(exponent)), exp(exponent), exponent)
		requireClose(t, preciseExp(precise(0).Mul(log, precise(y))), pow(x, y), x, y)
		requireClose(t, preciseExp(precise(0).Quo(log, precise(3))), one(Cbrts, x), x)
		requireClose(t, precise(0).Quo(log, preciseLog(2)), one(Log2s, x), x)
		requireClose(t, precise(0).Quo(log, preciseLog(10)), one(Log10s, x), x)
		requireClose(t, log, ln(x), x)
	}
}

func TestPowersThatADoubleHoldsAreExact(t *testing.T) {
	for base := -300.0; base <= 300; base++ {
		for n, want := 0.0, 1.0; n < 53 && math.Abs(want) <= 1<<53; n, want = n+1, want*base {
			require.Equal(t, math.Float64bits(want), math.Float64bits(pow(base, n)), "%v to the %v", base, n)
		}
		require.Equal(t, math.Float64bits(math.Abs(base)), math.Float64bits(pow(base*base, 0.5)), base)
	}
	for n := -1074; n <= 1024; n++ {
		require.Equal(t, math.Float64bits(math.Ldexp(1, n)), math.Float64bits(pow(2, float64(n))), n)
	}
}

func TestLogarithmsAndRootsThatADoubleHoldsAreExact(t *testing.T) {
	for n := -1074; n < 1024; n++ {
		require.Equal(t, math.Float64bits(float64(n)), math.Float64bits(one(Log2s, math.Ldexp(1, n))), n)
	}
	for n := range 23 {
		require.Equal(t, math.Float64bits(float64(n)), math.Float64bits(one(Log10s, math.Pow10(n))), n)
	}
	for root := -3000.0; root <= 3000; root++ {
		require.Equal(t, math.Float64bits(root), math.Float64bits(one(Cbrts, root*root*root)), root)
	}
}

func requireAlike(t *testing.T, want, got float64, args ...float64) {
	t.Helper()
	if want == 0 || math.Abs(want) == 1 || want-want != 0 {
		require.True(t, math.Float64bits(want) == math.Float64bits(got) || want != want && got != got, "%v gives %v, not %v", args, got, want)
	} else {
		require.InEpsilon(t, want, got, 1e-12, args)
	}
}

func edgeDoubles() []float64 {
	edges := []float64{math.NaN()}
	for _, x := range []float64{0, 1e-300, 0.5, 1, 2, 3, 1 << 53, 1<<53 - 1, 1e300, math.MaxFloat64, math.Inf(1)} {
		edges = append(edges, x, -x)
	}
	return edges
}

func TestPowersTreatEdgesAsPackageMathDoes(t *testing.T) {
	for _, x := range edgeDoubles() {
		requireAlike(t, math.Log(x), ln(x), x)
		requireAlike(t, math.Exp(x), exp(x), x)
		for _, y := range edgeDoubles() {
			requireAlike(t, math.Pow(x, y), pow(x, y), x, y)
		}
	}
}

func TestAPowerDoesNotDependOnItsBatch(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	xs := make([]float64, 3000)
	ys := make([]float64, 3000)
	out := make([]float64, 3000)
	for i := range xs {
		xs[i], ys[i] = []float64{0, math.Inf(1), 9 * random.NormFloat64(), 9 * random.NormFloat64()}[i%4], []float64{2, 2, 3, -0.7}[random.IntN(4)]
	}
	Pows(out, xs, ys)
	for i, got := range out {
		require.Equal(t, math.Float64bits(pow(xs[i], ys[i])), math.Float64bits(got), "%v to the %v", xs[i], ys[i])
	}
}
