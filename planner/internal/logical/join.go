package logical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// JoinKind says which rows a join yields.
type JoinKind string

// The kinds. A right join is a left one with its inputs swapped.
const (
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	Full  JoinKind = "full"
	Semi  JoinKind = "semi"
	Anti  JoinKind = "anti"
	// Mark yields each left row once, and whether it has a match.
	Mark JoinKind = "mark"
)

// YieldsPairs reports whether a row has the columns of both inputs.
func (k JoinKind) YieldsPairs() bool { return k == Inner || k == Left || k == Full }

// Join pairs the rows of two inputs that meet all its conditions, which are tested as those of a [Filter] are.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Conditions  []*expr.Expr
	Mark        Column // of a mark join
	// Tests make the join null-aware, as IN needs. They are more conditions, each of which compares a left value with a
	// right one. If no pair makes them true, but one makes them NULL, then a mark is NULL, and an anti join drops the row.
	Tests []*expr.Expr
	// Dependent is set if Right may read the columns of Left.
	Dependent bool
}

func (n *Join) Columns() []Column {
	switch {
	case n.Kind.YieldsPairs():
		return slices.Concat(n.Left.Columns(), n.Right.Columns())
	case n.Kind == Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	}
	return n.Left.Columns()
}

func (n *Join) Inputs() []*Node      { return []*Node{&n.Left, &n.Right} }
func (n *Join) Exprs() []**expr.Expr { return places(n.Conditions, n.Tests) }

func (n *Join) Defines() []*Column {
	if n.Kind != Mark {
		return nil
	}
	return []*Column{&n.Mark}
}

func (n *Join) clone() Node {
	copied := *n
	copied.Conditions, copied.Tests = slices.Clone(n.Conditions), slices.Clone(n.Tests)
	return &copied
}

// Sides is the columns of a join's inputs.
type Sides struct{ Left, Right ColumnSet }

// Sides returns those of n.
func (n *Join) Sides() Sides { return Sides{SetOf(n.Left.Columns()...), SetOf(n.Right.Columns()...)} }

// JoinPredicate is a comparison of a value of the left input with one of the right.
type JoinPredicate struct {
	Left, Right *expr.Expr
	expr.Comparison
	NullsEqual bool
}

// Predicate returns a condition as such a comparison, if it is one.
func (s Sides) Predicate(condition *expr.Expr) (p JoinPredicate, ok bool) {
	values, nullsEqual := condition.Equated()
	comparison, compares := condition.Comparison()
	switch {
	case nullsEqual:
		p = JoinPredicate{values[0], values[1], expr.Equality, true}
	case compares:
		p = JoinPredicate{condition.Args[0], condition.Args[1], comparison, false}
	default:
		return p, false
	}
	within := func(e *expr.Expr, own, other ColumnSet) bool { return own.Overlaps(e) && !other.Overlaps(e) }
	if !within(p.Left, s.Left, s.Right) {
		p = JoinPredicate{p.Right, p.Left, p.Mirrored(), p.NullsEqual}
	}
	return p, within(p.Left, s.Left, s.Right) && within(p.Right, s.Right, s.Left)
}

// Keys splits some conditions into the keys of an equi-join, and the residual conditions. A key is computed on all the
// rows of its side, so one that can fail must be the first condition, or else fail only by being too large to match.
func (s Sides) Keys(conditions []*expr.Expr) (keys []JoinPredicate, rest []*expr.Expr) {
	for i, condition := range conditions {
		key, ok := s.Predicate(condition)
		switch risk := condition.Risk(); {
		case !ok || key.Comparison != expr.Equality:
		case i == 0 || risk == expr.Safe:
			keys = append(keys, key)
			continue
		case risk == expr.Overflows && !key.NullsEqual:
			key.Left, key.Right = expr.Try(key.Left), expr.Try(key.Right)
			keys = append(keys, key)
			continue
		}
		rest = append(rest, condition)
	}
	return keys, rest
}
