package expr

import (
	"math"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	double := types.Double
	register("Numbers",
		&Function{Name: "abs", Least: 1, Most: 1, Risk: Overflows, Bind: bindAbs,
			Signature: "(number) → number", Help: "the number without its sign", Example: "abs(-2) → 2"},
		&Function{Name: "sign", Least: 1, Most: 1, Bind: bindSign,
			Signature: "(number) → int", Help: "-1, 0 or 1", Example: "sign(-2.5) → -1"},
		&Function{Name: "mod", Least: 2, Most: 2, Bind: func(e *Expr) error { return e.become(Call("%", e.Args...)) },
			Signature: "(number, number) → number", Help: "the remainder, with the sign of the first, also written a % b", Example: "mod(-7, 3) → -1",
			Differs: "As with %, a divisor of zero gives NULL, and a float beside another type of number becomes a double."},
		&Function{Name: "isnan", Least: 1, Most: 1, Bind: fixed(types.Bool, markSizes(infinityBits+1, math.MaxInt64), double),
			Signature: "(double) → bool", Help: "whether it is NaN", Example: "isnan('nan'::double) → true"},
		&Function{Name: "isinf", Least: 1, Most: 1, Bind: fixed(types.Bool, markSizes(infinityBits, infinityBits), double),
			Signature: "(double) → bool", Help: "whether it is infinite", Example: "isinf(1e308 * 10) → true"},
		&Function{Name: "isfinite", Least: 1, Most: 1, Bind: fixed(types.Bool, markSizes(0, infinityBits-1), double),
			Signature: "(double) → bool", Help: "whether it is neither infinite nor NaN", Example: "isfinite(1.5) → true"},

		&Function{Name: "pow", Aliases: []string{"power"}, Least: 2, Most: 2, Bind: fixed(double, onPairs(scalar.Pows), double),
			Signature: "(double, double) → double", Help: "raises a number to a power", Example: "pow(2, 10) → 1024.0"},
		&Function{Name: "exp", Least: 1, Most: 1, Bind: onAllDoubles(scalar.Exps),
			Signature: "(double) → double", Help: "e to a power", Example: "exp(0) → 1.0"},
		&Function{Name: "sqrt", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("square root", 0, math.Inf(1), squareRoots),
			Signature: "(double) → double", Help: "the square root", Example: "sqrt(2.25) → 1.5"},
		&Function{Name: "cbrt", Least: 1, Most: 1, Bind: onAllDoubles(scalar.Cbrts),
			Signature: "(double) → double", Help: "the cube root", Example: "cbrt(-27) → -3.0"},
		&Function{Name: "ln", Least: 1, Most: 1, Risk: Fails, Bind: logarithm(scalar.Logs),
			Signature: "(double) → double", Help: "the natural logarithm", Example: "ln(1) → 0.0"},
		&Function{Name: "log2", Least: 1, Most: 1, Risk: Fails, Bind: logarithm(scalar.Log2s),
			Signature: "(double) → double", Help: "the logarithm to base 2", Example: "log2(8) → 3.0"},
		&Function{Name: "log10", Least: 1, Most: 1, Risk: Fails, Bind: logarithm(scalar.Log10s),
			Signature: "(double) → double", Help: "the logarithm to base 10", Example: "log10(1000) → 3.0"},
		&Function{Name: "log", Least: 1, Most: 2, Risk: Fails, Bind: bindLog,
			Signature: "(double) → double | (base, double) → double", Help: "the logarithm to a base, which is 10 if none is given", Example: "log(2, 8) → 3.0"},

		&Function{Name: "pi", Bind: func(e *Expr) error { return e.become(Double(math.Pi), nil) },
			Signature: "() → double", Help: "π", Example: "pi() → 3.141592653589793"},
		&Function{Name: "radians", Least: 1, Most: 1, Bind: onAllDoubles(scaledBy(math.Pi / 180)),
			Signature: "(double) → double", Help: "degrees as radians", Example: "radians(180) → 3.141592653589793"},
		&Function{Name: "degrees", Least: 1, Most: 1, Bind: onAllDoubles(scaledBy(180 / math.Pi)),
			Signature: "(double) → double", Help: "radians as degrees", Example: "degrees(pi()) → 180.0"},
		&Function{Name: "sin", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("sine", -math.MaxFloat64, math.MaxFloat64, scalar.Sins),
			Signature: "(double) → double", Help: "the sine of an angle in radians", Example: "sin(pi() / 2) → 1.0"},
		&Function{Name: "cos", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("cosine", -math.MaxFloat64, math.MaxFloat64, scalar.Coses),
			Signature: "(double) → double", Help: "the cosine", Example: "cos(pi()) → -1.0"},
		&Function{Name: "tan", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("tangent", -math.MaxFloat64, math.MaxFloat64, scalar.Tans),
			Signature: "(double) → double", Help: "the tangent", Example: "tan(1) → 1.5574077246549023"},
		&Function{Name: "asin", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("arcsine", -1, 1, scalar.Asins),
			Signature: "(double) → double", Help: "the angle that has a sine", Example: "asin(1) → 1.5707963267948966"},
		&Function{Name: "acos", Least: 1, Most: 1, Risk: Fails, Bind: onDomain("arccosine", -1, 1, scalar.Acoses),
			Signature: "(double) → double", Help: "the angle that has a cosine", Example: "acos(1) → 0.0"},
		&Function{Name: "atan", Least: 1, Most: 1, Bind: onAllDoubles(scalar.Atans),
			Signature: "(double) → double", Help: "the angle that has a tangent", Example: "atan(1) → 0.7853981633974483"},
		&Function{Name: "atan2", Least: 2, Most: 2, Bind: fixed(double, onPairs(scalar.Atan2s), double),
			Signature: "(double, double) → double", Help: "the angle of a point, from -π to π, given its y and then its x", Example: "atan2(0, -1) → 3.141592653589793"},
	)
}

