package exec

import (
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
	c := q.newCoGroup(stream, inputs)
	c.titles, c.consumer = []string{planner.Title(plan)}, func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		sink.Program, sink.Space, sink.Output = c.program, space, output
		return sink
	}
	return c
}
