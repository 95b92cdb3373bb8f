package expr

import (
	"math"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func mathematics() map[string]function {
	pow := fixed(tuple.Double, powers, 2, tuple.Double, tuple.Double)
	ceil := function{least: 1, most: 1, bind: bindWhole(1, math.Ceil)}
	return map[string]function{
		"abs":   {least: 1, most: 1, bind: bindAbs},
		"round": {least: 1, most: 2, bind: bindRound},
		"floor": {least: 1, most: 1, bind: bindWhole(-1, math.Floor)},
		"ceil":  ceil, "ceiling": ceil,
		"pow": pow, "power": pow,
		"exp":  fixed(tuple.Double, onDoubles(scalar.Exps), 1, tuple.Double),
		"sqrt": partial("square root", 0, onDoubles(squareRoots)),
		"ln":   partial("logarithm", math.SmallestNonzeroFloat64, onDoubles(scalar.Logs)),
	}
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
func partial(what string, least float64, kernel Kernel) function {
	return fixed(tuple.Double, func(out *vector.Vector, args []*vector.Vector) error {
		for i, x := range args[0].Floats[:out.Len()] {
			if x < least && !out.IsNull(i) {
				return dataError("%s has no %s", scalar.Show(tuple.Double, args[0], i), what)
			}
		}
		return kernel(out, args)
	}, 1, tuple.Double)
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
		e.returns(tuple.Decimal(t.Precision, 0), map1(func(n vector.Int128) vector.Int128 {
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
		e.returns(decimalOf(t.Precision-t.Scale+1, scale), checked2(e, func(n vector.Int128, digits int64) (vector.Int128, bool) {
			return roundDecimal(n, t.Scale, digits)
		}))
	}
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
