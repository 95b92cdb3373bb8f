package logical

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// Window adds columns that are computed over the sorted rows of each partition.
type Window struct {
	Input Node
	WindowSpec
}

// WindowSpec is a window without its input.
type WindowSpec struct {
	Partition []*expr.Expr
	Order     []SortKey
	Calls     []WindowCall
}

// WindowCall is one column that a window computes.
type WindowCall struct {
	Column Column
	Kind   WindowKind
	// Args are the value to pick, or the arguments of Aggregate, whose own are not read.
	Args      []*expr.Expr
	Aggregate *aggregate.Aggregate
	Frame     Frame
	// Nth counts from 1, and SkipsNulls leaves the rows without a value out of that.
	Nth        int64
	SkipsNulls bool
}

// WindowKind is what a [WindowCall] computes.
type WindowKind uint8

// The kinds. Those from NthFromStart on have a frame.
const (
	RowNumber WindowKind = iota
	Rank
	DenseRank
	NthFromStart
	NthFromEnd
	Aggregated
)

// HasFrame reports whether the call reads its frame.
func (c *WindowCall) HasFrame() bool { return c.Kind >= NthFromStart }

// Frame is the rows around the current one that a call sees.
type Frame struct {
	Unit       dsl.FrameUnit
	Start, End Edge
	// Only, if it is not nil, is true on the rows whose frames matter.
	Only *expr.Expr
}

// Edge is one end of a frame.
type Edge struct {
	Unbounded bool
	Offset    int64 // rows or groups after the current one
	// For RANGE with an offset, the edge is where Order reaches the current row's Bound. Else it is among its peers.
	Order, Bound *expr.Expr
}

// WholePartition is the frame of all rows.
var WholePartition = Frame{Unit: dsl.Rows, Start: Edge{Unbounded: true}, End: Edge{Unbounded: true}}

// IsWhole reports whether the frame is all of its partition.
func (f *Frame) IsWhole() bool { return f.Start.Unbounded && f.End.Unbounded }

// Exprs returns the places of the frame's expressions.
func (f *Frame) Exprs() []**expr.Expr {
	all := []**expr.Expr{&f.Only, &f.Start.Order, &f.Start.Bound, &f.End.Order, &f.End.Bound}
	return slices.DeleteFunc(all, func(e **expr.Expr) bool { return *e == nil })
}

// Equal reports whether two frames are the same rows.
func (f *Frame) Equal(other *Frame) bool {
	same := func(a, b *expr.Expr) bool { return a == b || a != nil && b != nil && a.Equal(b) }
	sameEdge := func(a, b Edge) bool {
		return a.Unbounded == b.Unbounded && a.Offset == b.Offset && same(a.Bound, b.Bound)
	}
	return f.Unit == other.Unit && sameEdge(f.Start, other.Start) && sameEdge(f.End, other.End) && same(f.Only, other.Only)
}

// Numbered returns input with each row's number in its partition.
func (p *Plan) Numbered(input Node, partition []*expr.Expr, order []SortKey) (Node, Column) {
	number := p.NewColumn("row_number()", types.Long)
	return &Window{input, WindowSpec{slices.Clone(partition), slices.Clone(order), []WindowCall{{Column: number}}}}, number
}

// SortsAs reports whether w has the given partition and order.
func (w *WindowSpec) SortsAs(partition []*expr.Expr, order []SortKey) bool {
	return slices.EqualFunc(w.Partition, partition, (*expr.Expr).Equal) && slices.EqualFunc(w.Order, order, SortKey.Equal)
}

// Exprs returns the places of all the expressions.
func (w *WindowSpec) Exprs() []**expr.Expr {
	all := append(places(w.Partition), exprsOfKeys(w.Order)...)
	for i := range w.Calls {
		all = append(append(all, places(w.Calls[i].Args)...), w.Calls[i].Frame.Exprs()...)
	}
	return all
}

// Defines returns the places of the calls' columns.
func (w *WindowSpec) Defines() []*Column {
	return placesIn(w.Calls, func(call *WindowCall) *Column { return &call.Column })
}

// Clone returns a copy that has places of its own.
func (w *WindowSpec) Clone() WindowSpec {
	return WindowSpec{slices.Clone(w.Partition), slices.Clone(w.Order), Each(w.Calls, func(call WindowCall) WindowCall {
		call.Args = slices.Clone(call.Args)
		return call
	})}
}

func (n *Window) Columns() []Column { return slices.Concat(n.Input.Columns(), At(n.Defines())) }
func (n *Window) Inputs() []*Node   { return []*Node{&n.Input} }
func (n *Window) clone() Node       { return &Window{n.Input, n.Clone()} }

// Equal reports whether two calls compute the same, over one sort.
func (c *WindowCall) Equal(other WindowCall) bool {
	return c.Kind == other.Kind && c.Nth == other.Nth && c.SkipsNulls == other.SkipsNulls && c.Frame.Equal(&other.Frame) &&
		slices.EqualFunc(c.Args, other.Args, (*expr.Expr).Equal) && (c.Aggregate == nil || c.Aggregate.Equal(other.Aggregate))
}

// FirstOfEach returns the first row of each partition of input.
func (p *Plan) FirstOfEach(input Node, partition []*expr.Expr, order []SortKey) Node {
	numbered, number := p.Numbered(input, partition, order)
	return Filtered(numbered, expr.Equality.Of(number, expr.Long(1)))
}
