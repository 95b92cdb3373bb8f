package exec

import (
	"context"

	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// Output is where the rows of one of a plan's outputs go.
type Output struct {
	Sink table.Sink
	// SortBy lists the columns, if any, by which the sink needs its rows sorted. Other order is kept.
	SortBy []int
}

type producer func(context.Context, []table.Sink) error

// runInto runs the plan, with a sort before each output that asks for one. A sort pulls its input,
// so the rest of the run is the input of the first, and so on.
func (q *Query) runInto(ctx context.Context, outputs []Output, sinks []table.Sink, produce producer) error {
	i := len(sinks)
	if i == len(outputs) {
		q.named = map[*table.Spec]table.Sink{}
		for j, output := range q.plan.Named {
			q.named[output.Target] = sinks[len(q.plan.Outputs)+j]
		}
		return produce(ctx, sinks[:len(q.plan.Outputs)])
	}
	if outputs[i].SortBy == nil {
		return q.runInto(ctx, outputs, append(sinks, outputs[i].Sink), produce)
	}
	rest := restOfRun(func(ctx context.Context, sink table.Sink) error {
		return q.runInto(ctx, outputs, append(sinks, sink), produce)
	})
	sort := planner.SortOf(q.plan.AllOutputs()[i].Columns, outputs[i].SortBy)
	return q.newCoGroup(sort, []operator{rest}).run(ctx, 0, outputs[i].Sink)
}

type restOfRun func(context.Context, table.Sink) error

func (r restOfRun) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	return r(ctx, sinks[0])
}
func (restOfRun) size() (int64, bool)    { return -1, false }
func (restOfRun) explain() *planner.Tree { return &planner.Tree{} }
