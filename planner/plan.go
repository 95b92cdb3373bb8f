// Package planner resolves the names and types of a query into a logical plan, and rewrites that
// plan to do less work. It knows nothing of how a plan runs or how a table is read.
package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Plan is a whole query.
type Plan struct {
	Root Node
	// Outputs has one entry, unless Root is a co-group with several.
	Outputs []Output
	// Named holds the outputs that mappers and reducers write to by name.
	Named []Output
	// Scalars run first, in this order.
	Scalars []*Scalar
	// GroupColumns are the output's keys, if it is the stream of a co-group.
	GroupColumns []int
	// HasMapper is set if Go code sees rows while they are still being read.
	HasMapper bool
	// Rewrites names the rewrites that changed the plan.
	Rewrites []string
}

// AllOutputs returns the outputs, and then the named ones.
func (p *Plan) AllOutputs() []Output { return slices.Concat(p.Outputs, p.Named) }

// Output is where some of a query's rows go.
type Output struct {
	Columns []table.Column
	Target  *table.Spec // nil for the query's result
}

// Node yields rows. Its expressions read the columns of its input, unless they say otherwise.
type Node interface {
	Columns() []table.Column
	// Children returns the places of the node's inputs, so that a rewrite can replace them.
	Children() []*Node
	// exprs returns the places of all the node's expressions.
	exprs() []**expr.Expr
	explain() *Tree
}

// Scan reads some columns of a table.
type Scan struct {
	Table    table.Table
	Fields   []table.Column
	SortedBy []int // among Fields
	// Star, Bounds and Screen are as in table.Request.
	Star   bool
	Bounds [][]table.Bound
	Screen *expr.Expr
}

// Filter keeps the rows for which a condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
	// Wanted, unless it is nil, marks the columns that are read after it. The values of the others are arbitrary.
	Wanted []bool
}

// Project computes a row from each row.
type Project struct {
	Input Node
	Computed
}

// Combine folds rows with equal keys into fewer rows, as far as is cheap. It yields the keys and then
// the partials of each aggregate.
type Combine struct {
	Input      Node
	Keys       []*expr.Expr
	Aggregates []*expr.Aggregate
	// InOrder is set if the rows that it yields for a key must be in the order of those that they stand for.
	InOrder bool
	// Tag, if it is not nil, is the column that tells apart the variants of an Expand.
	Tag *expr.Expr
	// Lanes has the work on the rows of each tag, or on all rows if there is none.
	Lanes []*Lane
}

// Lane is a [Combine] without the keys and aggregates that are constant for one tag.
type Lane struct {
	// Inputs are so many keys, and then the arguments of each aggregate.
	Inputs     []*expr.Expr
	Keys       int
	Aggregates []*expr.Aggregate
	// Outputs are the columns of the Combine, over the lane's keys and partials.
	Outputs []*expr.Expr
	// OnlyMiddle is set if the last key is a value of which only the median is needed, and the one aggregate counts it.
	OnlyMiddle bool
}

// CoGroup merges its inputs into one sorted stream, cuts that into groups, and emits rows.
type CoGroup struct {
	Keys, Common []SortField
	Inputs       []*Input // in SCHEMA order
	// Reads are the columns that the expressions of Emits read. Each may read only those before it.
	Reads   []Read
	Emits   []*Emit
	Outputs []Output
	// Reducer, if it is not nil, takes the place of Emits. It sees every read: each input's values in turn.
	Reducer *Code
	// Partial is set if the reducer is a combiner, which is given the rows of one piece at a time.
	Partial bool
	// NullsJoin makes NULL a key like any other, and Unordered lets doubles be summed in any order.
	NullsJoin, Unordered bool
	// IgnoresRepeats is set if, to prev and to aggregates of aggregates, rows that are equal in their
	// order are as good as one. The first field of that order is a tag.
	IgnoresRepeats bool
	// MedianTags are those of whose values nothing is needed but the median.
	MedianTags []int
	// Top, if it is not zero, is how many of the first rows are needed.
	Top int
	// StreamKeys are the columns that hold the keys, if the output is the stream itself.
	StreamKeys []int
	// Census, if it is not nil, is for each input the read of its number of rows.
	Census []int
}

// SortField is a key or a common field.
type SortField struct {
	Name string
	Type tuple.Type // in which it is compared
	tuple.Order
	// RefusesNull is set if a NULL fails the query.
	RefusesNull bool
	// Hidden is set on a key that only orders the one after it.
	Hidden bool
	Span   diag.Span
}

// Input is one input of a co-group.
type Input struct {
	Name         string
	Node         Node
	Keys, Common []*expr.Expr
	Order        []SortExpr
	// Presorted is set if the rows already come in the order of the keys, common fields and Order.
	Presorted bool
	// Values are the names and types of what a reducer sees of the input.
	Values tuple.Schema
}

