package exec

import (
	"context"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/usercode"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// job readies user code whose first outputs go to the given sinks, unless they have targets.
func (q *Query) job(code *physical.Code, sinks []table.Sink) *usercode.Job {
	job := &usercode.Job{Code: code, Sinks: make([]table.Sink, len(code.Outputs)), HeldBytes: q.shuffle.MaxRangeBytes / 2, Started: &q.ranUserCode}
	copy(job.Sinks, sinks)
	q.counting.addJob(job)
	for i, target := range code.Targets {
		if target != nil {
			job.Sinks[i] = q.named[target]
		}
	}
	return job
}

// newUserCombiner returns the step in which Go code shrinks each morsel before a shuffle.
func (q *Query) newUserCombiner(plan *physical.CoGroup) func(table.Sink) table.Sink {
	program := reduce.NewProgram(&plan.Stream)
	return func(next table.Sink) table.Sink {
		return project(program.Columns[0], usercode.Combine(q.job(plan.Reducer, []table.Sink{next}), program, q.shuffle.MaxRow))
	}
}

// mapper runs a mapper once for all its ports.
type mapper struct {
	query   *Query
	plan    *physical.Mapper
	input   operator
	sinks   []table.Sink
	waiting int // ports that have not given their sinks yet
}

// port is one output of a mapper. The last port to be run runs the mapper, for all of them.
type port struct {
	*mapper
	output int
}

func (q *Query) newPort(plan *physical.Map, inputs []operator) *port {
	if len(inputs) > 0 {
		q.mappers[plan.Mapper] = &mapper{query: q, plan: plan.Mapper, input: inputs[0], sinks: make([]table.Sink, len(plan.Code.Outputs))}
	}
	q.mappers[plan.Mapper].waiting++
	return &port{q.mappers[plan.Mapper], plan.Output}
}

func (p *port) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	p.sinks[p.output] = sinks[0]
	p.waiting--
	if p.waiting > 0 {
		return nil
	}
	return usercode.Map(ctx, p.query.job(p.plan.Code, p.sinks), p.plan.Input, func(sink table.Sink) error { return p.input.run(ctx, 0, sink) })
}
