package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// trimPartitions tells a window that only ranks, under a filter that keeps its first few ranks, how many
// those are. Which other rows it drops depends on timing, so none may be able to fail on its way.
func trimPartitions(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		filter, ok := (*place).(*Filter)
		if !ok || filter.Condition.CanFail() {
			return
		}
		window, ok := filter.Input.(*Window)
		if !ok || !window.onlyRanks() {
			return
		}
		for _, condition := range filter.Condition.Conjuncts() {
			bound, ok := boundOf(condition, window.Columns())
			if !ok || bound.Above || !bound.Field.Type.IsInteger() {
				continue
			}
			const mostRanks = 32
			condition.Columns(func(index int) {
				e, top := window.Exprs[index], bound.Value.Ints[0]
				if e.Op == expr.OpColumn && e.Index >= len(window.Input.Columns()) && top > 0 && top <= mostRanks {
					window.Top, changed = int(top), true
				}
			})
		}
	})
	return changed
}

func (n *Window) onlyRanks() bool {
	return len(n.Order) > 0 && !slices.ContainsFunc(n.Calls, func(call *WindowCall) bool { return call.Kind != RowNumber && call.Kind != Rank }) &&
		!slices.ContainsFunc(n.Exprs, (*expr.Expr).CanFail) && !slices.ContainsFunc(n.Order[1:], func(order SortExpr) bool { return order.Expr.CanFail() })
}
