package exec

import (
	"cmp"
	"context"

	"github.com/pql/pql/exec/internal/hashagg"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// partialAggregate yields partial results. If its plan is final, it keeps the whole groups for a [hashAggregate].
type partialAggregate struct {
	holder
	plan   *physical.PartialAggregate
	input  operator
	groups *hashagg.Aggregation
}

func (q *Query) newPartialAggregate(plan *physical.PartialAggregate, input operator) *partialAggregate {
	q.partials[plan] = &partialAggregate{query: q, plan: plan, input: input}
	return q.partials[plan]
}

func (p *partialAggregate) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	p.groups = hashagg.New(p.plan, p.open(true), p.query.shuffle.Workers, p.query.shuffle.MaxRow)
	fold := func(next table.Sink) table.Sink { return computing(p.plan.Exprs(), p.groups.Sink(next, fraction > 0)) }
	if fraction > 0 {
		return cmp.Or(p.input.run(ctx, fraction, fold(sinks[0])), p.free())
	}
	return runInTurn(ctx, sinks[0], step(p.input, fold), producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		if p.groups.IsComplete() {
			return nil
		}
		return p.yield(ctx, sink)
	}))
}

// yield writes the groups that it holds, and frees them.
func (p *partialAggregate) yield(ctx context.Context, sink table.Sink) error {
	return cmp.Or(flow.Run(ctx, p.query.shuffle.Workers, p.groups.Groups(), sink), p.free())
}

func (p *partialAggregate) free() error {
	p.groups = nil
	return p.space.Close()
}

// hashAggregate yields the groups of its partial aggregate. If those turn out not to fit, its co-group sorts and merges them.
type hashAggregate struct {
	*coGroup
	partial *partialAggregate
}

func (h *hashAggregate) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	return runInTurn(ctx, sinks[0], h.coGroup, producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		if h.partial.groups == nil {
			return nil
		}
		return h.partial.yield(ctx, project(h.plan.Finals, sink))
	}))
}
