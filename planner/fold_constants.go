package planner

import "github.com/pql/pql/internal/expr"

// foldConstants computes once what does not depend on a row, and drops a filter that keeps every row.
func foldConstants(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		for {
			for _, e := range (*place).exprs() {
				folded := expr.Fold(*e)
				*e, changed = folded, changed || folded.Size() < (*e).Size()
			}
			filter, ok := (*place).(*Filter)
			if !ok || !filter.Condition.IsTrue() {
				return
			}
			*place, changed = filter.Input, true
		}
	})
	return changed
}
