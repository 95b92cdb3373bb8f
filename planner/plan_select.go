package planner

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// Scalar is a subquery whose one value is needed before the rest of the plan runs.
type Scalar struct {
	Node Node
	Cell *expr.Cell
	// Text is the subquery, for the error if it has several rows.
	Text string
}

// OneRow yields a single row with no columns.
type OneRow struct{}

// Union yields the rows of each input in turn. They have the same types.
type Union struct{ Inputs []Node }

// Limit passes Count rows, or all if that is negative, after the first Skip.
type Limit struct {
	Input       Node
	Skip, Count int64
}

// Expand yields one row for each variant from each row.
type Expand struct {
	Input    Node
	Variants [][]*expr.Expr
}

// Computed is the columns that a node computes, so that it handles only those that are used.
type Computed struct {
	Exprs  []*expr.Expr
	Fields []table.Column
}

// Columns returns one for each expression.
func (c *Computed) Columns() []table.Column { return c.Fields }

// Unnest yields a row for each element of a list. Its Exprs read the input's columns, and then the element.
type Unnest struct {
	Input Node
	List  *expr.Expr
	Computed
}

// Join pairs the rows of two inputs. Its Condition and Exprs read the left's columns and then the right's.
type Join struct {
	Kind        dsl.JoinKind
	Left, Right Node
	// A pair's keys are equal and not NULL, and its Condition, if there is one, is true.
	LeftKeys, RightKeys []*expr.Expr
	Condition           *expr.Expr
	Computed
	// SharesKeys is set if Left is a join on the same keys, so that one shuffle serves both.
	SharesKeys bool
}

// Window computes functions over the sorted rows of each partition. Its Exprs read the input's
// columns, and then one for each of Calls.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []SortExpr
	Calls     []*WindowCall
	Computed
	// Totals, if it is not nil, reads the input once more, and yields the partition and then the arguments of
	// each call. Every call is then an aggregate of a whole partition that can be merged.
	Totals Node
	// Top, if it is not zero, is the last rank of which rows are needed. The others need not be ranked.
	Top int
}

// WindowCall is one column that a window computes.
type WindowCall struct {
	Kind WindowKind
	Name string
	Type tuple.Type
	// Args are the value to pick, or the arguments of Aggregate.
	Args      []*expr.Expr
	Aggregate *expr.Aggregate
	Frame     *Frame // shared among the calls that have the same one
}

// WindowKind is what a [WindowCall] computes.
type WindowKind uint8

// A frame is cut in two where that lets each row be aggregated at most twice: see package window.
const (
	RowNumber WindowKind = iota
	Rank
	DenseRank
	FirstInFrame
	LastInFrame
	FrontOfFrame // the aggregate over the frame's first part
	BackOfFrame  // and over the rest, which is all of it if the frame starts with the partition
)

// Frame is the rows around the current one that a call sees.
type Frame struct {
	Range      bool // its edges are by the value that orders the rows, not by their number
	Start, End Edge
	// Only, if it is not nil, is true on the rows whose frames matter.
	Only *expr.Expr
}

// Edge is one end of a frame.
type Edge struct {
	Unbounded bool
	Rows      int64 // after the current one, for ROWS
	// For RANGE with an offset, the edge is where Order reaches the current row's Bound. Else it is among its peers.
	Order, Bound *expr.Expr
	hasMonths    bool
}

// Columns returns none.
func (*OneRow) Columns() []table.Column { return nil }

// Columns returns those of the first input.
func (n *Union) Columns() []table.Column { return n.Inputs[0].Columns() }

// Columns returns those of the input.
func (n *Limit) Columns() []table.Column { return n.Input.Columns() }

// Columns returns one for each expression of a variant.
func (n *Expand) Columns() []table.Column { return columnsOf(n.Variants[0]) }

func columnsOf(exprs []*expr.Expr) []table.Column {
	columns := make([]table.Column, len(exprs))
	for i, e := range exprs {
		columns[i].Field = tuple.Field{Name: e.String(), Type: e.Type}
	}
	return columns
}

// Children returns none.
func (*OneRow) Children() []*Node { return nil }

// Children returns the inputs.
func (n *Union) Children() []*Node { return places(n.Inputs) }

// Children returns the input.
func (n *Limit) Children() []*Node { return []*Node{&n.Input} }

// Children returns the input.
func (n *Expand) Children() []*Node { return []*Node{&n.Input} }

// Children returns the input.
func (n *Unnest) Children() []*Node { return []*Node{&n.Input} }

// Children returns the left and the right.
func (n *Join) Children() []*Node { return []*Node{&n.Left, &n.Right} }

// Children returns the input.
func (n *Window) Children() []*Node { return []*Node{&n.Input} }

func (*OneRow) exprs() []**expr.Expr   { return nil }
func (*Union) exprs() []**expr.Expr    { return nil }
func (*Limit) exprs() []**expr.Expr    { return nil }
func (n *Expand) exprs() []**expr.Expr { return places(n.Variants...) }
func (n *Unnest) exprs() []**expr.Expr { return append(places(n.Exprs), &n.List) }
func (n *Join) exprs() []**expr.Expr {
	return append(n.pairExprs(), places(n.LeftKeys, n.RightKeys)...)
}

// NeedsOnlyKeys reports whether all that counts of the right side is which keys it has.
func (n *Join) NeedsOnlyKeys() bool { return sifts(n) && n.Condition == nil }

// RightColumnsRead lists those that the condition and the output read.
func (n *Join) RightColumnsRead() (read []int) {
	width := len(n.Left.Columns())
	pair := make(usage, width+len(n.Right.Columns()))
	pair.add(n.pairExprs()...)
	for i, used := range pair[width:] {
		if used {
			read = append(read, i)
		}
	}
	return read
}

func (n *Join) pairExprs() []**expr.Expr {
	if n.Condition == nil {
		return places(n.Exprs)
	}
	return append(places(n.Exprs), &n.Condition)
}

func (n *Window) exprs() []**expr.Expr {
	all := places(n.Exprs, n.Partition)
	for i := range n.Order {
		all = append(all, &n.Order[i].Expr)
	}
	seen := map[*Frame]bool{nil: true}
	for _, call := range n.Calls {
		if all = append(all, places(call.Args)...); seen[call.Frame] {
			continue
		}
		seen[call.Frame] = true
		if call.Frame.Only != nil {
			all = append(all, &call.Frame.Only)
		}
		for _, edge := range []*Edge{&call.Frame.Start, &call.Frame.End} {
			if edge.Bound != nil {
				all = append(all, &edge.Order, &edge.Bound)
			}
		}
	}
	return all
}

// passing returns the given columns, as they are.
func passing(columns []table.Column) Computed {
	c := Computed{Fields: append([]table.Column(nil), columns...)}
	for i := range columns {
		c.Exprs = append(c.Exprs, columnRef(columns, i))
	}
	return c
}

// shifted returns e with its columns read from places that are further on.
func shifted(e *expr.Expr, by int) *expr.Expr {
	return e.Replace(func(column *expr.Expr) *expr.Expr { return expr.Column(column.Index+by, column.Name, column.Type) })
}
