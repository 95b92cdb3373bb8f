// Package window computes window functions from a sorted stream, in time linear in the rows.
//
// Whole partitions are put in a store, which spills if they are large, and read in a few passes: one
// finds each row's frame, one scans for each aggregate, and the last gathers the results. If no frame
// needs rows far from its own, a large partition is instead computed in parts that overlap, side by side.
//
// A sliding aggregate uses the two-stacks algorithm for a queue. A frame's edges never move back, so the rows can be cut into
// blocks such that every frame is the end of one block and the start of the next. A backward scan of each block is the front
// stack, and a forward scan the back stack. For max over three rows:
//
//	values     5 1 2 | 3 9 4
//	backward   5 2 2 | 9 9 4
//	forward    5 5 5 | 3 9 9
//
// The frame 1 2 3 is the greater of backward at its first row and forward at its last: max(2, 3). No value is ever taken out
// of an aggregate, so that works for min and max, and sums of doubles lose no precision to rows outside the frame.
package window

import (
	"context"
	"slices"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// The first columns of a stored row say where it lies. Its values follow.
const (
	partitionStart = iota
	peerStart
	denseRank
	firstValue
)

// sink takes the sorted stream of a window's input, and writes its rows.
type sink struct {
	plan    *physical.Window
	program *reduce.Program
	space   *rowstore.Space
	output  table.Sink
	overlap overlap
	relay   flow.Relay[*partitions]
}

// New returns the sink for a window's sorted stream.
func New(plan *physical.Window, program *reduce.Program, space *rowstore.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
	return &sink{plan: plan, program: program, space: space, output: output, overlap: overlapOf(plan)}
}

// stored returns where a column of the plan is in a stored row.
func stored(column *expr.Expr) int { return firstValue + column.Index }

// partitions is stored rows, of which the last partition may be incomplete.
type partitions struct {
	rows     *rowstore.Store
	done     int // the rows at the start that are there only for the frames of others
	states   states
	key      string          // of the last partition, if it is open
	order    []vector.Vector // of the last row
	place    [firstValue]int64
	position uint64 // of the next row
}

// NewWriter returns one worker's writer.
func (s *sink) NewWriter() flow.Writer[*shuffle.Sorted] {
	w := &writer{sink: s, Numbering: table.NewNumbering(s.output), chunker: reduce.NewChunker(s.program), late: expr.NewList(s.plan.Late)}
	for _, order := range s.plan.Order {
		w.orderColumns = append(w.orderColumns, stored(order.Expr))
	}
	return w
}

type writer struct {
	*sink
	*table.Numbering
	chunker      *reduce.Chunker
	orderColumns []int
	late         expr.List
	differs      []bool
	places       [firstValue]vector.Vector
}

func (w *writer) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	p := &partitions{rows: w.space.NewStore(), order: make([]vector.Vector, len(w.orderColumns))}
	if sorted.CutBefore {
		if p, err = w.relay.Take(ctx, w.Morsel); err != nil {
			return err
		}
	}
	for from := 0; from < sorted.Len(); from += vector.BatchRows {
		chunk := w.chunker.Unpack(&sorted.Rows, from, min(from+vector.BatchRows, sorted.Len()))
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
		w.relay.Pass(w.Morsel+1, p)
		if !split {
			return nil
		}
	}
	return c.run(ctx)
}

func (w *writer) store(ctx context.Context, p *partitions, chunk *vector.Chunk) error {
	groups := w.chunker.Groups(0)
	batch := vector.Batch{Len: len(groups)}
	for i := range w.places {
		w.places[i].Reset(vector.Int, batch.Len)
		batch.Columns = append(batch.Columns, &w.places[i])
	}
	if err := w.late.EvalBatch(&vector.Batch{Columns: chunk.Columns[0], Len: batch.Len, Position: p.position}); err != nil {
		return err
	}
	batch.Columns = slices.Concat(batch.Columns, chunk.Columns[0], w.late.Values)
	p.position += uint64(batch.Len)
	starts := w.places[partitionStart].Ints
	peers := w.places[peerStart].Ints
	ranks := w.places[denseRank].Ints
	start := p.place[partitionStart]
	peer := p.place[peerStart]
	rank := p.place[denseRank]
	row := int64(p.rows.Len())
	for i, differs := range w.markNewPeers(p, &batch) {
		if i == 0 && !chunk.Continues || i > 0 && groups[i] != groups[i-1] {
			start, peer, rank = row, row, 1
		} else if differs {
			peer, rank = row, rank+1
		}
		starts[i] = start
		peers[i] = peer
		ranks[i] = rank
		row++
	}
	p.place = [...]int64{partitionStart: start, peerStart: peer, denseRank: rank}
	for i, column := range w.orderColumns {
		p.order[i].Save(batch.Columns[column], batch.Len-1)
	}
	return p.rows.Append(ctx, &batch, 0, batch.Len)
}

// markNewPeers reports for each row whether its order differs from that of the row before.
func (w *writer) markNewPeers(p *partitions, batch *vector.Batch) []bool {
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
