package pql

import (
	"cmp"

	"github.com/pql/pql/dsl"
)

// Window is what follows OVER. The zero Window is all the rows, in no order.
type Window struct {
	syntax dsl.Window
	err    error
}

// PartitionBy starts a window. See [Expr].
func PartitionBy(keys ...any) (w Window) {
	w.syntax.Partition = clauses(keys, &w.err)
	return w
}

// OrderBy adds to the order of each partition.
func (w Window) OrderBy(items ...Order) Window {
	w.syntax.Order = appended(w.syntax.Order, sortItems(items, &w.err)...)
	return w
}

// Rows sets a frame by numbers of rows.
func (w Window) Rows(start, end Edge) Window { return w.framed(dsl.Rows, start, end) }

// Range sets a frame by distances in the value that orders the rows.
func (w Window) Range(start, end Edge) Window { return w.framed(dsl.Range, start, end) }

func (w Window) framed(unit dsl.FrameUnit, start, end Edge) Window {
	w.syntax.Frame = &dsl.Frame{Unit: unit, Start: start.syntax, End: end.syntax}
	w.err = cmp.Or(w.err, start.err, end.err)
	return w
}

// Edge is one end of a frame.
type Edge struct {
	syntax dsl.Edge
	err    error
}

// CurrentRow is the edge at the row itself, or in a range, at its peers.
func CurrentRow() Edge { return Edge{} }

// Preceding is the edge so far before the row. The offset is as for [Lit], and nil is UNBOUNDED.
func Preceding(offset any) Edge { return edgeAt(-1, offset) }

// Following is [Preceding] after the row.
func Following(offset any) Edge { return edgeAt(1, offset) }

func edgeAt(side int, offset any) (e Edge) {
	e.syntax.Side = side
	if offset != nil {
		e.syntax.Offset, e.err = Lit(offset).syntax()
	}
	return e
}

// Over computes an aggregate or a window function, such as Call("rank"), over a window.
func (e Expr) Over(w Window) Expr {
	e.err = cmp.Or(e.err, w.err)
	return e.changed(func(call *dsl.Expr) { call.Over = &w.syntax })
}
