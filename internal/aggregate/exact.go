package aggregate

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
)

// fixed is a number of units of 2^unit.
type fixed struct {
	low  uint64
	high int64
	unit int32
}

// remainder is the part of a sum that no fixed holds.
type remainder struct {
	finite big.Float
	other  float64 // the sum of NaNs and infinities
}

// exact is a sum.
type exact struct {
	fixed
	rest *remainder // or nil
}

// allBits is enough for any sum of doubles, and for a product of two such.
const allBits = 1 << 13

func (n fixed) plus(other fixed) fixed {
	low, carry := bits.Add64(n.low, other.low, 0)
	return fixed{low, n.high + other.high + int64(carry), other.unit}
}

func (n fixed) negated() fixed {
	low, borrow := bits.Sub64(0, n.low, 0)
	return fixed{low, -n.high - int64(borrow), n.unit}
}

// length returns the bits of n's magnitude, or for a negative power of two, one less.
func (n fixed) length() int {
	sign := uint64(n.high >> 63)
	if high := uint64(n.high) ^ sign; high != 0 {
		return 64 + bits.Len64(high)
	}
	return bits.Len64(n.low ^ sign)
}

// inUnit returns n in another unit, unless that loses a bit or leaves no room for an addition.
func (n fixed) inUnit(unit int32) (_ fixed, ok bool) {
	shift, high := int(n.unit-unit), uint64(n.high)
	switch {
	case n.low|high == 0:
		return fixed{unit: unit}, true
	case n.length()+shift > 125:
		return n, false
	case shift >= 64:
		return fixed{0, int64(n.low << (shift - 64)), unit}, true
	case shift >= 0:
		return fixed{n.low << shift, int64(high<<shift | n.low>>(64-shift)), unit}, true
	case shift > -64:
		return fixed{n.low>>-shift | high<<(64+shift), n.high >> -shift, unit}, bits.TrailingZeros64(n.low) >= -shift
	}
	return fixed{uint64(n.high >> (-shift - 64)), n.high >> 63, unit}, n.low == 0 && bits.TrailingZeros64(high) >= -shift-64
}

func (n fixed) big() *big.Float {
	whole := big.NewInt(n.high)
	whole.Add(whole.Lsh(whole, 64), new(big.Int).SetUint64(n.low))
	exact := new(big.Float).SetPrec(allBits).SetInt(whole)
	return exact.SetMantExp(exact, int(n.unit))
}

// nearest rounds to even. The bits that are cut off leave a sticky one, far below those that a double keeps.
func (n fixed) nearest() float64 {
	if n.high < 0 {
		return -n.negated().nearest()
	}
	cut := max(n.length()-63, 0)
	top := n.low>>cut | uint64(n.high)<<(64-cut) | uint64(simd.Bit(n.low<<(64-cut) != 0))
	return math.Ldexp(float64(int64(top)), int(n.unit)+cut)
}

func (e exact) big() *big.Float {
	sum := e.fixed.big()
	if e.rest != nil {
		sum.Add(sum, &e.rest.finite)
	}
	return sum
}

func (e exact) isFinite() bool { return e.rest == nil || e.rest.other == 0 }

func (e exact) nearest() float64 {
	switch {
	case e.rest == nil:
		return e.fixed.nearest()
	case math.IsNaN(e.rest.other):
		return math.NaN()
	case !e.isFinite():
		return e.rest.other
	}
	x, _ := e.big().Float64()
	return x + 0
}

// doubleDouble depends only on the sum's value, and not on how that is held.
func (e exact) doubleDouble() scalar.DoubleDouble {
	head := e.nearest()
	if math.IsInf(head, 0) {
		return scalar.DoubleDouble{Head: head}
	}
	if part, ok := fixedOf(-head).inUnit(e.unit); ok && e.rest == nil {
		return scalar.DoubleDouble{Head: head, Tail: e.plus(part).nearest()}
	}
	rest := e.big()
	tail, _ := rest.Sub(rest, big.NewFloat(head)).Float64()
	return scalar.DoubleDouble{Head: head, Tail: tail}
}
