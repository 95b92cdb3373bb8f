package expr

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	comparers    = map[Comparison]*Function{}
	distinctFunc = &Function{Name: "is distinct from", Least: 2, Most: 2, Traits: Operator | SeesNulls | TakesText}
)

func init() {
	for _, name := range []string{"=", "<>", "<", "<=", ">", ">="} {
		c := Comparison{strings.Contains(name, "<"), strings.Contains(name, "="), strings.Contains(name, ">")}
		comparers[c] = &Function{Name: name, Least: 2, Most: 2, Traits: Operator | Cheap, Comparison: &c, Bind: bindComparison}
		if !c.IsInequality() {
			comparers[c].Traits |= TakesText
		}
		register("Logic", comparers[c])
	}
	distinctFunc.Bind = bindDistinct
	register("Logic", distinctFunc,
		&Function{Name: "between", Least: 3, Most: 3, Traits: Operator, Bind: bindBetween},
		&Function{Name: "least", Least: 1, Most: Many, Traits: SeesNulls, Bind: bindExtreme(-1),
			Signature: "(x, …) → x", Help: "the smallest value that is not NULL", Example: "least(3, NULL, 2) → 2"},
		&Function{Name: "greatest", Least: 1, Most: Many, Traits: SeesNulls, Bind: bindExtreme(1),
			Signature: "(x, …) → x", Help: "the largest value that is not NULL", Example: "greatest(3, NULL, 2) → 3"},
	)
}

func bindComparison(e *Expr) error {
	t, err := Comparable(e.Args)
	if err == nil && e.Func.Comparison.IsInequality() {
		e.Args[0], e.Args[1], err = Sortable(e.Args[0]), Sortable(e.Args[1]), CheckOrdered(t)
	}
	e.returns(types.Bool, compareKernel(t.Class(), *e.Func.Comparison))
	if order := wordOrder(t.Class()); order != nil {
		c := e.Func.Comparison
		outcome := [3]int64{simd.Bit(c.Below), simd.Bit(c.Equal), simd.Bit(c.Above)}
		e.onWords = func(a, b int64) (int64, bool) { return outcome[order(a, b)+1], true }
	}
	return err
}

// wordOrder returns the order of a class's values as 64 bits, or nil.
func wordOrder(class vector.Class) func(a, b int64) int {
	switch class {
	case vector.Int:
		return func(a, b int64) int { return int(simd.Bit(a > b) - simd.Bit(a < b)) }
	case vector.Float:
		return func(a, b int64) int {
			return vector.CompareFloats(math.Float64frombits(uint64(a)), math.Float64frombits(uint64(b)))
		}
	default:
		return nil
	}
}

func bindBetween(e *Expr) error {
	var b Builder
	both := b.Call("and", b.Call(">=", e.Args[0], e.Args[1]), b.Call("<=", e.Args[0], e.Args[2]))
	return e.become(both, b.Err)
}

// These are steps of comparing numbers of different types.
var widestFunc, exactFunc, saturateFunc = Step("widest", Fails), Step("exact number", Safe), Step("saturate", Safe)

// CheckOrdered refuses a type whose values have no order.
func CheckOrdered(t types.Type) error {
	if t.Kind == types.KindOther && !t.IsNested() && t.Other.ID() != arrow.FIXED_SIZE_BINARY {
		return typeError("%s has no order", Article(t)).WithHint("use a part of it, or cast it to string")
	}
	return nil
}

// Comparable converts args to one type in which they compare exactly, and returns it. That is the
// type in which they meet, unless it would round some of them: see [Widest].
func Comparable(args []*Expr) (types.Type, error) {
	common, err := meet("compare", args)
	if err != nil {
		return common, err
	}
	longs := slices.ContainsFunc(args, func(arg *Expr) bool { return arg.Type.Kind == types.KindLong })
	for i, arg := range args {
		switch {
		case common.IsFloating() && longs:
			args[i], err = exactNumber(arg)
		case common.Kind == types.KindDecimal && arg.Type.IsNumber():
			args[i], err = saturated(arg, common)
		case common.HasNanos() && arg.Type.IsTime() && !arg.Type.HasNanos():
			args[i], err = saturatedNanos(arg, common)
		default:
			args[i], err = Coerce(arg, common)
		}
		if err != nil {
			return common, err
		}
		args[i] = Canonical(args[i])
	}
	return args[0].Type, nil
}

