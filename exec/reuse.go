package exec

import (
	"context"
	"sync"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// reuse is one use of a source. The first to run holds its rows for the others.
type reuse struct {
	over
	query  *Query
	source *reusedRows
}

type reusedRows struct {
	mu    sync.Mutex
	space *hold.Space
	rows  *hold.Store // or nil, until a use has run to its end
}

func (q *Query) newReuse(plan *planner.Reused, inputs []operator) operator {
	if q.config.Cluster { // its tasks share no memory
		return &step{inputs[0], plan, func(next table.Sink) table.Sink { return next }}
	}
	if q.reused[plan.Source] == nil {
		q.reused[plan.Source] = new(reusedRows)
	}
	return &reuse{over{plan, inputs}, q, q.reused[plan.Source]}
}

func (r *reuse) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	if err := r.fill(ctx); err != nil {
		return err
	}
	return flow.Run(ctx, r.query.shuffle.Workers, r.source.rows.Source(), sinks[0])
}

func (r *reuse) fill(ctx context.Context) error {
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	if r.source.rows != nil {
		return nil
	} else if r.source.space == nil {
		r.source.space = r.query.newSpace()
	}
	rows := r.source.space.NewStore()
	err := r.inputs[0].run(ctx, 0, rows.Sink())
	if err == nil {
		r.source.rows = rows
	}
	return err
}

func (r *reuse) usage() (peak, spilled int64) { return r.source.space.Usage() }
