package window

import (
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// overlap is how many rows before and after its own any frame needs to see, if that is bounded. An aggregate
// from the start of the partition needs none before, since its state is handed on.
type overlap struct {
	before, after int64
	peers         bool // a frame ends with the last of the row's peers
	bounded       bool
}

func overlapOf(plan *physical.Window) (r overlap) {
	for i := range plan.Calls {
		call := &plan.Calls[i]
		if !call.HasFrame() {
			continue
		}
		f := &call.Frame
		byPeers := call.Frame.Unit != dsl.Rows
		if f.End.Unbounded || f.End.Bound != nil || byPeers && f.End.Offset != 0 || (byPeers || f.Start.Unbounded) && !isRunning(call) {
			return overlap{}
		}
		r.before = max(r.before, -f.Start.Offset, -f.End.Offset)
		r.after = max(r.after, f.Start.Offset, f.End.Offset)
		r.peers = r.peers || byPeers
	}
	r.bounded = true
	return r
}

// isRunning reports whether a call has a state, from the start of its partition, that two workers can each go on with.
func isRunning(call *physical.WindowCall) bool {
	return call.Aggregate != nil && call.Frame.Start.Unbounded && call.Aggregate.IsFixedSize()
}

// states brings each running aggregate, over the rows before a store, from the worker that computes them.
type states map[*physical.WindowCall]chan aggregate.State

// carryOver splits the work on an open partition, if it has several times the rows that both parts need.
// c keeps those that can be computed now, and p gets a new store for the next morsel.
func (c *computation) carryOver(ctx context.Context, p *partitions) (split bool, err error) {
	ready := c.to - int(min(c.overlap.after, int64(c.to)))
	if c.overlap.peers {
		ready = min(ready, int(p.place[peerStart]))
	}
	if !c.overlap.bounded || int64(c.to)/4 <= c.overlap.before+int64(c.to-ready) || !splitPartitions.On() {
		return false, nil
	}
	first := ready - int(c.overlap.before)
	end := c.to
	old := c.rows.NewCursor(&err)
	p.rows = c.space.NewStore()
	p.done = ready - first
	p.states = states{}
	for i := range c.plan.Calls {
		if call := &c.plan.Calls[i]; isRunning(call) {
			p.states[call] = make(chan aggregate.State, 1)
		}
	}
	c.to = ready
	c.next = p.states
	c.nextStart = first
	var view, kept vector.Batch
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