// Widest undoes [Comparable] for a key whose inputs meet in the type t. It fails on a value that t
// cannot show.
func Widest(key *Expr, t types.Type) *Expr {
	refuse := func(out *vector.Vector, args []*vector.Vector, i int) error {
		if out.IsNull(i) {
			return nil
		}
		value := "a value"
		if t.IsFloating() {
			value = string(scalar.AppendLong(nil, exactLong(args[0].Wides[i])))
		}
		return dataError("the key %s has %s, which would change if shown as %s", key, value, Article(t)).
			WithHint("emit the field of one input instead, as in input.%s", key)
	}
	switch {
	case t.HasNanos():
		return widestFunc.Apply(t, Guarded(func(n int64) (int64, bool) { return n, n != math.MinInt64 && n != math.MaxInt64 }, refuse), key)
	case !key.Type.Equal(t):
		return widestFunc.Apply(t, Guarded(func(n vector.Int128) (float64, bool) { return nearestDouble(n), n.LowBits() == noResidue }, refuse), key)
	case t.Kind == types.KindDecimal && t.Precision == types.MaxPrecision:
		return widestFunc.Apply(t, Guarded(func(n vector.Int128) (vector.Int128, bool) { return n, scalar.Fits(n, t.Precision) }, refuse), key)
	}
	return key
}

// A long meets a double as a pair: the nearest double's bits, arranged to sort, and what is left over.
const noResidue = 1 << 63

func exactPair(nearest float64, residue int64) vector.Int128 {
	if nearest != nearest {
		return decimal128.New(math.MaxInt64, noResidue)
	}
	raw := int64(math.Float64bits(nearest + 0))
	return decimal128.New(raw^raw>>63&math.MaxInt64, uint64(residue)^noResidue)
}

func nearestDouble(pair vector.Int128) float64 {
	raw := pair.HighBits()
	return math.Float64frombits(uint64(raw ^ raw>>63&math.MaxInt64))
}

// half lets 2^63, the nearest double of the largest longs, be subtracted without overflow.
func half(nearest float64) int64 { return int64(nearest / 2) }

func exactLong(pair vector.Int128) int64 {
	return 2*half(nearestDouble(pair)) + int64(pair.LowBits()^noResidue)
}

func exactNumber(arg *Expr) (*Expr, error) {
	pair := types.Decimal(types.MaxPrecision, 0)
	if !arg.Type.IsInteger() {
		double, err := Coerce(arg, types.Double)
		if err != nil {
			return nil, err
		}
		return exactFunc.Apply(pair, map1(func(x float64) vector.Int128 { return exactPair(x, 0) }), double), nil
	}
	return exactFunc.Apply(pair, map1(func(n int64) vector.Int128 {
		if n < 1<<53 && n > -1<<53 {
			return exactPair(float64(n), 0)
		}
		return exactPair(float64(n), n-2*half(float64(n)))
	}), arg), nil
}

// saturated converts a number to a decimal type for comparison. One that is too large for the type
// becomes a value beyond all that fit, rather than an error.
func saturated(arg *Expr, to types.Type) (*Expr, error) {
	from := asDecimal(arg.Type)
	if from.Precision-from.Scale+to.Scale <= types.MaxPrecision {
		return Coerce(arg, to)
	}
	arg, err := Coerce(arg, types.Decimal(types.MaxPrecision, from.Scale))
	if err != nil {
		return nil, err
	}
	return saturateFunc.Apply(to, map1(func(n vector.Int128) vector.Int128 {
		if scaled, ok := scalar.Rescale(n, to.Scale-from.Scale); ok && scalar.Fits(scaled, types.MaxPrecision) {
			return scaled
		}
		// Those that are too large stay distinct and in order, as far as 128 bits allow.
		beyond, ok := scalar.Add(scalar.Pow10(types.MaxPrecision), scalar.Abs(n))
		if !ok {
			beyond = decimal128.New(math.MaxInt64, math.MaxUint64)
		}
		if n.Sign() < 0 {
			return beyond.Negate()
		}
		return beyond
	}), arg), nil
}

// saturatedNanos converts a time for comparison. One beyond the range of nanoseconds becomes its very end.
func saturatedNanos(arg *Expr, to types.Type) (_ *Expr, err error) {
	if to.IsZoned() {
		if arg, err = Coerce(arg, types.TimestampTZ); err != nil {
			return nil, err
		}
	}
	from := arg.Type
	return saturateFunc.Apply(to, map1(func(value int64) int64 {
		micros := microsOf(value, from)
		if !scalar.FitsNanos(micros) {
			return math.MaxInt64 ^ micros>>63
		}
		return micros * 1000
	}), arg), nil
}

