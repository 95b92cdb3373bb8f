package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/join"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/exec/window"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// mostLookupBytes is the size of input beyond which a hash table misses the cache so often that sorting is faster.
const mostLookupBytes = 128 * mem.MiB

// lowerJoin returns a join's operator, and the operators of its inputs.
func (q *Query) lowerJoin(plan *planner.Join) (operator, []operator) {
	shared := q.shared
	if plan.Kind != dsl.Full && planner.InputBytes(plan.Right) <= min(mostLookupBytes, q.config.Budget.Limit()/16) && (!shared || canRepeatEverywhere(plan.Right)) {
		inputs := []operator{q.lower(plan.Left)}
		q.shared = false // each task has all of the right side
		inputs, q.shared = append(inputs, q.lower(plan.Right)), shared
		l := &lookup{over: over{plan, inputs}, query: q, join: plan}
		l.merge = q.newMergeJoin([]*planner.Join{plan}, []operator{heldRows{l}, inputs[0]})
		return l, inputs
	}
	joins := []*planner.Join{plan}
	for left, ok := plan.Left.(*planner.Join); ok && joins[0].SharesKeys; left, ok = left.Left.(*planner.Join) {
		joins = slices.Insert(joins, 0, left)
	}
	var inputs []operator
	for _, each := range joins {
		inputs = append(inputs, q.lower(each.Right))
	}
	inputs = append(inputs, q.lower(joins[0].Left))
	return q.newMergeJoin(joins, inputs), inputs
}

func (q *Query) newMergeJoin(joins []*planner.Join, inputs []operator) *coGroup {
	var streams []planner.Stream
	for i, each := range joins {
		streams = append(streams, planner.Stream{Name: "right", Keys: each.RightKeys, Values: planner.Refs(each.Right)})
		if len(joins) > 1 {
			streams[i].Name = fmt.Sprint("right ", i+1)
		}
	}
	c := q.newCoGroup(planner.StreamOf(append(streams, planner.Stream{Name: "left", Keys: joins[0].LeftKeys, Values: planner.Refs(joins[0].Left)})...), inputs)
	for _, each := range joins {
		c.titles = append(c.titles, planner.Title(each))
	}
	c.consumer = func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		return &join.Merge{Joins: joins, Program: c.program, Space: space, Output: output}
	}
	return c
}

func (q *Query) newWindow(plan *planner.Window, inputs []operator) *coGroup {
	sink := window.New(plan)
	c := q.newCoGroup(sink.Stream(), inputs)
	c.titles, c.consumer = []string{planner.Title(plan)}, func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		sink.Program, sink.Space, sink.Output = c.program, space, output
		return sink
	}
	return c
}

// lookup joins through a hash table of the right side. If that turns out not to fit, it merges instead.
type lookup struct {
	over
	query *Query
	join  *planner.Join
	merge *coGroup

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
		if l.failure = l.inputs[1].run(ctx, 0, l.right.Sink()); l.failure == nil {
			l.table, l.failure = join.NewLookup(ctx, l.join, l.space, l.right)
		}
	}
	switch {
	case l.failure != nil:
		return l.failure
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
		tree.Details = []string{"the second input did not fit in memory, so both were sorted and merged"}
	}
	return tree
}

// heldRows yields the right side of a lookup again.
type heldRows struct{ *lookup }

func (h heldRows) size() (int64, bool) { return -1, false }

func (h heldRows) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	defer h.right.Free()
	writer := table.NewNumbering(sinks[0])
	return flow.OnePiece(ctx, writer, 0, func() error {
		return h.right.Each(ctx, func(rows *tuple.Batch, _ int) error { return writer.Emit(ctx, rows) })
	})
}
