package window

import (
	"cmp"
	"context"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// computation is the work on some stored rows. It writes those from from to to, whose frames are all there.
type computation struct {
	*writer
	rows     *hold.Store
	from, to int
	// The rows may go on from those of another computation, and the next may go on from nextStart of these.
	states, next states
	nextStart    int

	stores []*hold.Store
	err    error // of any cursor
}

// result reads one call's values: for each row, a row of source that its frame decides.
type result struct {
	*planner.WindowCall
	edges, source *hold.Cursor
	column        int
	values        vector.Vector
}

func (c *computation) newStore() *hold.Store {
	c.stores = append(c.stores, c.Space.NewStore())
	return c.stores[len(c.stores)-1]
}

func (c *computation) run(ctx context.Context) (err error) {
	defer func() {
		for _, store := range append(c.stores, c.rows) {
			store.Free()
		}
		err = cmp.Or(c.err, err)
	}()
	results, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	width := len(c.plan.Input.Columns())
	all, out := new(tuple.Batch), &tuple.Batch{Columns: c.exprs.Values}
	var picks []int
	var part tuple.Batch
	return c.rows.Each(ctx, func(rows *tuple.Batch, start int) error {
		from, to := max(c.from-start, 0), min(c.to-start, rows.Len)
		if from >= to {
			return nil
		}
		rows, start = part.View(rows, from, to), start+from
		all.Columns, all.Len, out.Len = append(all.Columns[:0], rows.Columns[firstValue:][:width]...), rows.Len, rows.Len
		for _, r := range results {
			if r.Frame == nil {
				r.rank(rows, start)
			} else {
				picks = r.pick(vector.Resized(picks, rows.Len), start, c.rows.Len())
				r.gather(picks)
			}
			all.Columns = append(all.Columns, &r.values)
		}
		if c.err != nil {
			return c.err
		}
		if err := c.exprs.EvalBatch(all); err != nil {
			return err
		}
		return c.Emit(ctx, out)
	})
}

func (c *computation) prepare(ctx context.Context) (results []*result, err error) {
	found := map[*planner.Frame]frames{}
	for _, call := range c.plan.Calls {
		r := &result{WindowCall: call}
		if results = append(results, r); call.Frame == nil {
			continue
		}
		if _, ok := found[call.Frame]; !ok {
			if found[call.Frame], err = c.findFrames(ctx, call.Frame); err != nil {
				return nil, err
			}
		}
		source := c.rows
		if call.Aggregate == nil {
			r.column = c.column(call.Args[0])
		} else if source, err = c.scan(ctx, call, found[call.Frame].blocks); err != nil {
			return nil, err
		}
		r.edges, r.source = found[call.Frame].edges.NewCursor(&c.err), source.NewCursor(&c.err)
	}
	return results, nil
}

// scan stores the running aggregate of each block, in the order of the scan.
func (c *computation) scan(ctx context.Context, call *planner.WindowCall, blocks *hold.Store) (*hold.Store, error) {
	store, state, open := c.newStore(), call.Aggregate.NewState(), call.Aggregate.NewState()
	source, marks, backward, total := c.rows.NewCursor(&c.err), blocks.NewCursor(&c.err), call.Kind == planner.FrontOfFrame, c.rows.Len()
	running, args := new(vector.Vector), make([]*vector.Vector, len(call.Args))
	for i := range args {
		args[i] = new(vector.Vector)
	}
	var picks, slots []int32
	var slot int32
	if open.Reset(1); c.states[call] != nil && total > 0 && source.Int(partitionStart, 0) < 0 {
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
		for picks, slots = picks[:0], slots[:0]; row >= source.Start && row < end; {
			// Going backwards, a block starts at the row before one that is marked.
			marked := row + max(-step, 0)
			at := marks.Seek(marked)
			for starts := marks.Rows.Columns[0].Ints; uint(at) < uint(len(starts)) && row >= source.Start && row < end; row, at = row+step, at+step {
				slot += int32(starts[at])
				picks, slots = append(picks, int32(row-source.Start)), append(slots, slot)
			}
		}
		for i, arg := range call.Args {
			args[i].Take(source.Rows.Columns[c.column(arg)], picks)
		}
		state.Reset(int(slot) + 1)
		state.Load(0, open, 0)
		if err := cmp.Or(ctx.Err(), state.Update(slots, args, running)); err != nil {
			return nil, err
		}
		if err := store.Append(ctx, &tuple.Batch{Columns: []*vector.Vector{running}}, 0, len(slots)); err != nil {
			return nil, err
		}
		if open.Save(state, int(slot)); c.next[call] != nil && row == c.nextStart {
			handed := call.Aggregate.NewState()
			handed.Save(open, 0)
			c.next[call] <- handed
		}
	}
	return store, nil
}

func (r *result) rank(rows *tuple.Batch, start int) {
	r.values.Reset(vector.Int, rows.Len)
	for i, first := range rows.Columns[partitionStart].Ints {
		switch r.Kind {
		case planner.RowNumber:
			r.values.Ints[i] = int64(start+i) - first + 1
		case planner.Rank:
			r.values.Ints[i] = rows.Columns[peerStart].Ints[i] - first + 1
		default:
			r.values.Ints[i] = rows.Columns[denseRank].Ints[i]
		}
	}
}

// pick lists the rows of source that the rows from start on take their values from, or -1.
func (r *result) pick(picks []int, start, total int) []int {
	for i := 0; i < len(picks); {
		at := r.edges.Seek(start + i)
		edges, kind := r.edges.Rows.Columns, r.Kind
		starts, cuts, ends := edges[frameStart].Ints, edges[frameCut].Ints, edges[frameEnd].Ints
		for ; at < len(starts) && i < len(picks); at, i = at+1, i+1 {
			from, cut, to, pick := int(starts[at]), int(cuts[at]), int(ends[at]), -1
			switch {
			case kind == planner.FirstInFrame && from < to:
				pick = from
			case kind == planner.LastInFrame && from < to, kind == planner.BackOfFrame && cut < to:
				pick = to - 1
			case kind == planner.FrontOfFrame && from < cut:
				pick = total - 1 - from
			}
			picks[i] = pick
		}
	}
	return picks
}

func (r *result) gather(picks []int) {
	if r.source.Gather(&r.values, r.column, picks); r.Aggregate != nil && r.Aggregate.Name == "count" {
		r.values.DropNulls() // the count of no rows is 0
	}
}
