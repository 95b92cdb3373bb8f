package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/exec/internal/usercode"
	"github.com/pql/pql/exec/internal/window"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// coGroup sorts its inputs into one stream, and reduces that.
type coGroup struct {
	spaceOwner
	plan    *physical.CoGroup
	program *reduce.Program
	inputs  []operator
	nodes   []physical.Node // of the inputs, if they have any
	// The ranks of the inputs that are shuffled, and of those that are merged as they come.
	shuffled, merged []int
	// consumer, if it is not nil, takes the sorted stream in place of a reducer.
	consumer func(table.Sink) flow.Sink[*shuffle.Sorted]
	// receives is set if its rows come from the tasks of a cluster, and not from its inputs.
	receives   bool
	shuffle    *shuffle.Shuffle
	groupStats *groupStats
}

func (q *Query) newCoGroup(plan *physical.CoGroup, inputs []operator) *coGroup {
	c := &coGroup{query: q, plan: plan, program: reduce.NewProgram(&plan.Stream), inputs: inputs, nodes: plan.Inputs}
	for rank, isSorted := range plan.Presorted {
		if isSorted && !q.divided {
			c.merged = append(c.merged, rank)
		} else {
			c.shuffled = append(c.shuffled, rank)
		}
	}
	return c
}

func (q *Query) newWindow(plan *physical.Window, inputs []operator) *coGroup {
	c := q.newCoGroup(&plan.CoGroup, inputs)
	c.consumer = func(output table.Sink) flow.Sink[*shuffle.Sorted] {
		return window.New(plan, c.program, c.space, output)
	}
	return c
}

func (c *coGroup) run(ctx context.Context, _ float64, sinks ...table.Sink) (err error) {
	config := c.query.shuffle
	var sorted flow.Source[*shuffle.Sorted]
	if len(c.shuffled) > 0 {
		c.shuffle = shuffle.New(&c.program.Layout, config)
		defer func() { err = cmp.Or(err, c.shuffle.Close()) }()
		if sorted, err = c.sort(ctx); err != nil {
			return err
		}
	}
	if len(c.merged) > 0 {
		merge := shuffle.NewMerge(ctx, &c.program.Layout, config)
		if sorted != nil {
			merge.AddSorted(sorted)
		}
		for _, rank := range c.merged {
			merge.AddInput(rank, func(ctx context.Context, sink table.Sink) error { return c.feed(ctx, rank, 0, sink) })
		}
		sorted = merge
	}
	space := c.open(true)
	return cmp.Or(c.reduce(ctx, sorted, sinks), space.Close())
}

func (c *coGroup) reduce(ctx context.Context, sorted flow.Source[*shuffle.Sorted], sinks []table.Sink) error {
	q := c.query
	drive := func(sink flow.Sink[*shuffle.Sorted]) error {
		if len(c.merged) == 0 {
			sink = q.status.countSorted(c.shuffle.Bytes(), sink)
			defer q.status.toSort.Store(0)
		}
		return flow.Run(ctx, q.shuffle.Workers, sorted, sink)
	}
	switch {
	case c.consumer != nil:
		return drive(c.consumer(sinks[0]))
	case c.plan.Reducer != nil:
		return usercode.Reduce(ctx, q.job(c.plan.Reducer, sinks), c.program, c.space, drive)
	case c.plan.HasGroupStats:
		c.groupStats = &groupStats{plan: c.plan, lacking: make([]int64, len(c.inputs))}
		sinks = append(slices.Clip(sinks), flow.Each[*vector.Batch](c.groupStats.add))
	}
	return drive(&reduce.Sink{Program: c.program, Outputs: sinks, BatchBytes: q.shuffle.MaxRangeBytes, Memory: c.space})
}

func (c *coGroup) sort(ctx context.Context) (flow.Source[*shuffle.Sorted], error) {
	if err := c.shuffleInputs(ctx); err != nil {
		return nil, err
	}
	return c.shuffle.Sorted(ctx)
}

func (c *coGroup) sample(ctx context.Context) error {
	fraction := c.shuffle.SampleFraction(c.plan.SampleBytes)
	if fraction == 0 || !sampleKeys.On() {
		return nil
	}
	for _, rank := range c.shuffled {
		// A sample may hold rows that are none, and what is wrong with real ones is reported in its turn.
		if err := c.feed(ctx, rank, fraction, c.shuffle.Sample(rank)); err != nil && !diag.IsAboutRows(err) {
			return err
		}
	}
	c.shuffle.EndSample(fraction)
	return nil
}

func (c *coGroup) shuffleInputs(ctx context.Context) error {
	if c.receives {
		return c.query.task.Receive(func(block []byte) error { return c.shuffle.AddPacked(ctx, block) })
	}
	if err := c.sample(ctx); err != nil {
		return err
	}
	for i, rank := range c.shuffled {
		if i > 0 && physical.HasPipelines(c.nodes[rank]) { // which need the working memory
			if err := c.shuffle.Park(ctx); err != nil {
				return err
			}
		}
		if err := c.feed(ctx, rank, 0, c.shuffle.Input(rank)); err != nil {
			return err
		}
	}
	return nil
}

// feedAll runs each input.
func (c *coGroup) feedAll(ctx context.Context, fraction float64, sinkOf func(rank int) table.Sink) (err error) {
	for rank := 0; rank < len(c.inputs) && err == nil; rank++ {
		err = c.feed(ctx, rank, fraction, sinkOf(rank))
	}
	return err
}

// feed runs an input, and gives sink the columns that the shuffle takes.
func (c *coGroup) feed(ctx context.Context, rank int, fraction float64, sink table.Sink) error {
	if len(c.plan.Common) > 0 {
		sink = c.refuseNulls(rank, sink)
	}
	return c.inputs[rank].run(ctx, fraction, project(c.program.Columns[rank], sink))
}

// refuseNulls fails on a NULL in a common field, unless the query says where it belongs.
func (c *coGroup) refuseNulls(rank int, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*vector.Batch] {
		return func(ctx context.Context, batch *vector.Batch) error {
			for i, field := range c.plan.Common {
				column := batch.Columns[len(c.plan.Keys)+i]
				for row := 0; field.RefusesNull && column.HasNulls() && row < batch.Len; row++ {
					if column.IsNull(row) {
						err := diag.Data(batch.Place(row), "%s.%s is NULL, so it is not known where the row belongs among those of the other inputs", c.plan.Sources[rank].Name, field.Name)
						return diag.At(field.Span, err.WithHint("write ORDER BY %[1]s NULLS FIRST or %[1]s NULLS LAST, or drop such rows with WHERE", diag.Name(field.Name)))
					}
				}
			}
			return next.Write(ctx, batch)
		}
	})
}

func (c *coGroup) measure(actual *explain.Actual, tree *explain.Tree) {
	c.spaceOwner.measure(actual, tree)
	if c.shuffle != nil {
		actual.PeakBytes += c.shuffle.PeakBytes()
		actual.SpilledBytes += c.shuffle.Spilled()
	}
	if c.groupStats != nil {
		tree.Details = append(tree.Details, c.groupStats.details()...)
	}
}

var sampleKeys = fastpath.New("sample a shuffle's keys")
