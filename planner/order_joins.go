package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
)

// orderJoins reorders a run of inner joins that has a cross join in it, as FROM a, b, c may, so that each
// table meets those before it on a key if it can.
func orderJoins(root *Node) (changed bool) {
	done := map[*Join]bool{}
	Walk(root, func(place *Node) {
		top, ok := (*place).(*Join)
		if !ok || done[top] {
			return
		}
		var run joinRun
		if run.gather(top, done); len(run.tables) < 3 || !run.crosses {
			return
		}
		*place, changed = run.rebuild(top, done), true
	})
	return changed
}

// joinRun is tables and conditions over all their columns, end to end.
type joinRun struct {
	tables     []Node
	starts     []int
	conditions []*expr.Expr
	crosses    bool
}

func (r *joinRun) gather(node Node, done map[*Join]bool) {
	join, ok := node.(*Join)
	if !ok || join.Kind != dsl.Inner {
		r.tables, r.starts = []Node{node}, []int{0}
		return
	}
	done[join] = true
	r.gather(join.Left, done)
	width := len(join.Left.Columns())
	r.tables, r.starts, r.conditions = append(r.tables, join.Right), append(r.starts, width), append(r.conditions, join.Condition.Conjuncts()...)
	r.crosses = r.crosses || !hasKey(join.Condition.Conjuncts(), width)
}

func hasKey(conditions []*expr.Expr, width int) bool {
	return slices.ContainsFunc(conditions, func(condition *expr.Expr) bool {
		_, _, operator := across(condition, width)
		return operator == "="
	})
}

func (r *joinRun) rebuild(top *Join, done map[*Join]bool) Node {
	moved := make([]*expr.Expr, len(top.Exprs)) // where each column is now, or nil
	place := func(table, at int) {
		for i, column := range Refs(r.tables[table]) {
			if moved[r.starts[table]+i] = nil; at >= 0 {
				moved[r.starts[table]+i] = shifted(column, at)
			}
		}
	}
	ready := func() (now, later []*expr.Expr) {
		for _, condition := range r.conditions {
			if placed := substitute(condition, func(index int) *expr.Expr { return moved[index] }); placed != nil {
				now = append(now, placed)
			} else {
				later = append(later, condition)
			}
		}
		return now, later
	}
	node, waiting := r.tables[0], make([]int, len(r.tables)-1)
	for i := range waiting {
		waiting[i] = i + 1
	}
	for place(0, 0); len(waiting) > 0; {
		width := len(node.Columns())
		next := max(0, slices.IndexFunc(waiting, func(table int) bool {
			place(table, width)
			defer place(table, -1)
			now, _ := ready()
			return hasKey(now, width)
		}))
		place(waiting[next], width)
		now, later := ready()
		join := newJoin(dsl.Inner, node, r.tables[waiting[next]], expr.All(now))
		node, done[join], r.conditions, waiting = join, true, later, slices.Delete(waiting, next, next+1)
	}
	node.(*Join).Computed = Computed{moved, top.Fields}
	return node
}
