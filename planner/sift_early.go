package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
)

// siftEarly moves a semi or anti join under an inner join, if it reads only the smaller side of that.
// It then meets fewer rows, and leaves fewer to be looked up.
func siftEarly(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		sift, ok := (*place).(*Join)
		if !ok || !sifts(sift) || sift.Condition == nil {
			return
		}
		inner, ok := sift.Left.(*Join)
		if !ok || inner.Kind != dsl.Inner || InputBytes(inner) < 0 {
			return
		}
		side, start := &inner.Left, 0
		if InputBytes(unsifted(inner.Right)) < InputBytes(unsifted(inner.Left)) {
			side, start = &inner.Right, len(inner.Left.Columns())
		}
		columns := slices.Concat(placesIn(*side, start, inner.Exprs), Refs(sift.Right))
		for i := len(inner.Exprs); i < len(columns); i++ {
			columns[i] = shifted(columns[i], len((*side).Columns()))
		}
		if condition := substitute(sift.Condition, func(index int) *expr.Expr { return columns[index] }); condition != nil && !condition.CanFail() {
			*side, *place, changed = newJoin(sift.Kind, *side, sift.Right, condition), inner, true
		}
	})
	return changed
}

// placesIn returns a join's columns as columns of the side that starts at start. Those of the other side are nil.
func placesIn(side Node, start int, columns []*expr.Expr) []*expr.Expr {
	places := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		if column.Op == expr.OpColumn && column.Index >= start && column.Index < start+len(side.Columns()) {
			places[i] = shifted(column, -start)
		}
	}
	return places
}

// sifts reports whether a node is a join that yields only some rows of its left side.
func sifts(node Node) bool {
	join, ok := node.(*Join)
	return ok && (join.Kind == dsl.Semi || join.Kind == dsl.Anti)
}

// unsifted returns the node that another's rows are some of.
func unsifted(node Node) Node {
	for sifts(node) {
		node = node.(*Join).Left
	}
	return node
}
