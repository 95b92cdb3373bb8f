package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// preciseTurn returns the sine and cosine of an angle, by doubling those of a tiny part of it.
func preciseTurn(angle float64) (sine, cosine *big.Float) {
	_, twos := math.Frexp(angle)
	halvings := max(twos, 0) + 20
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(uint(200 + 2*halvings)) }
	part := number(0).SetMantExp(number(angle), -halvings)
	sine, cosine = number(0), number(1)
	term := number(1)
	for i := 1.0; i < float64(14+halvings/10); i += 2 {
		sine.Add(sine, term.Quo(term.Mul(term, part), number(i)))
		cosine.Add(cosine, term.Quo(term.Mul(term, part), number(-i-1)))
	}
	for range halvings {
		square := number(0).Mul(sine, sine)
		sine.Mul(sine, cosine).Mul(sine, number(2))
		cosine.Mul(cosine, cosine).Sub(cosine, square)
	}
	return sine, cosine
}

// preciseAngle mends a guess at the angle of a point: what is left is so small that it equals its tangent.
func preciseAngle(guess float64, y, x *big.Float) *big.Float {
	sine, cosine := preciseTurn(guess)
	product := func(a, b *big.Float) *big.Float { return precise(0).Mul(a, b) }
	left := precise(0).Sub(product(y, cosine), product(x, sine))
	left.Quo(left, precise(0).Add(product(x, cosine), product(y, sine)))
	return left.Add(left, precise(guess))
}

func atan2(y, x float64) float64 {
	return one(func(out, ys []float64) { Atan2s(out, ys, []float64{x}) }, y)
}

func TestTrigonometryIsAsCloseAsStated(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for i := range 1200 {
		x := []float64{
			7 * random.NormFloat64(),
			math.Ldexp(random.NormFloat64(), random.IntN(120)-60),
			math.Pi / 2 * float64(random.IntN(1<<random.IntN(40))+1),
			math.Ldexp(random.Float64()-0.5, random.IntN(1+random.IntN(1024))),
		}[i%4]
		sine, cosine := preciseTurn(x)
		requireClose(t, precise(0).Quo(sine, cosine), one(Tans, x), x)
		requireClose(t, sine, one(Sins, x), x)
		requireClose(t, cosine, one(Coses, x), x)

		y := math.Ldexp(random.NormFloat64(), random.IntN(8))
		requireClose(t, preciseAngle(math.Atan(x), precise(x), precise(1)), one(Atans, x), x)
		requireClose(t, preciseAngle(math.Atan2(y, x), precise(y), precise(x)), atan2(y, x), y, x)

		leg := math.Sin(x)
		other := precise(0).Mul(precise(leg), precise(leg))
		other.Sqrt(other.Sub(precise(1), other))
		requireClose(t, preciseAngle(math.Asin(leg), precise(leg), other), one(Asins, leg), leg)
		requireClose(t, preciseAngle(math.Acos(leg), other, precise(leg)), one(Acoses, leg), leg)
	}
}

func TestFunctionsOfADoubleTreatEdgesAsPackageMathDoes(t *testing.T) {
	pairs := []struct {
		ours   func(out, xs []float64)
		theirs func(float64) float64
	}{
		{Sins, math.Sin}, {Coses, math.Cos}, {Tans, math.Tan}, {Asins, math.Asin}, {Acoses, math.Acos}, {Atans, math.Atan},
		{Log2s, math.Log2}, {Log10s, math.Log10}, {Cbrts, math.Cbrt},
	}
	for _, x := range edgeDoubles() {
		for _, pair := range pairs {
			requireAlike(t, pair.theirs(x), one(pair.ours, x), x)
		}
		for _, y := range edgeDoubles() {
			// Package math loses the sign of a y whose quotient underflows.
			requireAlike(t, math.Copysign(math.Atan2(y, x), y), atan2(y, x), y, x)
		}
	}
}

func TestAFunctionOfADoubleDoesNotDependOnItsBatch(t *testing.T) {
	xs := make([]float64, 1000)
	for i := range xs {
		xs[i] = float64(i%300) / 300
	}
	for _, f := range []func(out, xs []float64){Sins, Coses, Tans, Asins, Acoses, Atans, Log2s, Log10s, Cbrts} {
		out := make([]float64, len(xs))
		f(out, xs)
		for i, x := range xs {
			require.Equal(t, math.Float64bits(one(f, x)), math.Float64bits(out[i]), x)
		}
	}
}