// SortExpr is a value to sort by.
type SortExpr struct {
	Expr *expr.Expr
	tuple.Order
}

// Read is something that an emit sees: a key, an input's latest value, or an aggregate.
type Read struct {
	Key   int // if Value and Aggregate are nil
	Input int // that has the value or feeds the aggregate

	Value *expr.Expr // over the input's columns
	// Check, for a lookup, is the read that is true if the input's rows disagree on the value. Else it is NoCheck.
	Check int
	Span  diag.Span // of the lookup

	Aggregate *expr.Aggregate // over the reads before it, at the rows of the input
	Level     Level
}

// NoCheck is the Check of a read that is no lookup.
const NoCheck = -1

// IsKey reports whether r reads a key.
func (r *Read) IsKey() bool { return r.Value == nil && r.Aggregate == nil }

// Level is the width of a group: the number of leading keys that a rollup keeps, or OwnGroup.
type Level int

// OwnGroup is the level of the co-group's own groups.
const OwnGroup Level = -1

// AtEnd is the Input of an emit that fires when a group ends.
const AtEnd = -1

// Emit computes a row for an output at each row of an input, or at the end of each group.
type Emit struct {
	Input  int
	Level  Level
	Exprs  []*expr.Expr
	Having *expr.Expr // or nil
	Output int
}

// Columns returns the fields that are read.
func (n *Scan) Columns() []table.Column { return n.Fields }

// Columns returns those of the input.
func (n *Filter) Columns() []table.Column { return n.Input.Columns() }

// Columns returns those of the first output.
func (n *CoGroup) Columns() []table.Column { return n.Outputs[0].Columns }

// Columns returns the keys and the partials.
func (n *Combine) Columns() []table.Column {
	columns := columnsOf(n.Keys)
	for _, aggregate := range n.Aggregates {
		for _, t := range aggregate.Partials() {
			columns = append(columns, table.Column{Name: aggregate.String(), Type: t})
		}
	}
	return columns
}

// Children returns none.
func (*Scan) Children() []*Node { return nil }

// Children returns the input.
func (n *Filter) Children() []*Node { return []*Node{&n.Input} }

// Children returns the input.
func (n *Project) Children() []*Node { return []*Node{&n.Input} }

// Children returns the input.
func (n *Combine) Children() []*Node { return []*Node{&n.Input} }

// Children returns the node of each input.
func (n *CoGroup) Children() []*Node {
	children := make([]*Node, len(n.Inputs))
	for i, input := range n.Inputs {
		children[i] = &input.Node
	}
	return children
}

func places[T any](lists ...[]T) []*T {
	var all []*T
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func (*Scan) exprs() []**expr.Expr      { return nil }
func (n *Filter) exprs() []**expr.Expr  { return []**expr.Expr{&n.Condition} }
func (n *Project) exprs() []**expr.Expr { return places(n.Exprs) }

func (n *Combine) exprs() []**expr.Expr {
	all := places(n.Keys)
	for _, aggregate := range n.Aggregates {
		all = append(all, places(aggregate.Args)...)
	}
	return all
}

func (n *CoGroup) exprs() []**expr.Expr {
	all := n.readers()
	for rank := range n.Inputs {
		all = append(all, n.inputExprs(rank)...)
	}
	return all
}

// inputExprs returns the places of the expressions over one input's columns.
func (n *CoGroup) inputExprs(rank int) []**expr.Expr {
	input := n.Inputs[rank]
	all := places(input.Keys, input.Common)
	for i := range input.Order {
		all = append(all, &input.Order[i].Expr)
	}
	for i := range n.Reads {
		if read := &n.Reads[i]; read.Value != nil && read.Input == rank {
			all = append(all, &read.Value)
		}
	}
	return all
}

// readers returns the places of the expressions over the reads.
func (n *CoGroup) readers() []**expr.Expr {
	var all []**expr.Expr
	for _, read := range n.Reads {
		if read.Aggregate != nil {
			all = append(all, places(read.Aggregate.Args)...)
		}
	}
	for _, emit := range n.Emits {
		all = append(all, emit.exprs()...)
	}
	return all
}

func (e *Emit) exprs() []**expr.Expr {
	if e.Having == nil {
		return places(e.Exprs)
	}
	return append(places(e.Exprs), &e.Having)
}

// Walk calls visit with the place of each node, parents first.
func Walk(place *Node, visit func(*Node)) {
	visit(place)
	for _, child := range (*place).Children() {
		Walk(child, visit)
	}
}

// columnRef returns a reference to one of columns.
func columnRef(columns []table.Column, i int) *expr.Expr {
	return expr.Column(i, columns[i].Name, columns[i].Type)
}
