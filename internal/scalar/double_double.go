package scalar

import (
	"math"
	"math/big"
)

// DoubleDouble is a number of about 106 bits: the sum of a head, and a tail that is what rounding left of it.
// So 2^53 + 1, which no double holds, is {2^53, 1}. Its arithmetic is the same on every processor.
type DoubleDouble struct{ Head, Tail float64 }

// Neg returns −a.
func (a DoubleDouble) Neg() DoubleDouble { return DoubleDouble{-a.Head, -a.Tail} }

// Add returns a + b.
func (a DoubleDouble) Add(b DoubleDouble) DoubleDouble {
	sum := twoSum(a.Head, b.Head)
	return twoSum(sum.Head, sum.Tail+a.Tail+b.Tail)
}

// Mul returns a × b.
func (a DoubleDouble) Mul(b DoubleDouble) DoubleDouble {
	product := times(a.Head, b.Head)
	return twoSum(product, math.FMA(a.Head, b.Head, -product)+times(a.Head, b.Tail)+times(a.Tail, b.Head))
}

// div returns a / b. Neither tail may be more than a few units in the last place of its head.
func (a DoubleDouble) div(b DoubleDouble) DoubleDouble {
	head := a.Head / b.Head
	return DoubleDouble{head, (math.FMA(-head, b.Head, a.Head) + a.Tail - times(head, b.Tail)) / b.Head}
}

// twoSum is Knuth's: a sum, and its rounding error.
func twoSum(a, b float64) DoubleDouble {
	sum := a + b
	fromB := sum - a
	return DoubleDouble{sum, (a - (sum - fromB)) + (b - fromB)}
}

// fastTwoSum is Dekker's shorter twoSum. b must be the smaller in size, unless a is zero.
func fastTwoSum(a, b float64) (head, tail float64) {
	head = a + b
	return head, a - head + b
}

// times keeps the compiler from fusing a product with a sum, which it does only for some processors.
func times(a, b float64) float64 { return float64(a * b) }

func bigFloat(x float64) *big.Float { return big.NewFloat(x).SetPrec(160) }

func doubleDoubleOf(x *big.Float) DoubleDouble {
	head, _ := x.Float64()
	tail, _ := bigFloat(0).Sub(x, bigFloat(head)).Float64()
	return DoubleDouble{head, tail}
}
