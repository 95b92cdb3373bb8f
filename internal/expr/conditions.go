package expr

import (
	"slices"

	"github.com/pql/pql/internal/types"
)

// Comparison says for which outcomes one holds: the left value is below, equal to or above the right.
type Comparison struct{ Below, Equal, Above bool }

// Equality is the comparison =.
var Equality = Comparison{Equal: true}

// Mirrored returns the comparison with its sides swapped.
func (c Comparison) Mirrored() Comparison { return Comparison{c.Above, c.Equal, c.Below} }

// Negated returns the comparison that holds where c is false.
func (c Comparison) Negated() Comparison { return Comparison{!c.Below, !c.Equal, !c.Above} }

// IsInequality reports whether c is <, <=, > or >=.
func (c Comparison) IsInequality() bool { return c.Below != c.Above }

// Function returns the operator.
func (c Comparison) Function() *Function { return comparisonFuncs[c] }

// Of compares two values that have one type.
func (c Comparison) Of(a, b *Expr) *Expr {
	return c.Function().Apply(types.Bool, compareKernel(a.Type.Class(), c), a, b)
}

// Comparison returns the one that e is, if it is one.
func (e *Expr) Comparison() (c Comparison, ok bool) {
	if e.Func == nil || e.Func.Comparison == nil {
		return c, false
	}
	return *e.Func.Comparison, true
}

// Equated returns the two sides of = or of IS NOT DISTINCT FROM, under which NULLs are equal.
func (e *Expr) Equated() (sides []*Expr, nullsEqual bool) {
	if c, _ := e.Comparison(); c == Equality {
		return e.Args, false
	}
	if negated := e.Negates(); negated != nil && negated.Func == distinctFunc {
		return negated.Args, true
	}
	return nil, false
}

// Negates returns x if e is NOT x, and else nil.
func (e *Expr) Negates() *Expr { return e.argumentOf(notFunc) }

// TestsNull returns x if e is x IS NULL, and else nil.
func (e *Expr) TestsNull() *Expr { return e.argumentOf(isNullFunc) }

func (e *Expr) argumentOf(f *Function) *Expr {
	if e.Func != f {
		return nil
	}
	return e.Args[0]
}

// Not negates a condition.
func Not(condition *Expr) *Expr { return notFunc.Apply(types.Bool, negate, condition) }

// IsNull returns e IS NULL.
func IsNull(e *Expr) *Expr { return isNullFunc.Apply(types.Bool, markNulls, e) }

// IsNotNull returns e IS NOT NULL.
func IsNotNull(e *Expr) *Expr { return Not(IsNull(e)) }

// NotDistinct returns a IS NOT DISTINCT FROM b, for two values of one type.
func NotDistinct(a, b *Expr) *Expr {
	return Not(distinctFunc.Apply(types.Bool, distinctKernel(a.Type.Class()), Canonical(a), Canonical(b)))
}

// Coalesce returns the first of some values of one type that is not NULL.
func Coalesce(values ...*Expr) *Expr { return lazy(OpCoalesce, coalesceFunc, values[0].Type, values) }

// If returns then where a condition holds, and else otherwise, which has the same type.
func If(condition, then, otherwise *Expr) *Expr {
	return lazy(OpCase, caseFunc, then.Type, []*Expr{condition, then, otherwise})
}

// When returns value where a condition holds, and else NULL. With no condition it returns value.
func When(condition, value *Expr) *Expr {
	if condition == nil {
		return value
	}
	return If(condition, Settled(value), Null(Settled(value).Type))
}

var tryFunc = &Function{Name: "try", Traits: SeesNulls}

// Try returns e, but NULL on the rows where it fails.
func Try(e *Expr) *Expr {
	if !e.CanFail() {
		return e
	}
	return lazy(OpTry, tryFunc, e.Type, []*Expr{e})
}

func lazy(op Op, f *Function, t types.Type, args []*Expr) *Expr {
	return (&Expr{Op: op, Func: f, Type: t, Args: args}).sealed()
}

// Conjuncts returns the conditions that must all hold for e to. A nil e has none.
func (e *Expr) Conjuncts() []*Expr { return e.flattened(OpAnd) }

// Disjuncts returns the conditions of which one must hold for e to.
func (e *Expr) Disjuncts() []*Expr { return e.flattened(OpOr) }

func (e *Expr) flattened(op Op) (all []*Expr) {
	if e == nil {
		return nil
	}
	if e.Op != op {
		return []*Expr{e}
	}
	var seen Map[bool]
	var add func(part *Expr)
	add = func(part *Expr) {
		switch {
		case !seen.Add(part, true):
		case part.Op != op:
			all = append(all, part)
		default:
			for _, arg := range part.Args {
				add(arg)
			}
		}
	}
	add(e)
	return all
}

// All returns the condition that holds when all the given ones do, or nil if there are none.
func All(conditions []*Expr) *Expr { return connected(OpAnd, andFunc, conditions) }

// Any returns the condition that holds when one of the given ones does, or nil if there are none.
func Any(conditions []*Expr) *Expr { return connected(OpOr, orFunc, conditions) }

func connected(op Op, f *Function, conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return lazy(op, f, types.Bool, slices.Clone(conditions))
}

// IsNotTrue returns whether a condition is false or NULL.
func IsNotTrue(condition *Expr) *Expr { return Not(Coalesce(condition, Bool(false))) }
