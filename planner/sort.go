package planner

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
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
		n.Keys, n.Inputs[0].Keys = append(n.Keys, SortField{Name: key.Expr.String(), Type: key.Expr.Type, Order: key.Order}), append(n.Inputs[0].Keys, expr.Canonical(key.Expr))
	}
	return n
}

// readOf adds the read of an input's latest value, and returns it as a column.
func (n *CoGroup) readOf(rank int, value *expr.Expr) *expr.Expr {
	n.Reads = append(n.Reads, Read{Input: rank, Value: value, Check: NoCheck})
	return expr.Column(len(n.Reads)-1, value.String(), value.Type)
}

func ascending(exprs []*expr.Expr) []SortExpr {
	order := make([]SortExpr, len(exprs))
	for i, e := range exprs {
		order[i].Expr = e
	}
	return order
}

// readKeys adds a read of each key, and returns them as columns.
func (n *CoGroup) readKeys() (reads []*expr.Expr) {
	for i, key := range n.Keys {
		n.Reads = append(n.Reads, Read{Key: i, Check: NoCheck})
		reads = append(reads, n.asGiven(i, expr.Column(len(n.Reads)-1, key.Name, key.Type), OwnGroup))
	}
	return reads
}

// asGiven returns the read of a key, or if that has lost the months of an interval, one of the group's own values.
func (n *CoGroup) asGiven(key int, read *expr.Expr, level Level) *expr.Expr {
	if read.Type.Kind != tuple.KindInterval {
		return read
	}
	var b expr.Builder
	var values []*expr.Expr
	for rank, input := range n.Inputs {
		given := n.readOf(rank, input.Keys[key].Args[0])
		values = append(values, b.Keep(expr.BindAggregate("max", []*expr.Expr{given}, nil, func(a *expr.Aggregate) *expr.Expr { return n.readAggregate(rank, level, a) })))
	}
	return b.Call("greatest", values...)
}

// aggregate binds an aggregate over reads, which the first input feeds.
func (n *CoGroup) aggregate(level Level, name string, filter *expr.Expr, args ...*expr.Expr) (*expr.Expr, error) {
	return expr.BindAggregate(name, args, filter, func(a *expr.Aggregate) *expr.Expr { return n.readAggregate(0, level, a) })
}

// countRows returns the number of an input's rows so far.
func (n *CoGroup) countRows(rank int) *expr.Expr {
	count, _ := expr.BindAggregate("count", nil, nil, func(a *expr.Aggregate) *expr.Expr { return n.readAggregate(rank, OwnGroup, a) }) // it cannot fail
	return count
}

// Stream is one input of [StreamOf].
type Stream struct {
	Name   string
	Keys   []*expr.Expr
	Order  []SortExpr
	Values []*expr.Expr
}

// StreamOf returns a co-group with no nodes and no emits, for an operator that walks the sorted stream
// itself. Its reads are the values of each input in turn.
func StreamOf(inputs ...Stream) *CoGroup {
	n := newCoGroup(nil, ascending(inputs[len(inputs)-1].Keys))
	n.Inputs = nil
	for rank, input := range inputs {
		n.Inputs = append(n.Inputs, &Input{Name: input.Name, Keys: input.Keys, Order: input.Order})
		for _, value := range input.Values {
			n.readOf(rank, value)
		}
	}
	return n
}

// Refs returns a reference to each of a node's columns.
func Refs(node Node) []*expr.Expr { return passing(node.Columns()).Exprs }
