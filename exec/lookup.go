package exec

import (
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/join"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// lookup joins through a hash table of the right side. If that turns out not to fit, it merges instead.
type lookup struct {
	over
	query *Query
	join  *planner.Join
	merge *coGroup
	// mostBytes is the size of right rows beyond which it merges.
	mostBytes int64

	space   *hold.Space
	right   *hold.Store
	table   *join.Lookup
	failure error // of reading the right side, which a sample may have met first
}

func (l *lookup) run(ctx context.Context, fraction float64, sinks ...table.Sink) (err error) {
	if l.space == nil {
		l.space = hold.NewSpace(l.query.shuffle)
		l.query.closers = append(l.query.closers, l.space)
		l.right = l.space.NewStore()
		if l.failure = l.inputs[1].run(ctx, 0, l.right.Sink()); l.failure == nil && l.right.Bytes() <= l.mostBytes {
			l.table, l.failure = join.NewLookup(ctx, l.join, l.space, l.right)
		}
	}
	switch {
	case l.failure != nil:
		return l.failure
	case l.table != nil && l.join.Kind == dsl.Full && fraction == 0:
		return runInTurn(ctx, sinks[0], &step{l.inputs[0], l.join, l.table.Sink}, &step{heldRows{l}, l.join, l.table.Unmatched})
	case l.table != nil:
		return l.inputs[0].run(ctx, fraction, l.table.Sink(sinks[0]))
	case fraction > 0:
		return nil
	}
	return l.merge.run(ctx, 0, sinks...)
}

func (l *lookup) size() (int64, bool)          { return l.inputs[0].size() }
func (l *lookup) usage() (peak, spilled int64) { return l.space.Usage() }

func (l *lookup) explain() *planner.Tree {
	tree := l.over.explain()
	if tree.Details = []string{"the second input is looked up in a hash table"}; l.space != nil && l.table == nil {
		tree.Details = []string{"the second input was too large for a hash table, so both were sorted and merged"}
	}
	return tree
}

// heldRows yields the right side of a lookup again.
type heldRows struct{ *lookup }

func (h heldRows) size() (int64, bool) { return -1, false }

func (h heldRows) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	if h.table == nil {
		defer h.right.Free() // the merge needs the memory
	}
	return flow.Run(ctx, h.query.shuffle.Workers, h.right.Source(), sinks[0])
}
