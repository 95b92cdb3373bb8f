package planner

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
)

// SortOf returns the co-group that sorts rows by some of their columns. Its input has no node.
func SortOf(columns []table.Column, by []int) *CoGroup {
	var keys []SortExpr
	for _, column := range by {
		keys = append(keys, SortExpr{Expr: columnRef(columns, column)})
	}
	return sortOf(nil, columns, keys)
}

// sortOf returns the co-group that sorts the rows of input, which has the given columns. Ties keep their order.
func sortOf(input Node, columns []table.Column, keys []SortExpr) *CoGroup {
	n := newCoGroup(input, keys)
	emit := &Emit{Level: OwnGroup}
	for i := range columns {
		emit.Exprs = append(emit.Exprs, n.readOf(0, columnRef(columns, i)))
	}
	n.Emits, n.Outputs = []*Emit{emit}, []Output{{Columns: columns}}
	return n
}

// newCoGroup starts a co-group of one input.
func newCoGroup(input Node, keys []SortExpr) *CoGroup {
	n := &CoGroup{Inputs: []*Input{{Name: "rows", Node: input}}}
	for _, key := range keys {
		n.Keys, n.Inputs[0].Keys = append(n.Keys, SortField{Name: key.Expr.String(), Type: key.Expr.Type, Order: key.Order}), append(n.Inputs[0].Keys, key.Expr)
	}
	return n
}

// readOf adds the read of an input's latest value, and returns it as a column.
func (n *CoGroup) readOf(rank int, value *expr.Expr) *expr.Expr {
	n.Reads = append(n.Reads, Read{Input: rank, Value: value, Check: NoCheck})
	return expr.Column(len(n.Reads)-1, value.String(), value.Type)
}
