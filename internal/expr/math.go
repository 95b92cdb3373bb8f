package expr

import (
	"math"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func init() {
	double := tuple.Double
	register("Numbers",
		&Function{Name: "abs", Least: 1, Most: 1, Risk: Overflows, Bind: bindAbs,
			Signature: "(number) → number", Help: "the number without its sign", Example: "abs(-2) → 2"},
		&Function{Name: "round", Least: 1, Most: 2, Risk: Overflows, Bind: bindRound,
			Signature: "(number [, digits]) → number", Help: "rounds to so many digits after the point, halves away from zero", Example: "round(1.25, 1) → 1.3"},
		&Function{Name: "floor", Least: 1, Most: 1, Bind: bindWhole(-1, math.Floor),
			Signature: "(number) → number", Help: "rounds down", Example: "floor(-1.5) → -2"},
		&Function{Name: "ceil", Aliases: []string{"ceiling"}, Least: 1, Most: 1, Bind: bindWhole(1, math.Ceil),
			Signature: "(number) → number", Help: "rounds up", Example: "ceil(1.2) → 2"},
		&Function{Name: "pow", Aliases: []string{"power"}, Least: 2, Most: 2, Bind: fixed(double, powers, double),
			Signature: "(double, double) → double", Help: "raises a number to a power", Example: "pow(2, 10) → 1024.0"},
		&Function{Name: "exp", Least: 1, Most: 1, Bind: fixed(double, onDoubles(scalar.Exps), double),
			Signature: "(double) → double", Help: "e to a power", Example: "exp(0) → 1.0"},
		&Function{Name: "sqrt", Least: 1, Most: 1, Risk: Fails, Bind: partial("square root", 0, onDoubles(squareRoots)),
			Signature: "(double) → double", Help: "the square root", Example: "sqrt(2.25) → 1.5"},
		&Function{Name: "ln", Least: 1, Most: 1, Risk: Fails, Bind: partial("logarithm", math.SmallestNonzeroFloat64, onDoubles(scalar.Logs)),
			Signature: "(double) → double", Help: "the natural logarithm", Example: "ln(1) → 0.0"},
	)
}

func powers(out *vector.Vector, args []*vector.Vector) error {
	scalar.Pows(out.Floats[:out.Len()], args[0].Floats, args[1].Floats)
	return nil
}

// onDoubles is the kernel of a function that takes them all at once.
func onDoubles(f func(out, xs []float64)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		f(out.Floats[:out.Len()], args[0].Floats[:out.Len()])
		return nil
	}
}

// partial is a function of a double that has no value below least.
func partial(what string, least float64, kernel Kernel) func(*Expr) error {
	return fixed(tuple.Double, func(out *vector.Vector, args []*vector.Vector) error {
		for i, x := range args[0].Floats[:out.Len()] {
			if x < least && !out.IsNull(i) {
				return dataError("%s has no %s", scalar.Show(tuple.Double, args[0], i), what)
			}
		}
		return kernel(out, args)
	}, tuple.Double)
}

// squareRoots is a loop of its own, since a call takes longer than the one instruction.
func squareRoots(out, xs []float64) {
	for i, x := range xs {
		out[i] = math.Sqrt(x)
	}
}

func bindAbs(e *Expr) error {
	t, err := e.numbers()
	e.returns(t, signKernel(e, t, func(negative bool) bool { return negative }))
	e.safeIf(!t.IsInteger())
	return err
}

// bindWhole binds floor, whose direction is -1, or ceil.
func bindWhole(direction int, whole func(float64) float64) func(*Expr) error {
	return func(e *Expr) error {
		t, err := e.numbers()
		switch {
		case err != nil:
			return err
		case t.IsInteger(): // a double would round a large one
			return e.become(e.Args[0], nil)
		case t.IsFloating():
			e.returns(t, map1(whole))
			return nil
		}
		e.returnsDecimal(tuple.Decimal(t.Precision, 0), map1(func(n vector.Int128) vector.Int128 {
			quotient, remainder := scalar.Divide(n, scalar.Pow10(t.Scale))
			return quotient.Add(scalar.Widen(int64(direction) * bit(remainder.Sign() == direction)))
		}))
		return nil
	}
}

func bindRound(e *Expr) error {
	digits := Long(0)
	if len(e.Args) == 2 {
		digits = e.Args[1]
	}
	e.Args = e.Args[:1]
	t, err := e.numbers()
	if err != nil {
		return err
	}
	e.Args = append(e.Args, digits)
	switch {
	case t.IsFloating():
		e.returns(t, map2(func(x float64, digits int64) float64 { return toFloating(roundDouble(x, digits), t) }))
	case t.IsInteger():
		e.returns(t, checked2(e, func(n, digits int64) (int64, bool) {
			wide, ok := roundDecimal(scalar.Widen(n), 0, digits)
			n, fits := scalar.Narrow(wide)
			return n, ok && fits && fitsInteger(n, t)
		}))
	default:
		if digits, err = e.constant(1, tuple.Long, "number of digits"); err != nil {
			return err
		}
		scale := int(max(0, min(digits.Value.Ints[0], int64(t.Scale))))
		e.returnsDecimal(decimalOf(t.Precision-t.Scale+1, scale), checked2(e, func(n vector.Int128, digits int64) (vector.Int128, bool) {
			return roundDecimal(n, t.Scale, digits)
		}))
	}
	e.safeIf(t.IsFloating())
	return e.want(t, tuple.Long)
}

// roundDecimal keeps the given digits after the point, or rounds to tens, hundreds and so on if
// that is negative. The result's scale is digits, held between 0 and the old scale.
func roundDecimal(n vector.Int128, scale int, digits int64) (vector.Int128, bool) {
	kept := int(max(-100, min(digits, int64(scale))))
	n, _ = scalar.Rescale(n, kept-scale) // dropping digits cannot overflow
	n, ok := scalar.Rescale(n, max(0, -kept))
	return n, ok && scalar.Fits(n, tuple.MaxPrecision)
}

func roundDouble(x float64, digits int64) float64 {
	const beyondRange = 400
	unit := math.Pow10(int(min(max(digits, -digits), beyondRange)))
	if digits < 0 {
		if rounded := math.Round(x/unit) * unit; rounded-rounded == 0 || x-x != 0 {
			return rounded
		}
		return 0
	}
	if rounded := math.Round(x*unit) / unit; rounded-rounded == 0 {
		return rounded
	}
	return x
}
