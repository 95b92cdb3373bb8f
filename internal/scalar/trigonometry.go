package scalar

import (
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// Sines, cosines and tangents are as close as the powers are, and like them the same on every processor. Those of package
// math are no slower, but their last bits differ where the compiler fuses a product with a sum, as on arm64.
//
// Cody and Waite's reduction cuts an angle into arcs of π/128, whose sines are in a table, and a rest that is small enough
// for a short series: 1 is 41 arcs − 0.0063, so sin 1 is sin(41 arcs) × cos 0.0063 − cos(41 arcs) × sin 0.0063.

const (
	arcsInTurn = 256
	arc        = 2 * math.Pi / arcsInTurn
	arcHead    = 0x1.921fb54442d18p-6
	arcMiddle  = 0x1.1a62633145c07p-60
	arcTail    = arc - arcHead - arcMiddle
)

type sineTable [arcsInTurn]DoubleDouble

var sines = sync.OnceValue(func() *sineTable {
	// The chord 2 cos(a/2) is √(2 + 2 cos a), and sin(n+1)a is 2 cos a × sin na − sin(n−1)a.
	chord := bigFloat(0)
	for n := 4; n < arcsInTurn; n *= 2 {
		chord.Sqrt(chord.Add(chord, bigFloat(2)))
	}
	sine := bigFloat(0).Mul(chord, chord)
	sine.Sqrt(sine.Sub(bigFloat(1), sine.Quo(sine, bigFloat(4))))
	before := bigFloat(0)
	table := new(sineTable)
	for n := 1; n <= arcsInTurn/4; n++ {
		value := doubleDoubleOf(sine)
		negated := value.Neg()
		table[n], table[arcsInTurn/2-n] = value, value
		table[arcsInTurn/2+n], table[arcsInTurn-n] = negated, negated
		before, sine = sine, before.Sub(bigFloat(0).Mul(chord, sine), before)
	}
	return table
})

// Sins sets out to [math.Sin] of each x.
func Sins(out, xs []float64) {
	sines().fill(out, nil, xs, 0)
	keepZeros(out, xs)
}

// Coses sets out to [math.Cos] of each x.
func Coses(out, xs []float64) { sines().fill(out, nil, xs, arcsInTurn/4) }

// Tans sets out to [math.Tan] of each x.
func Tans(out, xs []float64) {
	var sineTails, cosines, cosineTails [blockSize]float64
	for from := 0; from < len(out); from += blockSize {
		to := min(from+blockSize, len(out))
		heads := out[from:to]
		sines().fill(heads, sineTails[:], xs[from:to], 0)
		sines().fill(cosines[:len(heads)], cosineTails[:], xs[from:to], arcsInTurn/4)
		for i, sine := range heads {
			tangent := DoubleDouble{sine, sineTails[i]}.div(DoubleDouble{cosines[i], cosineTails[i]})
			heads[i] = tangent.Head + tangent.Tail
		}
	}
	keepZeros(out, xs)
}

// keepZeros gives an odd function of zero its sign.
func keepZeros(out, xs []float64) {
	for i, x := range xs[:len(out)] {
		if x == 0 {
			out[i] = x
		}
	}
}

// fill computes the sine of each angle plus some arcs. tails may be nil.
func (t *sineTable) fill(heads, tails, xs []float64, arcs uint8) {
	const large, rounder = 1 << 32, 0x1.8p52
	for i, x := range xs[:len(heads)] {
		// x is n arcs and r + rTail. The first difference is exact.
		rounded := times(x, 1/arc) + rounder
		n := rounded - rounder
		near, middle := math.FMA(-n, arcHead, x), times(n, arcMiddle)
		r := near - middle
		taken := near - r
		rTail := near - (r + taken) + (taken - middle) - math.FMA(n, arcMiddle, -middle) - times(n, arcTail)
		place := uint8(math.Float64bits(rounded))
		if !(math.Abs(x) < large) {
			place, r, rTail = reduceLargeAngle(x)
		}

		// sin(a + r) is sin a × cos r + cos a × sin r.
		sine, cosine := t[place+arcs], t[place+arcs+arcsInTurn/4]
		square, product := times(r, r), times(cosine.Head, r)
		cosineRest := times(square, times(square, 1./24-times(square, 1./720))-1./2)
		sineRest := times(times(square, r), times(square, 1./120-times(square, 1./5040))-1./6)
		head, tail := fastTwoSum(sine.Head, product)
		tail += math.FMA(cosine.Head, r, -product) + sine.Tail + times(cosine.Tail, r)
		tail += times(sine.Head, cosineRest) + times(cosine.Head, rTail+sineRest)
		if tails == nil {
			heads[i] = head + tail
		} else {
			heads[i], tails[i] = fastTwoSum(head, tail)
		}
	}
}

// turnsInRadian has the bits of 1/2π, after a word of zeros. π is 16 atan(1/5) − 4 atan(1/239).
var turnsInRadian = sync.OnceValue(func() (words [21]uint64) {
	const precision = 64 * uint(len(words))
	atanOfInverse := func(n int64) *big.Float {
		return preciseAtan(new(big.Float).SetPrec(precision).SetRat(big.NewRat(1, n)))
	}
	turn, less := atanOfInverse(5), atanOfInverse(239)
	turn.Sub(turn.SetMantExp(turn, 5), less.SetMantExp(less, 3))
	rest := turn.Quo(big.NewFloat(1), turn)
	for i := range words {
		words[i], _ = rest.Uint64()
		rest.SetMantExp(rest.Sub(rest, new(big.Float).SetUint64(words[i])), 64)
	}
	return words
})

// reduceLargeAngle is Payne and Hanek's reduction: it multiplies x by only those bits of 1/2π that give a part of a turn.
func reduceLargeAngle(x float64) (arcs uint8, r, rTail float64) {
	if x-x != 0 {
		return 0, math.NaN(), 0
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	whole := uint64(fraction * (1 << 53))
	first := uint(exponent - 53 + 64)
	words := turnsInRadian()
	window := func(i uint) uint64 { return words[first/64+i]<<(first%64) | words[first/64+i+1]>>(64-first%64) }
	high, low := bits.Mul64(whole, window(1))
	lowest, _ := bits.Mul64(whole, window(2))
	low, carry := bits.Add64(low, lowest, 0)
	high += whole*window(0) + carry

	// The first eight bits count arcs. The others, with a sign, are a part of one.
	const width = 40
	arcs = uint8((high + 1<<55) >> 56)
	head, tail := fastTwoSum(times(float64(int64(high<<8)>>(64-width)), 0x1p-40), times(float64((high<<48|low>>16)>>(64-width)), 0x1p-80))
	head, tail = fastTwoSum(head, tail+times(float64(low&(1<<width-1)), 0x1p-120))
	r = times(head, arcHead)
	rTail = math.FMA(head, arcHead, -r) + times(head, arcMiddle) + times(tail, arcHead)
	if x < 0 {
		return -arcs, -r, -rTail
	}
	return arcs, r, rTail
}
