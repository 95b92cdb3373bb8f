package exec

import (
	"context"

	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// Output is where the rows of one of a plan's outputs go.
type Output struct {
	Sink table.Sink
	// SortBy lists the columns, if any, by which the sink needs its rows sorted. Other order is kept.
	SortBy []int
}

// runInto runs the plan, with a sort before each output that asks for one. A sort pulls its input,
// so the rest of the run is the input of the first, and so on.
func (q *Query) runInto(ctx context.Context, outputs []Output, sinks []table.Sink, produce func(context.Context, []table.Sink) error) error {
	i := len(sinks)
	if i == len(outputs) {
		q.named = map[*table.Spec]table.Sink{}
		for j := q.plan.RootOutputs; j < len(sinks); j++ {
			q.named[q.plan.Outputs[j].Target] = sinks[j]
		}
		return produce(ctx, sinks[:q.plan.RootOutputs])
	}
	if outputs[i].SortBy == nil {
		return q.runInto(ctx, outputs, append(sinks, outputs[i].Sink), produce)
	}
	rest := producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		return q.runInto(ctx, outputs, append(sinks, sink), produce)
	})
	return q.newCoGroup(physical.SortOf(q.plan.Outputs[i].Fields, outputs[i].SortBy), []operator{rest}).run(ctx, 0, outputs[i].Sink)
}
