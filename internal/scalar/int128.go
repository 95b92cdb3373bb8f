package scalar

import (
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/vector"
)

// These stand in for the arithmetic of package decimal128, which reports no overflow and rescales even small numbers through math/big.

// Widen returns n in 128 bits.
func Widen(n int64) vector.Int128 { return decimal128.New(n>>63, uint64(n)) }

// Narrow returns n in 64 bits, if it fits.
func Narrow(n vector.Int128) (int64, bool) {
	low := int64(n.LowBits())
	return low, low>>63 == n.HighBits()
}

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) vector.Int128 { return decimal128.GetScaleMultiplier(n) }

// Fits reports whether n has at most the given number of digits.
func Fits(n vector.Int128, digits int) bool {
	const longDigits = 19
	if _, narrow := Narrow(n); narrow && digits >= longDigits {
		return true
	}
	n = Abs(n)
	return n.HighBits() >= 0 && n.Less(Pow10(digits))
}

// Abs returns n without its sign.
func Abs(n vector.Int128) vector.Int128 {
	if n.HighBits() < 0 {
		return n.Negate()
	}
	return n
}

// Add returns a+b, if it fits 128 bits.
func Add(a, b vector.Int128) (vector.Int128, bool) {
	low, carry := bits.Add64(a.LowBits(), b.LowBits(), 0)
	sum := decimal128.New(a.HighBits()+b.HighBits()+int64(carry), low)
	return sum, (a.HighBits()^sum.HighBits())&(b.HighBits()^sum.HighBits()) >= 0
}

// MulWide returns a×b.
func MulWide(a, b int64) vector.Int128 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return decimal128.New(int64(high)-a>>63&b-b>>63&a, low)
}

// Mul returns a×b, if it fits 128 bits.
func Mul(a, b vector.Int128) (vector.Int128, bool) {
	x, smallA := Narrow(a)
	if y, smallB := Narrow(b); smallA && smallB {
		return MulWide(x, y), true
	}
	negative := a.HighBits()^b.HighBits() < 0
	a, b = Abs(a), Abs(b)
	if b.HighBits() != 0 {
		a, b = b, a
	}
	high, low := bits.Mul64(a.LowBits(), b.LowBits())
	over, cross := bits.Mul64(uint64(a.HighBits()), b.LowBits())
	high, carry := bits.Add64(high, cross, 0)
	product := decimal128.New(int64(high), low)
	if negative {
		product = product.Negate()
	}
	return product, b.HighBits() == 0 && over|carry|high>>63 == 0
}

// Divide returns a/b rounded toward zero, and the remainder. b is not zero.
func Divide(a, b vector.Int128) (quotient, remainder vector.Int128) {
	x, smallA := Narrow(a)
	y, smallB := Narrow(b)
	if smallA && smallB && y != -1 {
		return Widen(x / y), Widen(x % y)
	}
	q, r := a.BigInt().QuoRem(a.BigInt(), b.BigInt(), b.BigInt())
	return decimal128.FromBigInt(q), decimal128.FromBigInt(r)
}

// Rescale returns n×10^by, with halves rounded away from zero, if it fits 128 bits.
func Rescale(n vector.Int128, by int) (vector.Int128, bool) {
	const most = 38
	switch {
	case by < -most || n.Sign() == 0:
		return vector.Int128{}, true
	case by > most:
		return n, false
	case by >= 0:
		return Mul(n, Pow10(by))
	}
	quotient, remainder := Divide(n, Pow10(-by))
	if remainder = Abs(remainder); !remainder.Less(Pow10(-by).Sub(remainder)) {
		quotient = quotient.Add(Widen(int64(n.Sign())))
	}
	return quotient, true
}

// AddLong adds to a sum, which 2^64 longs cannot overflow.
func AddLong(sum vector.Int128, value int64) vector.Int128 {
	low, carry := bits.Add64(sum.LowBits(), uint64(value), 0)
	return decimal128.New(sum.HighBits()+value>>63+int64(carry), low)
}
