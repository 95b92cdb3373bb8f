// Package window computes window functions from a sorted stream, in time linear in the rows.
//
// Whole partitions are put in a store, which spills if they are large, and read in a few passes: one
// finds each row's frame, one scans for each aggregate, and the last gathers the results. If no frame
// needs rows far from its own, a large partition is instead computed in parts that overlap, side by side.
//
// A frame's edges never move back. So the rows can be cut into blocks such that every frame is the end
// of one block and the start of the next. A backward scan of each block then gives the aggregate over
// the first part, and a forward scan over the second. No value is ever taken out of an aggregate, so
// that works for min and max, and sums of doubles lose no precision to rows outside the frame.
package window

import (
	"context"
	"slices"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/reduce"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// The first columns of a stored row say where it lies. Its values follow.
const (
	partitionStart = iota
	peerStart
	denseRank
	firstValue
)

// Sink takes the sorted stream of a window's input, and writes its rows.
type Sink struct {
	Program *reduce.Program
	Space   *hold.Space
	Output  table.Sink

	plan   *planner.Window
	values []*expr.Expr // the input's columns, and then what is computed from them before the sort
	reach  reach
	relay  flow.Relay[*partitions]
}

// New lays out a window. Program, Space and Output are still to be set.
func New(plan *planner.Window) *Sink {
	s := &Sink{plan: plan, values: planner.Refs(plan.Input), reach: reachOf(plan)}
	for _, order := range plan.Order {
		s.column(order.Expr)
	}
	for _, call := range plan.Calls {
		for _, arg := range call.Args {
			s.column(arg)
		}
		if call.Frame != nil && call.Frame.Only != nil {
			s.column(call.Frame.Only)
		}
		for i := 0; call.Frame != nil && i < 2; i++ {
			if edge := []planner.Edge{call.Frame.Start, call.Frame.End}[i]; edge.Bound != nil {
				s.column(edge.Order)
				s.column(edge.Bound)
			}
		}
	}
	return s
}

// Stream returns the co-group whose sorted stream the sink takes.
func (s *Sink) Stream() *planner.CoGroup {
	return planner.StreamOf(planner.Stream{Name: "rows", Keys: s.plan.Partition, Order: s.plan.Order, Values: s.values})
}

// column returns the stored column of a value, and adds one if there is none.
func (s *Sink) column(value *expr.Expr) int {
	if i := slices.IndexFunc(s.values, value.Equal); i >= 0 {
		return firstValue + i
	}
	s.values = append(s.values, value)
	return firstValue + len(s.values) - 1
}

// partitions is stored rows, of which the last partition may be incomplete.
type partitions struct {
	rows   *hold.Store
	done   int // the rows at the start that are there only for the frames of others
	states states
	key    string          // of the last partition, if it is open
	order  []vector.Vector // of the last row
	place  [firstValue]int64
}

// NewWriter returns one worker's writer.
func (s *Sink) NewWriter() flow.Writer[*shuffle.Sorted] {
	w := &writer{Sink: s, Numbering: table.NewNumbering(s.Output), chunker: reduce.NewChunker(s.Program), exprs: expr.NewList(s.plan.Exprs)}
	for _, order := range s.plan.Order {
		w.orderColumns = append(w.orderColumns, s.column(order.Expr))
	}
	return w
}

type writer struct {
	*Sink
	*table.Numbering
	chunker      *reduce.Chunker
	orderColumns []int
	exprs        expr.List
	differs      []bool
	places       [firstValue]vector.Vector
}

func (w *writer) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	p := &partitions{rows: w.Space.NewStore(), order: make([]vector.Vector, len(w.orderColumns))}
	if sorted.CutBefore {
		if p, err = w.relay.Take(ctx, w.Piece); err != nil {
			return err
		}
	}
	for from := 0; from < sorted.Len(); from += tuple.BatchRows {
		chunk := w.chunker.Unpack(&sorted.Rows, from, min(from+tuple.BatchRows, sorted.Len()))
		p.key = w.chunker.Link(p.key, true)
		if err := w.store(ctx, p, chunk); err != nil {
			return err
		}
	}
	c := &computation{writer: w, rows: p.rows, from: p.done, to: p.rows.Len(), states: p.states}
	if sorted.CutAfter {
		split, err := c.carryOver(ctx, p)
		if err != nil {
			return err
		}
		if w.relay.Pass(w.Piece+1, p); !split {
			return nil
		}
	}
	return c.run(ctx)
}

func (w *writer) store(ctx context.Context, p *partitions, chunk *tuple.Chunk) error {
	groups := w.chunker.Groups(0)
	batch := tuple.Batch{Len: len(groups)}
	for i := range w.places {
		w.places[i].Reset(vector.Int, batch.Len)
		batch.Columns = append(batch.Columns, &w.places[i])
	}
	batch.Columns = append(batch.Columns, chunk.Columns[0]...)
	starts, peers, ranks := w.places[partitionStart].Ints, w.places[peerStart].Ints, w.places[denseRank].Ints
	start, peer, rank, row := p.place[partitionStart], p.place[peerStart], p.place[denseRank], int64(p.rows.Len())
	for i, differs := range w.markNewPeers(p, &batch) {
		if i == 0 && !chunk.Continues || i > 0 && groups[i] != groups[i-1] {
			start, peer, rank = row, row, 1
		} else if differs {
			peer, rank = row, rank+1
		}
		starts[i], peers[i], ranks[i], row = start, peer, rank, row+1
	}
	p.place = [...]int64{partitionStart: start, peerStart: peer, denseRank: rank}
	for i, column := range w.orderColumns {
		p.order[i].Save(batch.Columns[column], batch.Len-1)
	}
	return p.rows.Append(ctx, &batch, 0, batch.Len)
}

// markNewPeers reports for each row whether its order differs from that of the row before.
func (w *writer) markNewPeers(p *partitions, batch *tuple.Batch) []bool {
	w.differs = vector.Resized(w.differs, batch.Len)
	differs := w.differs
	clear(differs)
	for i, column := range w.orderColumns {
		values := batch.Columns[column]
		differs[0] = differs[0] || p.order[i].Len() == 0 || values.Compare(0, &p.order[i], 0) != 0
		plain := values.Class() == vector.Int && !values.HasNulls()
		for row := 1; row < len(differs); row++ {
			differs[row] = differs[row] || plain && values.Ints[row] != values.Ints[row-1] || !plain && values.Compare(row, values, row-1) != 0
		}
	}
	return differs
}
