// Package physical says how a query is computed: by which algorithms, in which order, and from which positions.
//
// The sort-merge co-group is the general way to sort, aggregate, join and compute windows. A hash table stands
// in where it is estimated to pay, and falls back on the co-group where it turns out not to fit.
package physical

import (
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// These parts of a logical plan are run as they are, but with each column at its position.
type (
	// Code is a mapper or reducer written in Go.
	Code = logical.Code
	// Mapper is one run of a mapper.
	Mapper = logical.Mapper
	// Stream is the order of a co-group's rows, and what it emits.
	Stream = logical.Stream
	// SortField is a key or a common field.
	SortField = logical.SortField
	// SortKey is a value to sort by.
	SortKey = logical.SortKey
	// Read is something that an emit sees.
	Read = logical.Read
	// Emit computes rows for an output.
	Emit = logical.Emit
	// Update sets variables.
	Update = logical.Update
	// Level is the width of a group.
	Level = logical.Level
	// WindowCall is one column that a window computes.
	WindowCall = logical.WindowCall
	// Frame is the rows that a window call sees.
	Frame = logical.Frame
	// Edge is one end of a frame.
	Edge = logical.Edge
)

// The constants of those parts.
const (
	OwnGroup     = logical.OwnGroup
	Part         = logical.Part
	AtEnd        = logical.AtEnd
	RowNumber    = logical.RowNumber
	Rank         = logical.Rank
	NthFromStart = logical.NthFromStart
	Aggregated   = logical.Aggregated
)

// Plan is a whole query.
type Plan struct {
	Root Node
	// Outputs has the root's own first, of which there are RootOutputs, and then those that Go code writes to by name.
	Outputs     []Output
	RootOutputs int
	// Scalars run first, in this order.
	Scalars []*Scalar
	Shared  []*Shared
	// GroupColumns are the positions of the output's keys, if it is the stream of a co-group.
	GroupColumns []int
	// Slice is the cell that holds a task's number on a cluster.
	Slice *expr.Cell
}

// Output is where some of a query's rows go.
type Output struct {
	Fields types.Schema
	Target *table.Spec // nil for the query's result
}

// Scalar is a subquery of one column and at most one row, whose value is put in a cell.
type Scalar struct {
	Root Node
	Cell *expr.Cell
}

// ManyRows returns the error for a second row.
func (s *Scalar) ManyRows() error { return logical.ManyRows(s.Cell.Expr().String()) }

// Shared is a subplan whose rows are held until each of its uses has read them.
type Shared struct {
	Name  string
	Root  Node
	Uses  int
	bytes int64 // that it reads
}

// Node is an operator. Its expressions read the columns of its inputs by position.
type Node interface {
	Head() *Header
	explain() *explain.Tree
}

// Header is what all nodes have.
type Header struct {
	Fields types.Schema
	Inputs []Node
	// estimate gives the rows. It may read statistics, so it is called only when they are wanted.
	estimate func() float64
}

// Head returns h.
func (h *Header) Head() *Header { return h }

// EstimatedRows returns 0 if there is no estimate. It may read statistics.
func (h *Header) EstimatedRows() float64 {
	if h.estimate == nil {
		return 0
	}
	return h.estimate()
}

// walk calls visit with each node of a tree, parents first.
func walk(node Node, visit func(Node)) {
	visit(node)
	for _, input := range node.Head().Inputs {
		walk(input, visit)
	}
}

// Walk calls visit with each node of the plan, once.
func (p *Plan) Walk(visit func(Node)) {
	for _, scalar := range p.Scalars {
		walk(scalar.Root, visit)
	}
	for _, shared := range p.Shared {
		walk(shared.Root, visit)
	}
	walk(p.Root, visit)
}

// HasMapper reports whether Go code sees rows before all of them have been read.
func (p *Plan) HasMapper() (has bool) {
	p.Walk(func(node Node) {
		switch node := node.(type) {
		case *Map:
			has = true
		case *CoGroup:
			has = has || node.IsCombiner
		}
	})
	return has
}
