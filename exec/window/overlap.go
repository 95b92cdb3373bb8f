package window

import (
	"context"

	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// reach is how many rows before and after its own any frame takes in, if that is bounded.
type reach struct {
	before, after int64
	bounded       bool
}

func reachOf(plan *planner.Window) (r reach) {
	for _, call := range plan.Calls {
		if f := call.Frame; f != nil {
			if f.Range || f.Start.Unbounded || f.End.Unbounded {
				return reach{}
			}
			r.before, r.after = max(r.before, -f.Start.Rows, -f.End.Rows), max(r.after, f.Start.Rows, f.End.Rows)
		}
	}
	r.bounded = true
	return r
}

// carryOver gives p a new store with only the rows that the next piece needs, and returns how many rows of the
// old one can be computed now. It returns 0 and leaves p as it is, unless that is several times the overlap.
func (w *writer) carryOver(ctx context.Context, p *partitions) (ready int, err error) {
	if !w.reach.bounded || int64(p.rows.Len())/4 <= w.reach.before+w.reach.after {
		return 0, nil
	}
	ready = p.rows.Len() - int(w.reach.after)
	first, end, old := ready-int(w.reach.before), p.rows.Len(), p.rows.NewCursor(&err)
	p.rows, p.done = w.Space.NewStore(), ready-first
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
	return ready, err
}
