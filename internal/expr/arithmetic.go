package expr

import (
	"math"
	"math/bits"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	for name, least := range map[string]int{"+": 1, "-": 1, "*": 2, "/": 2, "//": 2, "%": 2} {
		register("Numbers", &Function{Name: name, Least: least, Most: 2, Traits: Operator, Risk: Overflows, Bind: bindArithmetic})
	}
}

// Numbers gives each argument of the named function a numeric type, and returns the one in which they meet.
func Numbers(function string, args []*Expr) (common types.Type, err error) {
	for i, arg := range args {
		if args[i], err = readLike(arg, types.Double); err != nil {
			return common, err
		}
		if t := args[i].Type; !t.IsNumber() && t.Kind != types.KindNull {
			return common, typeMismatch(function, args)
		}
		common, _ = Common(common, args[i].Type)
	}
	if common.Kind == types.KindNull {
		common = types.Long
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if args[i].Type.Kind == types.KindNull {
			args[i], err = Coerce(args[i], common)
		}
	}
	return common, err
}

func (e *Expr) numbers() (types.Type, error) { return Numbers(e.title(), e.Args) }

// safeIf notes that a call cannot fail on the arguments that it has.
func (e *Expr) safeIf(safe bool) {
	if safe {
		e.own = Safe
	}
}

func bindArithmetic(e *Expr) error {
	for _, arg := range e.Args {
		if arg.Type.IsTime() || arg.Type.Kind == types.KindInterval || arg.Type.Kind == types.KindTime {
			return bindTimeArithmetic(e)
		}
	}
	t, err := e.numbers()
	switch {
	case err != nil:
		return err
	case len(e.Args) == 1 && e.Func.Name == "+":
		return e.become(e.Args[0], nil)
	case len(e.Args) == 1:
		e.returns(t, signKernel(e, t, false))
		e.safeIf(!t.IsInteger())
		return nil
	case e.Func.Name == "/" || e.Func.Name == "//" && !t.IsInteger():
		t = types.Double
	}
	switch {
	case t.IsInteger():
		divisor := e.Args[1]
		e.returns(t, integerKernel(e, t))
		e.safeIf(e.Func.Name == "%" || e.Func.Name == "//" && divisor.IsConstant() && divisor.Value.Ints[0] != -1)
	case t.IsFloating():
		e.safeIf(true)
		e.returns(t, floatKernel(e.Func.Name, t))
		if t.Kind == types.KindDouble {
			e.onWords = doubleOperators[e.Func.Name]
		}
	default:
		return bindDecimalArithmetic(e, t)
	}
	return e.want(t)
}

// overflow returns the error for a row whose result is too large, unless that row is NULL.
func (e *Expr) overflow(out *vector.Vector, args []*vector.Vector, i int) error {
	if out.IsNull(i) {
		return nil
	}
	shown := make([]*Expr, len(args))
	for j, arg := range args {
		shown[j] = Column(0, scalar.Show(e.Args[j].Type, arg, i), types.Null)
	}
	err := dataError("overflow: %s does not fit %s", e.WithArgs(shown), Article(e.Type))
	if e.Type.IsInteger() {
		err.Hint = "cast an operand to a wider type, such as long or decimal(38, 0)"
	}
	return err
}