// onPairs is the kernel of a function that takes all the doubles of two arguments at once.
func onPairs(f func(out, as, bs []float64)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		f(out.Floats, args[0].Floats, args[1].Floats)
		return nil
	}
}

// onAllDoubles binds a function that has a value for every double.
func onAllDoubles(f func(out, xs []float64)) func(*Expr) error {
	return fixed(types.Double, func(out *vector.Vector, args []*vector.Vector) error {
		f(out.Floats, args[0].Floats[:out.Len()])
		return nil
	}, types.Double)
}

// onDomain binds a function of a double that has no value below least or above most.
func onDomain(what string, least, most float64, f func(out, xs []float64)) func(*Expr) error {
	return fixed(types.Double, func(out *vector.Vector, args []*vector.Vector) error {
		if err := checkDomain(what, least, most, out, args[0]); err != nil {
			return err
		}
		f(out.Floats, args[0].Floats[:out.Len()])
		return nil
	}, types.Double)
}

func checkDomain(what string, least, most float64, out, arg *vector.Vector) error {
	for i, x := range arg.Floats[:out.Len()] {
		if (x < least || x > most) && !out.IsNull(i) {
			return dataError("%s has no %s", scalar.Show(types.Double, arg, i), what)
		}
	}
	return nil
}

func logarithm(f func(out, xs []float64)) func(*Expr) error {
	return onDomain("logarithm", math.SmallestNonzeroFloat64, math.Inf(1), f)
}

func bindLog(e *Expr) error {
	if len(e.Args) == 1 {
		return logarithm(scalar.Log10s)(e)
	}
	return stateful(types.Double, newLogToBase, types.Double)(e)
}

func newLogToBase() Kernel {
	var divisors []float64
	return func(out *vector.Vector, args []*vector.Vector) error {
		for _, arg := range args {
			if err := checkDomain("logarithm", math.SmallestNonzeroFloat64, math.Inf(1), out, arg); err != nil {
				return err
			}
		}
		bases := args[0].Floats[:out.Len()]
		divisors = vector.Resized(divisors, len(bases))
		if len(bases) > 1 && slices.Equal(bases[1:], bases[:len(bases)-1]) {
			scalar.Log10s(divisors[:1], bases)
			vector.Fill(divisors, divisors[0])
		} else {
			scalar.Log10s(divisors, bases)
		}
		scalar.Log10s(out.Floats, args[1].Floats)
		for i, divisor := range divisors {
			if divisor == 0 && !out.IsNull(i) {
				return dataError("there is no logarithm to the base 1")
			}
			out.Floats[i] /= divisor
		}
		return nil
	}
}

// squareRoots is a loop of its own, since a call takes longer than the one instruction.
func squareRoots(out, xs []float64) {
	for i, x := range xs {
		out[i] = math.Sqrt(x)
	}
}

func scaledBy(factor float64) func(out, xs []float64) {
	return func(out, xs []float64) {
		for i, x := range xs {
			out[i] = x * factor
		}
	}
}

// infinityBits are above those of every finite size, and below those of NaN.
const infinityBits = 0x7FF << 52

// markSizes tests whether the bits of a double, without its sign, are in a range.
//
//go:noinline
func markSizes(least, most uint64) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		marks := out.Ints
		for i, x := range args[0].Floats[:len(marks)] {
			marks[i] = simd.Bit(math.Float64bits(x)&math.MaxInt64-least <= most-least)
		}
		return nil
	}
}

func bindAbs(e *Expr) error {
	t, err := e.numbers()
	e.returns(t, signKernel(e, t, true))
	e.safeIf(!t.IsInteger())
	return err
}

func bindSign(e *Expr) error {
	t, err := e.numbers()
	switch t.Class() {
	case vector.Int:
		e.returns(types.Int, signs[int64])
	case vector.Float:
		e.returns(types.Int, signs[float64])
	default:
		e.returns(types.Int, map1(func(n vector.Int128) int64 { return int64(n.Sign()) }))
	}
	return err
}

func signs[T int64 | float64](out *vector.Vector, args []*vector.Vector) error {
	results := out.Ints
	for i, x := range vector.Values[T](args[0])[:len(results)] {
		results[i] = simd.Bit(x > 0) - simd.Bit(x < 0)
	}
	return nil
}
