package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
)

// dropIdleJoins drops a left join that can neither repeat a row nor add a column that is used.
func dropIdleJoins(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		join, ok := (*place).(*Join)
		if !ok || join.Kind != dsl.Left || !isUniqueBy(join.Right, join.RightKeys) || !HasNoEffects(join.Right) {
			return
		}
		width := len(join.Left.Columns())
		if !slices.ContainsFunc(join.Exprs, func(e *expr.Expr) bool { _, right := sides(e, width); return right }) {
			*place, changed = &Project{Input: join.Left, Computed: join.Computed}, true
		}
	})
	if changed {
		readUsedColumns(root)
	}
	return changed
}

// isUniqueBy reports whether a node yields one row for each group, and some expressions over it have all of a group's keys.
func isUniqueBy(node Node, exprs []*expr.Expr) bool {
	definitions := func(columns []*expr.Expr) (defined []*expr.Expr) {
		for _, e := range exprs {
			if e.Op == expr.OpColumn {
				defined = append(defined, columns[e.Index])
			}
		}
		return defined
	}
	switch node := node.(type) {
	case *Project:
		return isUniqueBy(node.Input, definitions(node.Exprs))
	case *CoGroup:
		if len(node.Inputs) != 1 || len(node.Emits) != 1 || node.Emits[0].Input != AtEnd || node.Emits[0].Level != OwnGroup {
			return false
		}
		keys := map[int]bool{}
		for _, e := range definitions(node.Emits[0].Exprs) {
			if e.Op == expr.OpColumn && node.Reads[e.Index].IsKey() {
				keys[node.Reads[e.Index].Key] = true
			}
		}
		return len(keys) == len(node.Keys)
	}
	return false
}
