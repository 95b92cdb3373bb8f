package window

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// reach is how many rows before and after its own any frame needs to see, if that is bounded. An aggregate
// from the start of the partition needs none before, since its state is handed on.
type reach struct {
	before, after int64
	peers         bool // a frame ends with the last of the row's peers
	bounded       bool
}

func reachOf(plan *planner.Window) (r reach) {
	for _, call := range plan.Calls {
		f := call.Frame
		switch {
		case f == nil:
			continue
		case f.End.Unbounded || f.End.Bound != nil || f.Range && !isRunning(call) || f.Start.Unbounded && !isRunning(call):
			return reach{}
		}
		r.before, r.after, r.peers = max(r.before, -f.Start.Rows, -f.End.Rows), max(r.after, f.Start.Rows, f.End.Rows), r.peers || f.Range
	}
	r.bounded = true
	return r
}

// isRunning reports whether a call has a state, from the start of its partition, that two workers can each go on with.
func isRunning(call *planner.WindowCall) bool {
	return call.Aggregate != nil && call.Frame.Start.Unbounded && call.Aggregate.Name != "string_agg"
}

// states brings each running aggregate, over the rows before a store, from the worker that computes them.
type states map[*planner.WindowCall]chan *expr.State

// carryOver splits the work on an open partition, if it has several times the rows that both parts need.
// c keeps those that can be computed now, and p gets a new store for the next piece.
func (c *computation) carryOver(ctx context.Context, p *partitions) (split bool, err error) {
	ready := c.to - int(min(c.reach.after, int64(c.to)))
	if c.reach.peers {
		ready = min(ready, int(p.place[peerStart]))
	}
	if !c.reach.bounded || int64(c.to)/4 <= c.reach.before+int64(c.to-ready) || !splitPartitions.On() {
		return false, nil
	}
	first, end, old := ready-int(c.reach.before), c.to, c.rows.NewCursor(&err)
	p.rows, p.done, p.states = c.Space.NewStore(), ready-first, states{}
	for _, call := range c.plan.Calls {
		if isRunning(call) {
			p.states[call] = make(chan *expr.State, 1)
		}
	}
	c.to, c.next, c.nextStart = ready, p.states, first
	var view, kept tuple.Batch
	for row := first; row < end && err == nil; row = old.End {
		at := old.Seek(row)
		kept.Copy(view.View(old.Rows, at, old.Rows.Len))
		for i := range kept.Len {
			kept.Columns[partitionStart].Ints[i] -= int64(first)
			kept.Columns[peerStart].Ints[i] -= int64(first)
		}
		if err == nil {
			err = p.rows.Append(ctx, &kept, 0, kept.Len)
		}
	}
	p.place[partitionStart] -= int64(first)
	p.place[peerStart] -= int64(first)
	return true, err
}

var splitPartitions = fastpath.New("split a window's partition")
