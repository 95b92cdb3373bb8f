package exec

import (
	"context"

	"github.com/pql/pql/exec/reduce"
	"github.com/pql/pql/exec/usercode"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// job readies user code whose first outputs go to the given sinks, unless they have targets.
func (q *Query) job(code *planner.Code, sinks []table.Sink) *usercode.Job {
	job := &usercode.Job{Code: code, Sinks: make([]table.Sink, len(code.Outputs)), HeldBytes: q.shuffle.MaxRangeBytes / 2, Started: &q.ranUserCode}
	copy(job.Sinks, sinks)
	for i, target := range code.Targets {
		if target != nil {
			job.Sinks[i] = q.named[target]
		}
	}
	return job
}

func (q *Query) newUserCombiner(plan *planner.CoGroup) func(table.Sink) table.Sink {
	program := reduce.NewProgram(plan)
	return func(next table.Sink) table.Sink {
		return project(program.Columns[0], usercode.Combine(q.job(plan.Reducer, []table.Sink{next}), program, q.shuffle.MaxRow))
	}
}

// mapper runs a mapper once for all its ports.
type mapper struct {
	query   *Query
	plan    *planner.Map
	input   operator
	sinks   []table.Sink
	waiting int // ports that have not given their sinks yet
}

func (m *mapper) run(ctx context.Context, _ float64, _ ...table.Sink) error {
	input := tuple.Output{Name: m.plan.Name, Schema: table.Schema(m.plan.Input.Columns())}
	return usercode.Map(ctx, m.query.job(m.plan.Code, m.sinks), input, func(sink table.Sink) error { return m.input.run(ctx, 0, sink) })
}

// size allows no sample: user code sees each row once.
func (m *mapper) size() (int64, bool) {
	bytes, _ := m.input.size()
	return bytes, false
}

func (m *mapper) explain() *planner.Tree {
	return &planner.Tree{Title: planner.Title(m.plan), Children: []*planner.Tree{m.input.explain()}}
}

// port is one output of a mapper. The last port to be run runs the mapper, for all of them.
type port struct {
	*mapper
	plan *planner.Port
	owns bool // it shows the mapper in a plan
}

func (q *Query) newPort(plan *planner.Port, inputs []operator) *port {
	q.maps[plan.Map].waiting++
	return &port{q.maps[plan.Map], plan, len(inputs) > 0}
}

func (p *port) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	if p.sinks[p.plan.Output], p.waiting = sinks[0], p.waiting-1; p.waiting > 0 {
		return nil
	}
	return p.mapper.run(ctx, 0)
}

func (p *port) explain() *planner.Tree {
	tree := &planner.Tree{Title: planner.Title(p.plan)}
	if p.owns {
		tree.Children = p.mapper.explain().Children
	}
	return tree
}
