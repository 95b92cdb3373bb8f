package window

import (
	"cmp"
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// The columns of a row's frame: its rows are from start to end, and its second part starts at the cut.
const (
	frameStart = iota
	frameCut
	frameEnd
)

// frames is the frame of every row.
type frames struct {
	edges  *rowstore.Store
	blocks *rowstore.Store // by row: 1 where a block starts
}

// edgeFinder finds one edge of the frames of rising rows.
type edgeFinder struct {
	physical.Edge
	byPeers, isEnd bool
	order          types.Order
	column, bound  int // of Order and Bound
	ahead          *rowstore.Cursor
	at             int
}

func (c *computation) newEdgeFinder(edge physical.Edge, byPeers, isEnd bool) *edgeFinder {
	e := &edgeFinder{Edge: edge, byPeers: byPeers, isEnd: isEnd, ahead: c.rows.NewCursor(&c.err)}
	if edge.Bound != nil {
		e.order = c.plan.Order[0].Order
		e.column = stored(edge.Order)
		e.bound = stored(edge.Bound)
	}
	return e
}

// find returns the edge for a row, which is row i of rows, in the partition from first to end.
func (e *edgeFinder) find(rows *vector.Batch, i, row, first, end int) int {
	switch {
	case e.Unbounded && e.isEnd:
		return end
	case e.Unbounded:
		return first
	case !e.byPeers && e.isEnd:
		return int(min(max(int64(row)+1+e.Offset, int64(first)), int64(end)))
	case !e.byPeers:
		return int(min(max(int64(row)+e.Offset, int64(first)), int64(end)))
	case e.Bound == nil && e.Offset == 0 && !e.isEnd:
		return int(rows.Columns[peerStart].Ints[i])
	case e.Bound == nil && e.Offset == 0 && i+1 < rows.Len && rows.Columns[peerStart].Ints[i+1] > int64(row):
		e.at = row + 1
		return e.at
	}
	for e.at = max(e.at, first); e.at < end && e.isBeforeEdge(rows, i); {
		e.at++
	}
	return e.at
}

func (e *edgeFinder) isBeforeEdge(rows *vector.Batch, i int) bool {
	at := e.ahead.Seek(e.at)
	if e.Bound == nil {
		return e.ahead.Rows.Columns[denseRank].Ints[at] < rows.Columns[denseRank].Ints[i]+e.Offset+simd.Bit(e.isEnd)
	}
	values, bounds := e.ahead.Rows.Columns[e.column], rows.Columns[e.bound]
	order := values.Compare(at, bounds, i)
	if nulls := values.IsNull(at) || bounds.IsNull(i); nulls && e.order.NullsLast || !nulls && e.order.Descending {
		order = -order
	}
	return order < 0 || order == 0 && e.isEnd
}

func (c *computation) findFrames(ctx context.Context, frame *physical.Frame) (frames, error) {
	f := frames{c.newStore(), c.newStore()}
	starts, ends := c.newEdgeFinder(frame.Start, frame.Unit != dsl.Rows, false), c.newEdgeFinder(frame.End, frame.Unit != dsl.Rows, true)
	ahead := c.rows.NewCursor(&c.err)
	blocks := blockMarker{store: f.blocks, marks: vector.Of[int64]()}
	out := vector.Batch{Columns: []*vector.Vector{new(vector.Vector), new(vector.Vector), new(vector.Vector)}}
	var first, end, cut int
	only := -1
	if frame.Only != nil {
		only = stored(frame.Only)
	}
	err := c.rows.Each(ctx, func(rows *vector.Batch, base int) error {
		for _, column := range out.Columns {
			column.Reset(vector.Int, rows.Len)
		}
		for i := range rows.Len {
			if base+i == end {
				first, end = end, c.endOfPartition(ahead, end)
				cut = blocks.startAt(ctx, first)
			}
			if only >= 0 && rows.Columns[only].Ints[i] == 0 {
				out.Columns[frameStart].Ints[i] = 0
				out.Columns[frameCut].Ints[i] = 0
				out.Columns[frameEnd].Ints[i] = 0
				continue
			}
			from := starts.find(rows, i, base+i, first, end)
			to := max(from, ends.find(rows, i, base+i, first, end))
			if from > cut {
				cut = blocks.startAt(ctx, to)
			}
			out.Columns[frameStart].Ints[i] = int64(from)
			out.Columns[frameCut].Ints[i] = int64(cut)
			out.Columns[frameEnd].Ints[i] = int64(to)
		}
		return f.edges.Append(ctx, &out, 0, rows.Len)
	})
	blocks.startAt(ctx, c.rows.Len()+1) // a backward scan reads the mark after its row
	blocks.flush(ctx)
	return f, cmp.Or(err, blocks.err)
}

// endOfPartition returns where the partition ends that has its first stored row at first.
func (c *computation) endOfPartition(ahead *rowstore.Cursor, first int) int {
	for end := first + 1; end < c.rows.Len(); end = ahead.End {
		at := ahead.Seek(end)
		for i, start := range ahead.Rows.Columns[partitionStart].Ints[at:] {
			if start > int64(first) {
				return end + i
			}
		}
	}
	return c.rows.Len()
}

// blockMarker stores, for each row, whether a block starts at it.
type blockMarker struct {
	store       *rowstore.Store
	marks       *vector.Vector
	rows, start int
	err         error
}

func (b *blockMarker) startAt(ctx context.Context, row int) int {
	for ; b.rows < row; b.rows++ {
		b.marks.Ints = append(b.marks.Ints, simd.Bit(b.rows == b.start))
		if len(b.marks.Ints) == vector.BatchRows {
			b.flush(ctx)
		}
	}
	b.start = row
	return row
}

func (b *blockMarker) flush(ctx context.Context) {
	if b.err == nil {
		b.err = appendColumn(ctx, b.store, b.marks)
	}
	b.marks.Resize(0)
}
