package window

import (
	"cmp"
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

var twoStacks = fastpath.New("slide an aggregate on two stacks")

func argsOf(call *physical.WindowCall, rows *vector.Batch) (args []*vector.Vector) {
	for _, arg := range call.Args {
		args = append(args, rows.Columns[stored(arg)])
	}
	return args
}

// total aggregates each whole partition.
func (c *computation) total(ctx context.Context, call *physical.WindowCall) (result, error) {
	totals := c.newStore()
	state := call.Aggregate.NewState(ctx, c.space)
	open := call.Aggregate.NewState(ctx, c.space)
	defer state.Reset(0)
	var slots []int32
	var closed vector.Vector
	open.Reset(1)
	err := c.rows.Each(ctx, func(rows *vector.Batch, start int) error {
		slot := int32(0)
		slots = slots[:0]
		for i, first := range rows.Columns[partitionStart].Ints {
			slot += int32(simd.Bit(int(first) == start+i && first > 0))
			slots = append(slots, slot)
		}
		state.Reset(int(slot) + 1)
		state.Move(0, open, 0)
		if err := state.Update(slots, argsOf(call, rows), nil); err != nil {
			return err
		}
		err := state.Read(vector.Ascending(int(slot)+int(simd.Bit(start+rows.Len == c.rows.Len()))), &closed)
		open.Reset(1)
		if start+rows.Len < c.rows.Len() {
			open.Move(0, state, int(slot))
		}
		return cmp.Or(err, appendColumn(ctx, totals, &closed))
	})
	source := totals.NewCursor(&c.err)
	partition := -1
	var wanted []int
	return func(out *vector.Vector, rows *vector.Batch, start int) error {
		wanted = wanted[:0]
		for i, first := range rows.Columns[partitionStart].Ints {
			partition += int(simd.Bit(int(first) == start+i))
			wanted = append(wanted, partition)
		}
		source.Gather(out, 0, wanted)
		return nil
	}, err
}

// running aggregates from the start of each frame's block, which is all of a frame that starts with its partition.
func (c *computation) running(ctx context.Context, call *physical.WindowCall, f frames) (result, error) {
	forward, err := c.scan(ctx, call, f.blocks, false)
	return zeroIfCounts(call, c.gathering(f, forward, 0, func(_, cut, to int) int { return (to - 1) | -int(simd.Bit(cut >= to)) })), err
}

// zeroIfCounts mends a result that is NULL over no rows.
func zeroIfCounts(call *physical.WindowCall, compute result) result {
	if !call.Aggregate.Counts() {
		return compute
	}
	return func(out *vector.Vector, rows *vector.Batch, start int) error {
		defer out.DropNulls() // a row that was not gathered holds a zero
		return compute(out, rows, start)
	}
}

// twoStacks merges each frame's first part, from a backward scan, with its second. The package comment has an example.
func (c *computation) twoStacks(ctx context.Context, call *physical.WindowCall, f frames) (result, error) {
	backward, err := c.scan(ctx, call, f.blocks, true)
	if err != nil {
		return nil, err
	}
	last := c.rows.Len() - 1
	front := zeroIfCounts(call, c.gathering(f, backward, 0, func(from, cut, _ int) int { return (last - from) | -int(simd.Bit(from >= cut)) }))
	back, err := c.running(ctx, call, f)
	merging := call.Aggregate.Merging(expr.Column(0, "", call.Aggregate.Type))
	state := merging.NewState(ctx, c.space)
	args := [...]expr.List{expr.NewList(merging.Args), expr.NewList(merging.Args)}
	var parts [2]vector.Vector
	return func(out *vector.Vector, rows *vector.Batch, start int) error {
		slots := vector.Ascending(rows.Len)
		state.Reset(rows.Len)
		for i, part := range [...]result{front, back} {
			if err := cmp.Or(part(&parts[i], rows, start), args[i].EvalBatch(&vector.Batch{Columns: []*vector.Vector{&parts[i]}, Len: rows.Len})); err != nil {
				return err
			}
			if err := state.Update(slots, args[i].Values, nil); err != nil {
				return err
			}
		}
		return state.Read(slots, out)
	}, err
}

// slide keeps each frame's rows in memory, for an aggregate whose results cannot be merged.
func (c *computation) slide(ctx context.Context, call *physical.WindowCall, f frames) result {
	slider := call.Aggregate.NewSlider(ctx, rowstore.Urgent{Space: c.space})
	edges := f.edges.NewCursor(&c.err)
	ahead := c.rows.NewCursor(&c.err)
	c.sliders = append(c.sliders, slider)
	var part vector.Batch
	pushed := 0
	return func(out *vector.Vector, rows *vector.Batch, start int) (err error) {
		eachFrame(edges, start, rows.Len, func(starts, _, ends []int64) {
			for i := 0; i < len(starts) && err == nil; i++ {
				// A slider keeps several copies of a row, so it gets only a small part of a chunk beyond the frame.
				for ; int64(pushed) < ends[i] && err == nil; pushed += part.Len {
					at := ahead.Seek(pushed)
					count := max(int(ends[i])-pushed, ahead.Rows.Len/8)
					err = slider.Push(argsOf(call, part.View(ahead.Rows, at, min(at+count, ahead.Rows.Len))))
				}
				if err = cmp.Or(err, ctx.Err()); err == nil {
					slider.Slide(int(starts[i]), int(ends[i]))
				}
			}
		})
		return cmp.Or(err, slider.Read(out))
	}
}

// scan stores the running aggregate of each block, in the order of the scan.
func (c *computation) scan(ctx context.Context, call *physical.WindowCall, blocks *rowstore.Store, backward bool) (*rowstore.Store, error) {
	store := c.newStore()
	state := call.Aggregate.NewState(ctx, c.space)
	open := call.Aggregate.NewState(ctx, c.space)
	source := c.rows.NewCursor(&c.err)
	marks := blocks.NewCursor(&c.err)
	total := c.rows.Len()
	defer func() {
		state.Reset(0)
		open.Reset(0)
	}()
	running := new(vector.Vector)
	args := make([]*vector.Vector, len(call.Args))
	for i := range args {
		args[i] = new(vector.Vector)
	}
	var wanted, slots []int32
	var slot int32
	open.Reset(1)
	if c.states[call] != nil && total > 0 && source.Int(partitionStart, 0) < 0 {
		select {
		case open = <-c.states[call]:
			slot = -1 // the first row's mark starts no block
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for ; store.Len() < total; slot = 0 {
		row, step := store.Len(), 1
		if backward {
			row, step = total-1-row, -1
		}
		source.Seek(row)
		end := source.End
		if c.next[call] != nil && row < c.nextStart {
			end = min(end, c.nextStart)
		}
		wanted, slots = wanted[:0], slots[:0]
		for row >= source.Start && row < end {
			// Going backwards, a block starts at the row before one that is marked.
			at := marks.Seek(row + max(-step, 0))
			for starts := marks.Rows.Columns[0].Ints; uint(at) < uint(len(starts)) && row >= source.Start && row < end; row, at = row+step, at+step {
				slot += int32(starts[at])
				wanted, slots = append(wanted, int32(row-source.Start)), append(slots, slot)
			}
		}
		for i, arg := range call.Args {
			args[i].Take(source.Rows.Columns[stored(arg)], wanted)
		}
		state.Reset(int(slot) + 1)
		state.Move(0, open, 0)
		if err := cmp.Or(ctx.Err(), state.Update(slots, args, running)); err != nil {
			return nil, err
		}
		if err := appendColumn(ctx, store, running); err != nil {
			return nil, err
		}
		open.Reset(1)
		open.Move(0, state, int(slot))
		if c.next[call] != nil && row == c.nextStart {
			handed := call.Aggregate.NewState(ctx, c.space)
			handed.Reset(1)
			handed.Move(0, open, 0) // which copies a state of fixed size
			c.next[call] <- handed
		}
	}
	return store, nil
}
