package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
)

// splitOr turns an inner join on one key or another, which would try every pair, into a join on each. It needs
// sides that can be read again.
func splitOr(root *Node) (changed bool) {
	const mostAlternatives = 8
	Walk(root, func(place *Node) {
		join, ok := (*place).(*Join)
		if !ok || join.Kind != dsl.Inner {
			return
		}
		conditions, width := join.Condition.Conjuncts(), len(join.Left.Columns())
		lacksKey := func(condition *expr.Expr) bool { return !hasKey(condition.Conjuncts(), width) }
		at := slices.IndexFunc(conditions, func(e *expr.Expr) bool {
			return e.Op == expr.OpOr && len(e.Args) <= mostAlternatives && !e.CanFail() && !slices.ContainsFunc(e.Args, lacksKey)
		})
		if at < 0 || hasKey(conditions, width) || repeated(join.Left) == nil || repeated(join.Right) == nil {
			return
		}
		var b expr.Builder
		var earlierFail []*expr.Expr // so that no pair comes twice
		union, left, right := new(Union), join.Left, join.Right
		for _, alternative := range conditions[at].Args {
			condition := expr.All(slices.Concat(conditions[:at], alternative.Conjuncts(), earlierFail, conditions[at+1:]))
			union.Inputs = append(union.Inputs, &Join{Kind: dsl.Inner, Left: left, Right: right, Condition: condition, Computed: Computed{slices.Clone(join.Exprs), join.Fields}})
			left, right = repeated(left), repeated(right)
			earlierFail = append(earlierFail, b.Call("is distinct from", alternative, expr.Bool(true)))
		}
		if b.Err == nil {
			*place, changed = union, true
		}
	})
	return changed
}