func compareKernel(class vector.Class, c Comparison) Kernel {
	outcome := [3]int64{simd.Bit(c.Below), simd.Bit(c.Equal), simd.Bit(c.Above)}
	switch {
	case class == vector.Int:
		return func(out *vector.Vector, args []*vector.Vector) error {
			results := out.Ints
			as := args[0].Ints[:len(out.Ints)]
			bs := args[1].Ints[:len(out.Ints)]
			if outcome[0] == outcome[2] {
				for i, unequal := 0, outcome[0]; i < len(as); i++ {
					results[i] = simd.Bit(as[i] == bs[i]) ^ unequal
				}
				return nil
			} else if outcome[1] != outcome[2] { // > and <=
				as, bs = bs, as
			}
			for i, otherwise := 0, outcome[1]; i < len(as); i++ {
				results[i] = simd.Bit(as[i] < bs[i]) ^ otherwise
			}
			return nil
		}
	case class == vector.Float:
		return map2(func(a, b float64) int64 {
			if a != a || b != b {
				return outcome[vector.CompareFloats(a, b)+1]
			}
			return outcome[simd.Bit(a >= b)+simd.Bit(a > b)]
		})
	case class == vector.Wide:
		return func(out *vector.Vector, args []*vector.Vector) error {
			results, bs := out.Ints, args[1].Wides[:len(out.Ints)]
			for i, a := range args[0].Wides[:len(results)] {
				low, borrow := bits.Sub64(a.LowBits(), bs[i].LowBits(), 0)
				high, below := bits.Sub64(uint64(a.HighBits())^1<<63, uint64(bs[i].HighBits())^1<<63, borrow)
				results[i] = outcome[1+simd.Bit(low|high != 0)-2*int64(below)]
			}
			return nil
		}
	case outcome[0] == outcome[2]:
		return func(out *vector.Vector, args []*vector.Vector) error {
			unequal := out.Room(out.Len())[:out.Len()]
			simd.MarkUnequal(unequal, args[0].Strings, args[1].Strings)
			for i, mark := range unequal {
				out.Ints[i] = int64(mark) ^ outcome[1]
			}
			return nil
		}
	}
	compare := vector.Comparer[string]()
	return map2(func(a, b string) int64 { return outcome[compare(a, b)+1] })
}

func bindDistinct(e *Expr) error {
	t, err := Comparable(e.Args)
	e.returns(types.Bool, distinctKernel(t.Class()))
	return err
}

func distinctKernel(class vector.Class) Kernel {
	unequal := compareKernel(class, Equality.Negated())
	return func(out *vector.Vector, args []*vector.Vector) error {
		err := unequal(out, args)
		a := args[0]
		b := args[1]
		for i := 0; i < len(out.Ints) && (a.HasNulls() || b.HasNulls()); i++ {
			null, other := simd.Bit(a.IsNull(i)), simd.Bit(b.IsNull(i))
			out.Ints[i] = out.Ints[i]&^null | (null ^ other)
		}
		return err
	}
}

func bindExtreme(sign int) func(*Expr) error {
	return func(e *Expr) error {
		t, err := unify(e.Args)
		if err != nil {
			return err
		}
		if t.IsNested() {
			for i, arg := range e.Args {
				e.Args[i] = Sortable(arg)
			}
			best, err := e.Func.Call(e.Args...)
			return e.become(Unsorted(best, t), err)
		}
		if order := wordOrder(t.Class()); order != nil {
			e.onWords = func(a, b int64) (int64, bool) { return a ^ (a^b)&-simd.Bit(order(b, a) == sign), true }
		}
		e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
			if out.Class() == vector.Int && !slices.ContainsFunc(args, (*vector.Vector).HasNulls) {
				best, flip := out.Ints[:copy(out.Ints, args[0].Ints)], int64(sign)>>1
				for _, arg := range args[1:] {
					for i, value := range arg.Ints[:len(best)] {
						best[i] = max(best[i]^flip, value^flip) ^ flip
					}
				}
				return nil
			}
			out.Clear(0)
			for _, arg := range args {
				for i := range out.Len() {
					if !arg.IsNull(i) && (out.IsNull(i) || arg.Compare(i, out, i) == sign) {
						out.Set(i, arg, i)
					}
				}
			}
			return nil
		})
		return CheckOrdered(t)
	}
}
