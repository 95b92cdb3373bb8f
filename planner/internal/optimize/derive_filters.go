package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	impliedRule    = optional("derive filters from OR")
	transitiveRule = optional("infer transitive filters")
	intoSharedRule = optional("filter shared subplans")
)

// deriveFilters pushes filters down once more, and on the way adds those that follow from others.
//
//	Join on a.k = b.k   →   Join on a.k = b.k
//	  Filter a.k < 5          Filter a.k < 5
//	    a                       a
//	  b                       Filter b.k < 5
//	                            b
func deriveFilters(o *optimizer) { (&pusher{optimizer: o, derives: true}).pushAll() }

// implied returns what some conditions of a join ask of the columns of one side, beyond those that could move there.
//
//	(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)   →   a.x = 1 OR a.x = 3
func (p *pusher) implied(conditions []*expr.Expr, side logical.ColumnSet) (all []*expr.Expr) {
	if !p.derives {
		return nil
	}
	for _, condition := range conditions {
		if asked := impliedOn(condition, side, 0); asked != nil && p.applies(impliedRule) {
			all = append(all, asked)
		}
	}
	return all
}

// impliedOn returns a condition on some columns that cannot fail, and is true wherever another is. It may be nil.
func impliedOn(condition *expr.Expr, columns logical.ColumnSet, depth int) *expr.Expr {
	const deepest = 4
	partOf := func(part *expr.Expr) *expr.Expr { return impliedOn(part, columns, depth+1) }
	switch isOwn := columns.Covers(condition); {
	case isOwn && !condition.CanFail():
		return condition
	case isOwn && condition.Risk() == expr.Overflows:
		return expr.Coalesce(expr.Try(expr.Coalesce(condition, expr.Bool(false))), expr.Bool(true))
	case depth == deepest || !columns.Overlaps(condition):
	case condition.Op == expr.OpAnd:
		return expr.All(slices.DeleteFunc(logical.Each(condition.Conjuncts(), partOf), func(part *expr.Expr) bool { return part == nil }))
	case condition.Op == expr.OpOr:
		if arms := logical.Each(condition.Disjuncts(), partOf); !slices.Contains(arms, nil) {
			return expr.Any(arms)
		}
	}
	return nil
}

// commonFilters returns, for each column that every use of a shared subplan has conditions on, what any of them asks.
//
//	one use has k = 1, and the other k = 2   →   k = 1 OR k = 2
func (p *pusher) commonFilters(uses [][]*expr.Expr) (all []*expr.Expr) {
	if !p.derives || len(uses) == 0 || slices.ContainsFunc(uses, func(use []*expr.Expr) bool { return len(use) == 0 }) {
		return nil
	}
	either := expr.Any(logical.Each(uses, expr.All))
	for _, column := range logical.ColumnsOf(uses[0]...) {
		if asked := impliedOn(either, logical.SetOf(column), 0); asked != nil && p.applies(intoSharedRule) {
			all = append(all, asked)
		}
	}
	return all
}

// inferTransitive adds to the conditions that go to each side of a join what is known of the other side's keys.
//
//	a.k = b.k AND a.k < 5   →   b.k < 5
func (p *pusher) inferTransitive(join *logical.Join, sides logical.Sides, toLeft, toRight []*expr.Expr) (left, right []*expr.Expr) {
	if !p.derives {
		return toLeft, toRight
	}
	left, right = toLeft, toRight
	for _, key := range equalColumns(join.Conditions) {
		if sides.Right.Has(key[0]) {
			key[0], key[1] = key[1], key[0]
		}
		if !sides.Left.Has(key[0]) || !sides.Right.Has(key[1]) {
			continue
		}
		if known := knownComparisons(key[1], logical.Filtered(join.Left, toLeft...), key[0]); known != nil && p.applies(transitiveRule) {
			right = slices.Concat(right, known)
		}
		known := knownComparisons(key[0], logical.Filtered(join.Right, toRight...), key[1])
		if known != nil && (join.Kind == logical.Inner || join.Kind == logical.Semi) && p.applies(transitiveRule) {
			left = slices.Concat(left, known)
		}
	}
	return left, right
}

// equalColumns returns the pairs that some conditions make the same in every way.
func equalColumns(conditions []*expr.Expr) (pairs [][2]logical.Column) {
	for _, condition := range conditions {
		if sides, _ := condition.Equated(); sides != nil && sides[0].IsColumn() && sides[1].IsColumn() && sides[0].Type.Equal(sides[1].Type) && !expr.HasVariants(sides[0].Type) {
			pairs = append(pairs, [2]logical.Column(sides))
		}
	}
	return pairs
}

// knownComparisons returns the comparisons with constants that a column of a node is known to meet, as conditions on another column.
func knownComparisons(other logical.Column, node logical.Node, column logical.Column) (facts []*expr.Expr) {
	switch node := node.(type) {
	case *logical.Filter:
		for _, condition := range node.Conditions {
			if compared := logical.Compared(condition); compared != nil && compared.Equal(column) && !condition.CanFail() {
				facts = append(facts, logical.Substitution{column.Index: other}.In(condition))
			}
		}
		return append(facts, knownComparisons(other, node.Input, column)...)
	case *logical.Project, *logical.Sort, *logical.Window, *logical.Limit, *logical.Unnest:
		return knownComparisons(other, *node.Inputs()[0], column)
	case *logical.Aggregate:
		if i := logical.IndexOf(node.KeyColumns(), column); i >= 0 && node.Keys[i].Expr.IsColumn() {
			return knownComparisons(other, node.Input, node.Keys[i].Expr)
		}
	case *logical.Join:
		if node.Kind != logical.Full {
			facts = knownComparisons(other, node.Left, column)
		}
		if node.Kind == logical.Inner {
			facts = append(facts, knownComparisons(other, node.Right, column)...)
		}
	}
	return facts
}
