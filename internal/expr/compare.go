package expr

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	comparisonFuncs = map[Comparison]*Function{}
	distinctFunc    = &Function{Name: "is distinct from", Least: 2, Most: 2, Traits: Operator | SeesNulls | TakesText}
)

func init() {
	for _, name := range []string{"=", "<>", "<", "<=", ">", ">="} {
		c := Comparison{strings.Contains(name, "<"), strings.Contains(name, "="), strings.Contains(name, ">")}
		comparisonFuncs[c] = &Function{Name: name, Least: 2, Most: 2, Traits: Operator | Cheap, Comparison: &c, Bind: bindComparison}
		if !c.IsInequality() {
			comparisonFuncs[c].Traits |= TakesText
		}
		register("Logic", comparisonFuncs[c])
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
		e.Args[0], e.Args[1] = Sortable(e.Args[0]), Sortable(e.Args[1])
		err = CheckOrdered(t)
	}
	e.returns(types.Bool, compareKernel(t.Class(), *e.Func.Comparison))
	if order := wordOrder(t.Class()); order != nil {
		outcome := e.Func.Comparison.outcomes()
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

// CheckOrdered refuses a type whose values have no order.
func CheckOrdered(t types.Type) error {
	if t.Kind == types.KindOther && !t.IsNested() && t.Other.ID() != arrow.FIXED_SIZE_BINARY {
		return typeError("%s has no order", Article(t)).WithHint("use a part of it, or cast it to string")
	}
	return nil
}

// outcomes returns the result where the left value is below, equal to and above the right.
func (c Comparison) outcomes() [3]int64 {
	return [3]int64{simd.Bit(c.Below), simd.Bit(c.Equal), simd.Bit(c.Above)}
}

func compareKernel(class vector.Class, c Comparison) Kernel {
	outcome := c.outcomes()
	switch {
	case class == vector.Int:
		return func(out *vector.Vector, args []*vector.Vector) error {
			results := out.Ints
			as, bs := args[0].Ints[:len(results)], args[1].Ints[:len(results)]
			if outcome[0] == outcome[2] {
				for i, unequal := 0, outcome[0]; i < len(as); i++ {
					results[i] = simd.Bit(as[i] == bs[i]) ^ unequal
				}
				return nil
			}
			if outcome[1] != outcome[2] { // > and <=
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
		a, b := args[0], args[1]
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
				best := out.Ints[:copy(out.Ints, args[0].Ints)]
				flip := int64(sign) >> 1 // the least is the greatest of the complements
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
