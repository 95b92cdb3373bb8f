package window

import (
	"cmp"
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// computation is the work on some stored rows. It writes those from from to to, whose frames are all there.
type computation struct {
	*writer
	rows     *rowstore.Store
	from, to int
	// The rows may go on from those of another computation, and the next may go on from nextStart of these.
	states, next states
	nextStart    int

	frames  []framesOf
	stores  []*rowstore.Store
	sliders []aggregate.Slider
	err     error // of any cursor
}

type framesOf struct {
	frame *physical.Frame
	frames
}

// result computes one call's values at some rows, of which the first has the number start. The rows come in order.
type result func(out *vector.Vector, rows *vector.Batch, start int) error

func (c *computation) newStore() *rowstore.Store {
	c.stores = append(c.stores, c.space.NewStore())
	return c.stores[len(c.stores)-1]
}

func (c *computation) run(ctx context.Context) (err error) {
	defer func() {
		for _, store := range append(c.stores, c.rows) {
			store.Free()
		}
		for _, slider := range c.sliders {
			slider.Close()
		}
		err = cmp.Or(c.err, err)
	}()
	results := make([]result, len(c.plan.Calls))
	out := vector.NewBatch(c.plan.Fields)
	for i := range results {
		if results[i], err = c.prepare(ctx, &c.plan.Calls[i]); err != nil {
			return err
		}
	}
	var part vector.Batch
	return c.rows.Each(ctx, func(rows *vector.Batch, start int) error {
		from, to := max(c.from-start, 0), min(c.to-start, rows.Len)
		if from >= to {
			return nil
		}
		rows = part.View(rows, from, to)
		start += from
		out.Len = to - from
		for i, column := range c.plan.Keep {
			out.Columns[i] = rows.Columns[firstValue+column]
		}
		for i, compute := range results {
			if err := cmp.Or(compute(out.Columns[len(c.plan.Keep)+i], rows, start), c.err); err != nil {
				return err
			}
		}
		return c.Emit(ctx, out)
	})
}

func (c *computation) prepare(ctx context.Context, call *physical.WindowCall) (result, error) {
	switch {
	case !call.HasFrame():
		return rank(call), nil
	case call.Kind == physical.Aggregated && call.Frame.IsWhole():
		return c.total(ctx, call)
	}
	f, err := c.framesOf(ctx, &call.Frame)
	switch {
	case err != nil:
		return nil, err
	case call.Kind != physical.Aggregated:
		return c.nth(ctx, call, f)
	case call.Frame.Start.Unbounded && !call.Aggregate.Collects():
		return c.running(ctx, call, f)
	case call.Aggregate.IsMergeable() && (len(call.Args) == 0 || twoStacks.On()):
		return c.twoStacks(ctx, call, f)
	}
	return c.slide(ctx, call, f), nil
}

func (c *computation) framesOf(ctx context.Context, frame *physical.Frame) (frames, error) {
	for _, known := range c.frames {
		if known.frame.Equal(frame) {
			return known.frames, nil
		}
	}
	found, err := c.findFrames(ctx, frame)
	c.frames = append(c.frames, framesOf{frame, found})
	return found, err
}

func rank(call *physical.WindowCall) result {
	return func(out *vector.Vector, rows *vector.Batch, start int) error {
		out.Reset(vector.Int, rows.Len)
		for i, first := range rows.Columns[partitionStart].Ints {
			switch call.Kind {
			case physical.RowNumber:
				out.Ints[i] = int64(start+i) - first + 1
			case physical.Rank:
				out.Ints[i] = rows.Columns[peerStart].Ints[i] - first + 1
			default:
				out.Ints[i] = rows.Columns[denseRank].Ints[i]
			}
		}
		return nil
	}
}

// eachFrame calls visit with the edges of the frames of so many rows from start on, a run at a time.
func eachFrame(edges *rowstore.Cursor, start, count int, visit func(starts, cuts, ends []int64)) {
	for row, end := start, start+count; row < end; row = edges.End {
		from := edges.Seek(row)
		to := min(edges.Rows.Len, from+end-row)
		columns := edges.Rows.Columns
		visit(columns[frameStart].Ints[from:to], columns[frameCut].Ints[from:to], columns[frameEnd].Ints[from:to])
	}
}

// gathering returns the result that takes, for each frame, the row of a store's column that rowOf gives, or for -1, NULL.
func (c *computation) gathering(f frames, store *rowstore.Store, column int, rowOf func(from, cut, to int) int) result {
	edges, source := f.edges.NewCursor(&c.err), store.NewCursor(&c.err)
	var wanted []int
	return func(out *vector.Vector, rows *vector.Batch, start int) error {
		wanted = wanted[:0]
		eachFrame(edges, start, rows.Len, func(starts, cuts, ends []int64) {
			for i, from := range starts {
				wanted = append(wanted, rowOf(int(from), int(cuts[i]), int(ends[i])))
			}
		})
		source.Gather(out, column, wanted)
		return nil
	}
}

func (c *computation) nth(ctx context.Context, call *physical.WindowCall, f frames) (result, error) {
	column := stored(call.Args[0])
	n := int(call.Nth)
	rowOf := func(from, _, to int) int {
		switch {
		case to-from < n:
			return -1
		case call.Kind == physical.NthFromStart:
			return from + n - 1
		}
		return to - n
	}
	if !call.SkipsNulls {
		return c.gathering(f, c.rows, column, rowOf), nil
	}
	values, counts, err := c.withoutNulls(ctx, column)
	starts, ends := counts.NewCursor(&c.err), counts.NewCursor(&c.err)
	return c.gathering(f, values, 0, func(from, _, to int) int { return rowOf(starts.Int(0, from), 0, ends.Int(0, to)) }), err
}

// withoutNulls stores a column's values that are not NULL, and how many of them come before each row, and before the end.
func (c *computation) withoutNulls(ctx context.Context, column int) (values, counts *rowstore.Store, err error) {
	values, counts = c.newStore(), c.newStore()
	var kept, before vector.Vector
	var wanted []int32
	err = c.rows.Each(ctx, func(rows *vector.Batch, _ int) error {
		before.Reset(vector.Int, rows.Len)
		wanted = wanted[:0]
		for i := range rows.Len {
			before.Ints[i] = int64(values.Len() + len(wanted))
			if !rows.Columns[column].IsNull(i) {
				wanted = append(wanted, int32(i))
			}
		}
		kept.Take(rows.Columns[column], wanted)
		return cmp.Or(appendColumn(ctx, values, &kept), appendColumn(ctx, counts, &before))
	})
	return values, counts, cmp.Or(err, appendColumn(ctx, counts, vector.Of(int64(values.Len()))))
}

func appendColumn(ctx context.Context, store *rowstore.Store, values *vector.Vector) error {
	return store.Append(ctx, &vector.Batch{Columns: []*vector.Vector{values}}, 0, values.Len())
}
