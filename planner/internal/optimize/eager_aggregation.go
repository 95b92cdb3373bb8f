package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

var eagerRule = optional("eager aggregation")

// aggregateEagerly aggregates the rows of a large table by their join key before they meet the text that they are grouped by (Yan and
// Larson, "Eager Aggregation and Lazy Aggregation"). The join repeats a partial result as often as it would have each of its rows.
//
//	Aggregate sum(amount) by name, town   →   Aggregate sum(part) by name, town
//	  Join on id = customer                     Join on id = customer
//	    sales                                     Aggregate sum(amount) AS part by customer
//	    customers                                   sales
//	                                              customers
func aggregateEagerly(o *optimizer) {
	rewrite(o, func(_ *logical.Node, node *logical.Aggregate) {
		join, ok := node.Input.(*logical.Join)
		if !ok || join.Kind != logical.Inner || !node.IsMergeable() || logical.CanFail(node) || logical.CanFail(join) {
			return
		}
		if !o.aggregateSide(node, join, &join.Left, join.Right) {
			o.aggregateSide(node, join, &join.Right, join.Left)
		}
	})
}

// aggregateSide puts a partial aggregate over one input of a join, and reports whether it did.
func (o *optimizer) aggregateSide(node *logical.Aggregate, join *logical.Join, side *logical.Node, other logical.Node) bool {
	own := logical.SetOf((*side).Columns()...)
	isUnfit := func(call logical.AggregateCall) bool {
		return call.IsOrdered() || slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return !own.Covers(arg) })
	}
	texts := 0
	for _, key := range node.KeyExprs() {
		if key.Type.Class() == vector.String && !own.Overlaps(key) {
			texts++
		}
	}
	keys := logical.SetOf(slices.Concat(node.KeyExprs(), join.Conditions)...).Among((*side).Columns())
	hasVariants := func(key logical.Column) bool { return expr.HasVariants(key.Type) }
	if texts == 0 || len(keys) == 0 || slices.ContainsFunc(node.Calls, isUnfit) || slices.ContainsFunc(keys, hasVariants) {
		return false
	}
	// Several texts cost so much to hash that it is worth a try, even if the side's other keys may leave nothing to merge.
	leastRowsEach := float64(fastpath.Threshold(4, 0))
	input := o.estimator.Of(*side)
	deciding := keys
	if texts > 1 {
		deciding = logical.SetOf(join.Conditions...).Among(keys)
	}
	groups := input.Groups(deciding)
	if groups*leastRowsEach > min(input.Rows, o.estimator.Of(join).Rows) || o.estimator.Of(other).Rows > input.Rows || !o.applies(eagerRule) {
		return false
	}
	inner := o.plan.Distinct(*side, keys)
	for i, call := range node.Calls {
		node.Calls[i].Aggregate = call.Merging(inner.Add(o.plan, call.Aggregate))
	}
	renamed := logical.Substituting(keys, inner.KeyColumns())
	renamed.InNode(node)
	renamed.InNode(join)
	*side = inner
	o.estimator.Forget()
	return true
}
