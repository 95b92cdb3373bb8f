package exec

import (
	"cmp"
	"context"
	"sync"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// sharedRows is a subplan that the first of its uses runs, and the last frees.
type sharedRows struct {
	spaceOwner
	root operator

	mu      sync.Mutex
	rows    *rowstore.Store
	failure error
	unread  int // uses
}

type sharedScan struct {
	*sharedRows
	plan    *physical.SharedScan
	filters []*dynamicFilter
}

func (q *Query) newSharedScan(plan *physical.SharedScan) *sharedScan {
	if q.subplans[plan.Shared] == nil {
		q.subplans[plan.Shared] = &sharedRows{query: q, root: q.operatorOf(plan.Shared.Root), unread: plan.Shared.Uses}
	}
	return &sharedScan{q.subplans[plan.Shared], plan, q.filtersOf(&plan.Selection)}
}

func (s *sharedScan) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	if err := s.fill(ctx); err != nil {
		return err
	}
	err := flow.Run(ctx, s.query.shuffle.Workers, s.rows.Source(rowstore.MorselRows), filtering(&s.plan.Selection, s.filters, nil, sinks[0]))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread--
	if s.unread == 0 {
		s.rows.Free()
		return cmp.Or(err, s.space.Close())
	}
	return err
}

func (s *sharedRows) fill(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A use under a limit may have been stopped on the way, which the others must not be.
	if s.rows == nil {
		s.rows, s.failure = s.materialize(s.query.life, s.root)
	}
	return cmp.Or(s.failure, ctx.Err())
}

// sharedShuffle is one use of a shared subplan on a cluster. The subplan ends in a shuffle, which each use reads as a feed of its own.
type sharedShuffle struct {
	*gate
	plan    *physical.SharedScan
	filters []*dynamicFilter
}

func (q *Query) newSharedShuffle(plan *physical.SharedScan) *sharedShuffle {
	if q.subplans[plan.Shared] == nil {
		q.subplans[plan.Shared] = &sharedRows{root: q.operatorOf(plan.Shared.Root)}
	}
	return &sharedShuffle{q.subplans[plan.Shared].root.(*gate), plan, q.filtersOf(&plan.Selection)}
}

func (s *sharedShuffle) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	return s.operator.run(ctx, 0, filtering(&s.plan.Selection, s.filters, nil, sinks[0]))
}
