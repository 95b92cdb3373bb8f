package optimize

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var splitOrRule = optional("split a join on OR")

// splitOrJoins turns an inner join on one key or another, which would try every pair, into a hash join on each.
//
//	Join on a OR b   →   Union
//	                       Join on a
//	                       Join on b, a IS NOT TRUE
func splitOrJoins(o *optimizer) {
	rewrite(o, func(place *logical.Node, join *logical.Join) {
		if join.Kind != logical.Inner || o.onCluster && logical.HasEffects(join) {
			return
		}
		sides, conditions := join.Sides(), join.Conditions
		lacksKey := func(condition *expr.Expr) bool {
			keys, _ := sides.Keys(condition.Conjuncts())
			return keys == nil
		}
		at := slices.IndexFunc(conditions, func(condition *expr.Expr) bool {
			const mostArms = 8
			return condition.Op == expr.OpOr && !condition.CanFail() && len(condition.Disjuncts()) <= mostArms && !slices.ContainsFunc(condition.Disjuncts(), lacksKey)
		})
		if at < 0 || !lacksKey(expr.All(conditions)) || !o.applies(splitOrRule) {
			return
		}
		union := &logical.Union{Own: join.Columns()}
		useLeft, useRight := o.share("the left side", &join.Left), o.share("the right side", &join.Right)
		var earlierFail []*expr.Expr // so that no pair comes twice
		for _, arm := range conditions[at].Disjuncts() {
			left, renamed := useLeft()
			right, more := useRight()
			maps.Copy(renamed, more)
			each := &logical.Join{Kind: logical.Inner, Left: left, Right: right, Conditions: slices.Concat(conditions[:at], arm.Conjuncts(), earlierFail, conditions[at+1:])}
			renamed.InNode(each)
			union.Branches = append(union.Branches, logical.Branch{Input: each, Exprs: logical.Each(union.Own, renamed.In)})
			earlierFail = append(earlierFail, expr.IsNotTrue(arm))
		}
		*place = union
	})
}
