package scalar

import (
	"math"
	"math/big"
	"sync"
)

// The inverse trigonometric functions all find the angle of a point. Mirrored into the first eighth of a turn, its
// slope t is near some c = i/64, and atan t is atan c, from a table, plus atan((t − c) / (1 + tc)), from a short series.
// So atan 0.3 is atan(19/64) + atan 0.00287.
//
// Package math is up to twice as fast. But its last bits differ where the compiler fuses a product with a sum, as on
// arm64, and its Acos loses digits near 1.

const slopes = 64

type arctangentTable [slopes + 1]DoubleDouble

var arctangents = sync.OnceValue(func() *arctangentTable {
	table := new(arctangentTable)
	angle := bigFloat(0)
	for i := int64(1); i <= slopes; i++ {
		angle.Add(angle, preciseAtan(bigFloat(0).SetRat(big.NewRat(slopes, slopes*slopes+i*(i-1)))))
		table[i] = doubleDoubleOf(angle)
	}
	return table
})

// preciseAtan sums x − x³/3 + x⁵/5 and so on, to the precision of x, which is well below 1.
func preciseAtan(x *big.Float) *big.Float {
	sum := new(big.Float).Set(x)
	power := new(big.Float).Set(x)
	term := new(big.Float)
	factor := new(big.Float).Mul(x, x)
	factor.Neg(factor)
	for n := 3.0; power.MantExp(nil) > -int(x.Prec()); n += 2 {
		sum.Add(sum, term.Quo(power.Mul(power, factor), big.NewFloat(n)))
	}
	return sum
}

// mirrors undoes the mirroring of a point that was steep (1), on the left (2), or both: the angle is base + sign × atan t.
var mirrors = [4]struct {
	base DoubleDouble
	sign float64
}{
	{DoubleDouble{}, 1},
	{DoubleDouble{64 * arcHead, 64 * arcMiddle}, -1},
	{DoubleDouble{128 * arcHead, 128 * arcMiddle}, -1},
	{DoubleDouble{64 * arcHead, 64 * arcMiddle}, 1},
}

// point is mirrored, so that its slope is from 0 to 1, or NaN.
type point struct {
	slope  DoubleDouble
	mirror uint64
}

// pointAt takes the sizes of a point's coordinates, and an x with the sign of its own.
func pointAt(height, width DoubleDouble, x float64) point {
	// An index takes the place of a branch that could not be predicted.
	sizes := [2]DoubleDouble{height, width}
	steep := (math.Float64bits(width.Head) - math.Float64bits(height.Head)) >> 63
	return point{sizes[steep].div(sizes[steep^1]), steep | math.Float64bits(x)>>63<<1}
}

// angle returns that of a point above the x axis.
func (table *arctangentTable) angle(p point) float64 {
	const rounder = 0x1.8p52 / slopes
	t := p.slope
	mirror := &mirrors[p.mirror&3]
	rounded := t.Head + rounder
	c := rounded - rounder
	below := math.FMA(t.Head, c, 1)
	u := DoubleDouble{t.Head - c, t.Tail}.div(DoubleDouble{below, math.FMA(t.Head, c, 1-below) + times(t.Tail, c)})
	square := times(u.Head, u.Head)
	series := times(square, 1./5-times(square, 1./7-times(square, 1./9))) - 1./3
	known := table[min(math.Float64bits(rounded)&(2*slopes-1), slopes)]
	head, tail := fastTwoSum(known.Head, u.Head)
	tail += known.Tail + u.Tail + times(times(square, u.Head), series) - times(square, u.Tail)
	head, lost := fastTwoSum(mirror.base.Head, times(mirror.sign, head))
	return head + (lost + mirror.base.Tail + times(mirror.sign, tail))
}

// fillAngles sets out to the angle of each row's point. It finds a block of points first, since the processor
// overlaps the divisions of several rows only in a short loop.
func fillAngles(out []float64, pointOf func(row int) point) {
	table := arctangents()
	var points [32]point
	for from := 0; from < len(out); from += len(points) {
		angles := out[from:min(from+len(points), len(out))]
		for i := range angles {
			points[i] = pointOf(from + i)
		}
		for i := range angles {
			angles[i] = table.angle(points[i])
		}
	}
}

// Atans sets out to [math.Atan] of each x.
func Atans(out, xs []float64) {
	fillAngles(out, func(row int) point {
		return pointAt(DoubleDouble{Head: min(math.Abs(xs[row]), math.MaxFloat64)}, DoubleDouble{Head: 1}, 1)
	})
	copySigns(out, xs)
}

// Atan2s sets out to [math.Atan2] of each y and x.
func Atan2s(out, ys, xs []float64) {
	fillAngles(out, func(row int) point {
		height, width := math.Abs(ys[row]), math.Abs(xs[row])
		if size := times(height, width); !(size > 0x1p-500 && size <= math.MaxFloat64) {
			height, width = divisibleSizes(height, width)
		}
		return pointAt(DoubleDouble{Head: height}, DoubleDouble{Head: width}, xs[row])
	})
	copySigns(out, ys)
}

// divisibleSizes returns sizes with the same angle that can be divided.
func divisibleSizes(height, width float64) (float64, float64) {
	switch larger := max(height, width); {
	case larger == 0:
		return 0, 1
	case math.IsInf(height, 0) && math.IsInf(width, 0):
		return 1, 1
	case math.IsInf(larger, 0) && height > width:
		return 1, 0
	case math.IsInf(larger, 0):
		return 0, 1
	case larger < 1: // what a division leaves must not underflow
		return height * 0x1p200, width * 0x1p200
	}
	return height, width
}

// Asins sets out to [math.Asin] of each x.
func Asins(out, xs []float64) {
	fillAngles(out, func(row int) point { return pointAt(DoubleDouble{Head: math.Abs(xs[row])}, otherLeg(xs[row]), 1) })
	copySigns(out, xs)
}

// Acoses sets out to [math.Acos] of each x.
func Acoses(out, xs []float64) {
	fillAngles(out, func(row int) point { return pointAt(otherLeg(xs[row]), DoubleDouble{Head: math.Abs(xs[row])}, xs[row]) })
}

// otherLeg returns √(1 − x²).
func otherLeg(x float64) DoubleDouble {
	square := times(x, x)
	head, tail := fastTwoSum(1, -square)
	tail -= math.FMA(x, x, -square)
	root := math.Sqrt(head + tail)
	if root == 0 {
		return DoubleDouble{}
	}
	return DoubleDouble{root, (math.FMA(-root, root, head) + tail) / (2 * root)}
}
