package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	foldRule   = optional("fold constants")
	factorRule = optional("factor OR")
)

// simplify computes once what depends on no row, and cuts conditions into their simplest parts.
//
//	Filter 1 + 1 < x AND true AND y   →   Filter x > 2, y
func simplify(o *optimizer) {
	o.plan.Walk(func(place *logical.Node) {
		for _, e := range (*place).Exprs() {
			*e = o.folded(*e)
		}
		switch node := (*place).(type) {
		case *logical.Filter:
			node.Conditions = o.conjuncts(node.Conditions...)
		case *logical.Join:
			node.Conditions = o.conjuncts(node.Conditions...)
		}
	})
}

func (o *optimizer) folded(e *expr.Expr) *expr.Expr {
	if folded := expr.Fold(e); folded != e && o.applies(foldRule) {
		return folded
	}
	return e
}

// conjuncts returns the parts of some conditions, each once, and with any constant on the right of a comparison.
func (o *optimizer) conjuncts(conditions ...*expr.Expr) (parts []*expr.Expr) {
	var seen expr.Map[bool]
	for _, condition := range conditions {
		for _, part := range o.folded(condition).Conjuncts() {
			for _, factor := range o.factors(part) {
				if comparison, ok := factor.Comparison(); ok && logical.ColumnsOf(factor.Args[0]) == nil && logical.ColumnsOf(factor.Args[1]) != nil {
					factor = comparison.Mirrored().Of(factor.Args[1], factor.Args[0])
				}
				if !factor.IsTrue() && (seen.Add(factor, true) || factor.IsVolatile()) {
					parts = append(parts, factor)
				}
			}
		}
	}
	return parts
}

// factors takes out of an OR what all its arms ask, so that it can be a join's key or a scan's filter.
//
//	(a AND b) OR (a AND c)   →   a AND (b OR c)
func (o *optimizer) factors(condition *expr.Expr) []*expr.Expr {
	if condition.Op != expr.OpOr {
		return []*expr.Expr{condition}
	}
	arms := logical.Each(condition.Disjuncts(), (*expr.Expr).Conjuncts)
	common := slices.DeleteFunc(slices.Clone(arms[0]), (*expr.Expr).CanFail)
	for _, arm := range arms[1:] {
		common = slices.DeleteFunc(common, func(part *expr.Expr) bool { return !slices.ContainsFunc(arm, part.Equal) })
	}
	if len(common) == 0 || !o.applies(factorRule) {
		return []*expr.Expr{condition}
	}
	var rests []*expr.Expr
	for _, arm := range arms {
		arm = slices.DeleteFunc(arm, func(part *expr.Expr) bool { return slices.ContainsFunc(common, part.Equal) })
		if len(arm) == 0 {
			return common
		}
		rests = append(rests, expr.All(arm))
	}
	return append(common, expr.Any(rests))
}
