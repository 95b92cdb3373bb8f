package types

import (
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/diag"
)

// Exact is the value of a decimal: Unscaled / 10^Scale.
type Exact struct {
	Unscaled decimal128.Num
	Scale    int
}

func (e Exact) String() string { return e.Rat().FloatString(max(e.Scale, 0)) }

// Rat returns e as a fraction.
func (e Exact) Rat() *big.Rat {
	unit := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(e.Scale, -e.Scale))), nil))
	if e.Scale > 0 {
		unit.Inv(unit)
	}
	return unit.Mul(unit, new(big.Rat).SetInt(e.Unscaled.BigInt()))
}

// Float64 returns the nearest double.
func (e Exact) Float64() float64 {
	// Where a double holds both numbers exactly, their quotient is rounded only once.
	if n := int64(e.Unscaled.LowBits()); e.Unscaled == decimal128.FromI64(n) && n < 1<<53 && n > -1<<53 && e.Scale >= 0 && e.Scale <= 22 {
		return float64(n) / math.Pow10(e.Scale)
	}
	nearest, _ := e.Rat().Float64()
	return nearest
}

// ParseExact reads a number such as -12.30.
func ParseExact(text string) (Exact, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || digits.BitLen() > 127 || len(fraction) > MaxPrecision || strings.ContainsAny(fraction, "+-") {
		return Exact{}, diag.New(diag.ErrData, "%s is not a decimal", diag.Quote(text))
	}
	return Exact{decimal128.FromBigInt(digits), len(fraction)}, nil
}
