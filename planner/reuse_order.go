package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// reuseOrder marks the inputs whose rows already come as their co-group would sort them.
func reuseOrder(root *Node) (changed bool) {
	// A declared order is known to hold only once all rows have been checked, which a limit does not wait for.
	limited := map[Node]bool{}
	Walk(root, func(place *Node) {
		_, isLimit := (*place).(*Limit)
		for _, child := range (*place).Children() {
			limited[*child] = isLimit || limited[*place]
		}
		coGroup, ok := (*place).(*CoGroup)
		ok = ok && (!limited[*place] || !declaresOrder(*place))
		for rank := 0; ok && !coGroup.Partial && rank < len(coGroup.Inputs); rank++ {
			input := coGroup.Inputs[rank]
			needed, has := coGroup.SortOrder(rank), orderOf(input.Node)
			// Rows that tie keep their input order, so any further order in the input is kept too.
			input.Presorted = len(needed) > 0 && len(has) >= len(needed) && slices.EqualFunc(needed, has[:len(needed)], func(a, b SortExpr) bool {
				return a.Order == b.Order && unwidened(a.Expr).Equal(b.Expr)
			})
			changed = changed || input.Presorted
		}
	})
	return changed
}

// SortOrder returns all that the rows of one input are sorted by.
func (n *CoGroup) SortOrder(rank int) []SortExpr {
	input := n.Inputs[rank]
	var order []SortExpr
	for i, e := range input.Keys {
		order = append(order, SortExpr{e, n.Keys[i].Order})
	}
	for i, e := range input.Common {
		order = append(order, SortExpr{e, n.Common[i].Order})
	}
	return append(order, input.Order...)
}

func unwidened(e *expr.Expr) *expr.Expr {
	for e.Widens() {
		e = e.Args[0]
	}
	return e
}

// orderOf returns the columns by which a node's rows are known to be sorted.
func orderOf(node Node) (order []SortExpr) {
	switch node := node.(type) {
	case *Scan:
		for _, column := range node.SortedBy {
			order = append(order, SortExpr{Expr: columnRef(node.Fields, column)})
		}
	case *Filter:
		return orderOf(node.Input)
	case *Limit:
		return orderOf(node.Input)
	case *Project:
		return orderAmong(node, node.Exprs, orderOf(node.Input), func(_ int, sorted, e *expr.Expr) bool { return sorted.Equal(e) })
	case *CoGroup:
		if len(node.Emits) == 1 {
			return node.emitOrder(node.Emits[0])
		}
	}
	return order
}

func (n *CoGroup) emitOrder(emit *Emit) []SortExpr {
	order := n.SortOrder(max(emit.Input, 0))
	if emit.Input == AtEnd {
		order = order[:len(n.Keys)]
	}
	return orderAmong(n, emit.Exprs, order, func(i int, sorted, e *expr.Expr) bool {
		if e.Op != expr.OpColumn {
			return false
		}
		read := n.Reads[e.Index]
		return read.IsKey() && read.Key == i || read.Value != nil && read.Input == emit.Input && read.Value.Equal(unwidened(sorted))
	})
}

// orderAmong returns as much of an order as shows in a node's columns, which exprs compute.
func orderAmong(node Node, exprs []*expr.Expr, order []SortExpr, shows func(i int, sorted, e *expr.Expr) bool) (shown []SortExpr) {
	for i, sorted := range order {
		column := slices.IndexFunc(exprs, func(e *expr.Expr) bool { return shows(i, sorted.Expr, e) })
		if column < 0 {
			break
		}
		shown = append(shown, SortExpr{columnRef(node.Columns(), column), sorted.Order})
	}
	return shown
}

func declaresOrder(node Node) (declares bool) {
	Walk(&node, func(place *Node) {
		scan, ok := (*place).(*Scan)
		declares = declares || ok && len(scan.SortedBy) > 0
	})
	return declares
}
