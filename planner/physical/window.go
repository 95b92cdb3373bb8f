package physical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

func (l *lowerer) window(node *logical.Window, need logical.ColumnSet) rows {
	input := l.lower(node.Input, with(need, logical.At(node.Exprs())...))
	kept := need.Among(input.columns)
	withTies := slices.ContainsFunc(node.Calls, func(call WindowCall) bool { return call.Kind == Rank })
	input, _ = addTopN(l.topRows[node], input, node.Partition, node.Order, withTies)

	spec := node.Clone()
	w := &Window{Plan: l.logical, title: spec.Explain(), Order: spec.Order, Calls: spec.Calls}
	w.AddSource("", logical.Ascending(node.Partition), node.Order...)
	spec.Partition = nil

	// A position is that among the sorted rows, so what reads one is computed after the sort. All else is before it.
	var known expr.Map[*expr.Expr]
	early := func(e *expr.Expr) *expr.Expr {
		if hasPosition(e) {
			return nil
		}
		column, ok := known.Get(e)
		if !ok {
			column = expr.Column(len(w.Reads), e.String(), e.Type)
			w.ReadValue(0, e)
			known.Add(e, column)
		}
		return column
	}
	w.Keep = logical.Each(kept, func(column logical.Column) int { return early(column).Index })
	var late []**expr.Expr
	for _, e := range spec.Exprs() {
		*e = (*e).Rewrite(func(part *expr.Expr) *expr.Expr {
			if part.Op == expr.OpPosition {
				return part
			}
			return early(part)
		})
		if !(*e).IsColumn() {
			late = append(late, e)
		}
	}
	for _, e := range late {
		w.Late = append(w.Late, *e)
		*e = expr.Column(len(w.Reads)+len(w.Late)-1, (*e).String(), (*e).Type)
	}
	r := l.lowerStream(w, &w.CoGroup, append(kept, logical.At(node.Defines())...), input)
	r.order = append(logical.Ascending(node.Partition), node.Order...)
	return r
}

func hasPosition(e *expr.Expr) (has bool) {
	if e.IsVolatile() {
		e.Walk(func(part *expr.Expr) { has = has || part.Op == expr.OpPosition })
	}
	return has
}
