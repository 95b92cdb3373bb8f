package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// readUsedColumns drops every column, read and aggregate that no output depends on.
func readUsedColumns(root *Node) bool {
	var p pruner
	p.prune(*root, nil)
	return p.changed
}

type pruner struct{ changed bool }

// usage says which of a node's columns are used. A nil usage uses all.
type usage []bool

func (u usage) add(exprs ...**expr.Expr) {
	for _, e := range exprs {
		(*e).Columns(func(index int) { u[index] = true })
	}
}

func (u usage) addAll() {
	for i := range u {
		u[i] = true
	}
}

// keep returns the used items.
func keep[T any](u usage, items []T) []T {
	if u == nil {
		return items
	}
	kept := make([]T, 0, len(items))
	for i, item := range items {
		if u[i] {
			kept = append(kept, item)
		}
	}
	return kept
}

// places returns where each used column is once the others are gone.
func (u usage) places() []int {
	places, next := make([]int, len(u)), 0
	for i, used := range u {
		if places[i] = next; used {
			next++
		}
	}
	return places
}

// renumber makes expressions read their columns at the new places.
func (u usage) renumber(exprs ...**expr.Expr) {
	if !slices.Contains(u, false) {
		return
	}
	places := u.places()
	for _, e := range exprs {
		*e = (*e).Replace(func(column *expr.Expr) *expr.Expr { return expr.Column(places[column.Index], column.Name, column.Type) })
	}
}

// prune makes a node yield its used columns, and marks as used any others that it still yields.
func (p *pruner) prune(node Node, used usage) {
	switch node := node.(type) {
	case *Scan:
		if used == nil {
			return
		}
		for _, column := range node.SortedBy {
			used[column] = true // to be checked
		}
		places := used.places()
		for i, column := range node.SortedBy {
			node.SortedBy[i] = places[column]
		}
		node.Fields, p.changed = keep(used, node.Fields), p.changed || slices.Contains(used, false)
	case *Filter:
		wanted := slices.Clone(used)
		if used != nil {
			used.add(&node.Condition)
		}
		p.prune(node.Input, used)
		used.renumber(&node.Condition)
		node.Wanted = keep(used, wanted)
	case *Project:
		node.keep(used)
		p.pruneInput(node.Input, node.exprs())
	case *Limit:
		p.prune(node.Input, used)
	case *Reused:
		used.addAll()
		p.prune(node.Input, nil)
	case *Union:
		for i, input := range node.Inputs {
			if _, ok := input.(*Project); !ok { // nothing else is sure to yield just what is used
				node.Inputs[i] = &Project{Input: input, Computed: passing(input.Columns())}
			}
			p.prune(node.Inputs[i], used)
		}
	case *Expand:
		for i, variant := range node.Variants {
			node.Variants[i] = keep(used, variant)
		}
		p.pruneInput(node.Input, node.exprs())
	case *Unnest:
		node.keep(used)
		p.pruneInputWith(node.Input, 1, node.exprs())
	case *Window:
		node.keep(used)
		all := make(usage, len(node.Input.Columns())+len(node.Calls))
		all.add(node.exprs()...)
		narrowFilter(&node.Input, all)
		p.pruneInputWith(node.Input, len(node.Calls), node.exprs())
	case *Join:
		node.keep(used)
		width := len(node.Left.Columns())
		pair := make(usage, width+len(node.Right.Columns()))
		left, right := pair[:width], pair[width:]
		pair.add(node.pairExprs()...)
		left.add(places(node.LeftKeys)...)
		right.add(places(node.RightKeys)...)
		narrowFilter(&node.Left, left)
		narrowFilter(&node.Right, right)
		p.prune(node.Left, left)
		p.prune(node.Right, right)
		pair.renumber(node.pairExprs()...)
		left.renumber(places(node.LeftKeys)...)
		right.renumber(places(node.RightKeys)...)
	case *Port:
		used.addAll()
		for _, owned := range node.Children() {
			p.prune((*owned).(*Map).Input, nil)
		}
	case *CoGroup:
		if node.Reducer != nil {
			used.addAll()
		} else {
			for _, emit := range node.Emits {
				emit.Exprs = keep(used, emit.Exprs)
			}
			node.Outputs[0].Columns = keep(used, node.Outputs[0].Columns)
			p.changed = node.dropUnusedReads() || p.changed
		}
		for rank, input := range node.Inputs {
			p.pruneInput(input.Node, node.inputExprs(rank))
		}
	}
}

// narrowFilter lets the columns that only a filter reads be dropped, before a node that holds all of its input's.
func narrowFilter(input *Node, used usage) {
	if filter, ok := (*input).(*Filter); ok {
		filter.Condition.Columns(func(index int) {
			if !used[index] {
				*input = &Project{Input: filter, Computed: passing(filter.Columns())}
			}
		})
	}
}

// pruneInput makes a node yield what some expressions over it need.
func (p *pruner) pruneInput(node Node, exprs []**expr.Expr) { p.pruneInputWith(node, 0, exprs) }

// pruneInputWith is pruneInput for expressions that may also read some extra columns after the node's.
func (p *pruner) pruneInputWith(node Node, extra int, exprs []**expr.Expr) {
	width := len(node.Columns())
	used := make(usage, width+extra)
	used[width:].addAll()
	used.add(exprs...)
	p.prune(node, used[:width])
	used.renumber(exprs...)
}

func (c *Computed) keep(used usage) { c.Exprs, c.Fields = keep(used, c.Exprs), keep(used, c.Fields) }

func (n *CoGroup) dropUnusedReads() (dropped bool) {
	used := make(usage, len(n.Reads))
	for _, emit := range n.Emits {
		used.add(emit.exprs()...)
	}
	for _, index := range n.Census {
		used[index] = true
	}
	for i, read := range slices.Backward(n.Reads) {
		if used[i] && read.Aggregate != nil {
			used.add(places(read.Aggregate.Args)...)
		} else if used[i] && read.Check != NoCheck {
			used[read.Check] = true
		}
	}
	moved := used.places()
	n.Reads = keep(used, n.Reads)
	for i, read := range n.Reads {
		if read.Check != NoCheck {
			n.Reads[i].Check = moved[read.Check]
		}
	}
	for i, index := range n.Census {
		n.Census[i] = moved[index]
	}
	used.renumber(n.readers()...)
	return slices.Contains(used, false)
}
