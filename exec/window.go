package exec

import (
	"context"
	"errors"
	"fmt"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/exec/window"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

func (q *Query) newWindow(plan *planner.Window, inputs []operator) *coGroup {
	sink := window.New(plan)
	stream := sink.Stream()
	stream.Inputs[0].Presorted = len(plan.Partition)+len(plan.Order) == 0
	if window.CanTrim(plan) {
		inputs = []operator{trimmed{&step{inputs[0], plan, func(next table.Sink) table.Sink { return window.Trim(plan, q.shuffle, next) }}}}
	}
	c := q.newCoGroup(stream, inputs)
	c.titles, c.consumer = []string{planner.Title(plan)}, func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		sink.Program, sink.Space, sink.Output = c.program, space, output
		return sink
	}
	return c
}

// trimmed is a window's input, without most of the rows that rank too low.
type trimmed struct{ *step }

func (t trimmed) explain() *planner.Tree {
	title := fmt.Sprintf("Drop rows that are not among the first %d of their partition so far", t.plan.(*planner.Window).Top)
	return &planner.Tree{Title: title, Children: []*planner.Tree{t.input.explain()}}
}

// totalledWindow computes a window from its partitions' totals. If those turn out to be many, it sorts instead.
type totalledWindow struct {
	*coGroup
	plan   *planner.Window
	totals operator
	sorted bool
}

func (w *totalledWindow) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	totals := window.NewTotals(w.plan)
	readInAnyOrder(w.totals)
	err := w.totals.run(ctx, 0, totals)
	if w.sorted = errors.Is(err, window.ErrManyPartitions); w.sorted {
		return w.coGroup.run(ctx, 0, sinks...)
	} else if err != nil {
		return err
	}
	return w.inputs[0].run(ctx, 0, totals.Sink(sinks[0]))
}

func (w *totalledWindow) explain() *planner.Tree {
	if w.sorted {
		return w.coGroup.explain()
	}
	return &planner.Tree{
		Title: planner.Title(w.plan), Children: []*planner.Tree{w.totals.explain(), w.inputs[0].explain()},
		Details: []string{"the first input is totalled in a hash table, or if its partitions are many, the second is sorted"},
	}
}