// checked2 makes a kernel of a function that may overflow.
func checked2[A, B, R vector.Element](e *Expr, f func(A, B) (R, bool)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := vector.Values[R](out)
		as, bs := vector.Values[A](args[0]), vector.Values[B](args[1])
		var ok bool
		for i := range results {
			if results[i], ok = f(as[i], bs[i]); !ok {
				if err := e.overflow(out, args, i); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// checked1 is checked2 for a function of the first argument alone.
func checked1[A, R vector.Element](e *Expr, f func(A) (R, bool)) Kernel {
	return Guarded(f, e.overflow)
}

// nullIfZero makes a division NULL where its divisor is zero.
func nullIfZero[T vector.Element](divide Kernel) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		var zero T
		for i, divisor := range vector.Values[T](args[1]) {
			if divisor == zero {
				out.SetNull(i)
			}
		}
		return divide(out, args)
	}
}

func addLongs(a, b int64) (int64, bool) { return a + b, (a^(a+b))&(b^(a+b)) >= 0 }
func subLongs(a, b int64) (int64, bool) { return a - b, (a^b)&(a^(a-b)) >= 0 }

func mulLongs(a, b int64) (int64, bool) { return scalar.Narrow(scalar.MulWide(a, b)) }

func integerKernel(e *Expr, t types.Type) Kernel {
	operate := map[string]func(a, b int64) (int64, bool){
		"+": addLongs, "-": subLongs, "*": mulLongs,
		"//": func(a, b int64) (int64, bool) { return a / (b + simd.Bit(b == 0)), a != math.MinInt64 || b != -1 },
		"%":  func(a, b int64) (int64, bool) { return a % (b + simd.Bit(b == 0)), true },
	}[e.Func.Name]
	if t.Kind == types.KindInt {
		inLongs := operate
		operate = func(a, b int64) (int64, bool) {
			result, ok := inLongs(a, b)
			return result, ok && fitsInteger(result, types.Int)
		}
	}
	kernel := checked2(e, operate)
	e.onWords = operate
	if e.Func.Name == "//" || e.Func.Name == "%" {
		e.onWords = func(a, b int64) (int64, bool) {
			result, ok := operate(a, b)
			return result, ok && b != 0
		}
		return nullIfZero[int64](kernel)
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		if checkOnce.On() && operateOnSmall(e.Func.Name, out.Ints, args[0].Ints, args[1].Ints, t) {
			return nil
		}
		return kernel(out, args)
	}
}

// operateOnSmall adds, subtracts or multiplies with one check for all rows. It reports whether they were too small to overflow.
func operateOnSmall(name string, out, as, bs []int64, t types.Type) bool {
	inA, inB := simd.Operate(name[0], out, as, bs)
	needed := bits.Len64(inA|inB) + 1
	if name == "*" {
		needed = bits.Len64(inA) + bits.Len64(inB)
	}
	return needed < 31 || needed < 63 && t.Kind == types.KindLong
}

var doubleOperators = map[string]func(a, b int64) (int64, bool){
	"+": onBits(func(a, b float64) (float64, bool) { return a + b, true }),
	"-": onBits(func(a, b float64) (float64, bool) { return a - b, true }),
	"*": onBits(func(a, b float64) (float64, bool) { return a * b, true }),
	"/": onBits(func(a, b float64) (float64, bool) { return a / b, b != 0 }),
}

func floatKernel(name string, t types.Type) Kernel {
	kernel := func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Floats
		as, bs := args[0].Floats[:len(results)], args[1].Floats[:len(results)]
		switch name {
		case "+":
			for i, a := range as {
				results[i] = a + bs[i]
			}
		case "-":
			for i, a := range as {
				results[i] = a - bs[i]
			}
		case "*":
			for i, a := range as {
				results[i] = a * bs[i]
			}
		case "%":
			for i, a := range as {
				results[i] = remainder(a, bs[i])
			}
		default:
			for i, a := range as {
				results[i] = a / bs[i]
			}
		}
		for i := 0; i < len(results) && t.Kind == types.KindFloat; i++ {
			results[i] = toFloating(results[i], t)
		}
		return nil
	}
	if name == "/" || name == "//" || name == "%" {
		return nullIfZero[float64](kernel)
	}
	return kernel
}

// remainder is [math.Mod], which is slow, since it takes a step for each bit of the quotient.
func remainder(a, b float64) float64 {
	size, divisor := math.Abs(a), math.Abs(b)
	quotient := math.Trunc(size / divisor)
	if !(quotient < 1<<53) || divisor > math.MaxFloat64 {
		return math.Mod(a, b)
	}
	rest := math.FMA(-quotient, divisor, size)
	if rest < 0 { // the quotient was rounded up to a whole number
		rest = math.FMA(1-quotient, divisor, size)
	}
	return math.Copysign(rest, a)
}

// signKernel negates all numbers, or only those that are negative.
func signKernel(e *Expr, t types.Type, onlyNegative bool) Kernel {
	always := simd.Bit(!onlyNegative)
	switch t.Class() {
	case vector.Int:
		least := int64(math.MinInt64) // the one value whose opposite does not fit
		if t.Kind == types.KindInt {
			least = math.MinInt32
		}
		return func(out *vector.Vector, args []*vector.Vector) error {
			results := out.Ints
			for i, n := range args[0].Ints[:len(results)] {
				if n == least && !out.IsNull(i) {
					return e.overflow(out, args, i)
				}
				flip := n>>63 | -always
				results[i] = (n ^ flip) - flip
			}
			return nil
		}
	case vector.Float:
		return func(out *vector.Vector, args []*vector.Vector) error {
			results := out.Floats
			for i, x := range args[0].Floats[:len(results)] {
				word := math.Float64bits(x)
				results[i] = math.Float64frombits(word ^ (word>>63|uint64(always))<<63)
			}
			return nil
		}
	default:
		return map1(func(n vector.Int128) vector.Int128 {
			if !onlyNegative || n.Sign() < 0 {
				return n.Negate()
			}
			return n
		})
	}
}

var checkOnce = fastpath.New("check overflow once for a batch")
