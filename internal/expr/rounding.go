package expr

import (
	"math"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	register("Numbers",
		&Function{Name: "round", Least: 1, Most: 2, Risk: Overflows, Bind: toNearest.bindDigits,
			Signature: "(number [, digits]) → number", Help: "rounds to so many digits after the point, halves away from zero", Example: "round(1.25, 1) → 1.3",
			Differs: "A whole number never wraps around, and NaN and infinity stay as they are, where DuckDB may give 0."},
		&Function{Name: "trunc", Least: 1, Most: 2, Bind: towardZero.bindDigits,
			Signature: "(number [, digits]) → number", Help: "drops all but so many digits after the point", Example: "trunc(-1.57, 1) → -1.5",
			Differs: "With digits below -308 a double becomes 0, as it does in round, where DuckDB leaves it."},
		&Function{Name: "floor", Least: 1, Most: 1, Bind: downward.bindWhole,
			Signature: "(number) → number", Help: "rounds down", Example: "floor(-1.5) → -2"},
		&Function{Name: "ceil", Aliases: []string{"ceiling"}, Least: 1, Most: 1, Bind: upward.bindWhole,
			Signature: "(number) → number", Help: "rounds up", Example: "ceil(1.2) → 2"},
	)
}

// rounding is the way in which digits are dropped.
type rounding uint8

const (
	toNearest rounding = iota // halves away from zero
	towardZero
	downward
	upward
)

func (r rounding) bindWhole(e *Expr) error {
	t, err := e.numbers()
	switch {
	case err != nil:
		return err
	case t.IsInteger(): // a double would round a large one
		return e.become(e.Args[0], nil)
	case t.IsFloating():
		e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
			r.wholeDoubles(out.Floats, args[0].Floats)
			return nil
		})
	default:
		r.returnDecimal(e, types.Decimal(t.Precision, 0), 0)
	}
	e.safeIf(true)
	return nil
}

func (r rounding) bindDigits(e *Expr) error {
	t, err := Numbers(e.title(), e.Args[:1])
	if err != nil {
		return err
	}
	if len(e.Args) == 1 {
		if t.Kind != types.KindDecimal || r == towardZero {
			return r.bindWhole(e)
		}
		e.Args = append(e.Args, Long(0))
	}
	switch {
	case t.IsFloating():
		e.returns(t, r.doubleKernel(t))
	case t.IsInteger():
		e.returns(t, checked2(e, func(n, digits int64) (int64, bool) {
			if digits >= 0 {
				return n, true
			}
			wide, ok := r.decimal(scalar.Widen(n), 0, digits)
			n, fits := scalar.Narrow(wide)
			return n, ok && fits && fitsInteger(n, t)
		}))
	case Fold(e.Args[1]).IsNull():
		return e.become(Null(t), nil)
	default:
		constant, err := e.constant(1, types.Long, "number of digits")
		if err != nil {
			return err
		}
		digits := constant.Value.Ints[0]
		scale := int(max(0, min(digits, int64(t.Scale))))
		r.returnDecimal(e, decimalOf(t.Precision-t.Scale+int(simd.Bit(r == toNearest)), scale), digits)
	}
	e.safeIf(t.IsFloating())
	return e.want(t, types.Long)
}

func (r rounding) returnDecimal(e *Expr, result types.Type, digits int64) {
	from := e.Args[0].Type
	if digits < 0 || !from.IsShortDecimal() || !result.IsShortDecimal() {
		e.returnsDecimal(result, checked1(e, func(n vector.Int128) (vector.Int128, bool) { return r.decimal(n, from.Scale, digits) }))
		return
	}
	unit, _ := scalar.Narrow(scalar.Pow10(from.Scale - result.Scale))
	e.returns(result, func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, n := range args[0].Ints[:len(results)] {
			rest := n % unit
			results[i] = n/unit + r.carry(simd.Bit(rest > 0)-simd.Bit(rest < 0), 2*max(rest, -rest) >= unit)
		}
		return nil
	})
}

// carry returns what to add to a number that was cut toward zero, given the sign of the part that was dropped.
func (r rounding) carry(sign int64, isHalfOrMore bool) int64 {
	switch r {
	case toNearest:
		return sign * simd.Bit(isHalfOrMore)
	case downward:
		return min(sign, 0)
	case upward:
		return max(sign, 0)
	default:
		return 0
	}
}

// decimal keeps the given digits after the point, or rounds to tens, hundreds and so on if
// that is negative. The result's scale is digits, held between 0 and the old scale.
func (r rounding) decimal(n vector.Int128, scale int, digits int64) (vector.Int128, bool) {
	if digits < int64(scale-types.MaxPrecision) {
		return vector.Int128{}, true
	}
	kept := int(min(digits, int64(scale)))
	unit := scalar.Pow10(scale - kept)
	n, rest := scalar.Divide(n, unit)
	size := scalar.Abs(rest)
	n = scalar.AddLong(n, r.carry(int64(rest.Sign()), !size.Less(unit.Sub(size))))
	if kept >= 0 {
		return n, true
	}
	n, ok := scalar.Rescale(n, -kept)
	return n, ok && scalar.Fits(n, types.MaxPrecision)
}

// wholeDoubles has a loop for each way, since a call takes longer than the one instruction.
func (r rounding) wholeDoubles(out, xs []float64) {
	xs = xs[:len(out)]
	switch r {
	case toNearest:
		const nearlyHalf = 0.5 - 0x1p-54 // with a half, the double just below 0.5 would become 1
		for i, x := range xs {
			out[i] = math.Trunc(x + math.Copysign(nearlyHalf, x))
		}
	case towardZero:
		for i, x := range xs {
			out[i] = math.Trunc(x)
		}
	case downward:
		for i, x := range xs {
			out[i] = math.Floor(x)
		}
	case upward:
		for i, x := range xs {
			out[i] = math.Ceil(x)
		}
	}
}

// doubleKernel takes each run of rows that keep as many digits.
func (r rounding) doubleKernel(t types.Type) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results, digits := out.Floats, args[1].Ints[:out.Len()]
		for from, to := 0, 0; from < len(digits); from = to {
			for to < len(digits) && digits[to] == digits[from] {
				to++
			}
			r.doubles(results[from:to], args[0].Floats[from:to], digits[from])
		}
		for i := 0; i < len(results) && t.Kind == types.KindFloat; i++ {
			results[i] = toFloating(results[i], t)
		}
		return nil
	}
}

func (r rounding) doubles(out, xs []float64, digits int64) {
	const beyondRange = 400
	digits = min(max(digits, -beyondRange), beyondRange)
	unit := math.Pow10(int(max(digits, -digits)))
	for i, x := range xs {
		if digits < 0 {
			out[i] = x / unit
		} else {
			out[i] = x * unit
		}
	}
	r.wholeDoubles(out, out)
	for i, x := range xs {
		if digits < 0 {
			out[i] *= unit
		} else {
			out[i] /= unit
		}
		switch {
		case out[i]-out[i] == 0:
		case digits < 0 && x-x == 0:
			out[i] = 0
		default:
			out[i] = x
		}
	}
}
