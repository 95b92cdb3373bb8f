package exec

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/reduce"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/exec/usercode"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// coGroup sorts its inputs into one stream, and reduces that.
type coGroup struct {
	query   *Query
	program *reduce.Program
	inputs  []operator
	// The ranks of the inputs that are shuffled, and of those that are merged as they come.
	shuffled, merged []int

	// consumer, if it is not nil, takes the sorted stream in place of a reducer. titles then say what it does.
	consumer func(*hold.Space, table.Sink) flow.Sink[*shuffle.Sorted]
	titles   []string

	// receives is set if its rows come from the tasks of a cluster, and not from its inputs.
	receives bool

	cutoff  *table.Cutoff // if only the first rows are needed
	space   *hold.Space
	shuffle *shuffle.Shuffle
	reducer *reduce.Sink
}

func (q *Query) newCoGroup(plan *planner.CoGroup, inputs []operator) *coGroup {
	c := &coGroup{query: q, program: reduce.NewProgram(plan), inputs: inputs}
	for rank, input := range plan.Inputs {
		if input.Presorted {
			c.merged = append(c.merged, rank)
		} else {
			c.shuffled = append(c.shuffled, rank)
		}
	}
	// Merging costs a little for every row, so it is not worth it for a small part of them.
	mergedBytes, _ := c.sizeOf(c.merged)
	if shuffledBytes, _ := c.sizeOf(c.shuffled); mergedBytes >= 0 && mergedBytes < shuffledBytes/4 {
		c.shuffleAll()
	}
	if plan.Top > 0 {
		c.cutoff = new(table.Cutoff)
		if columns := c.program.Columns[0]; len(plan.Keys) > 0 && !slices.ContainsFunc(columns, (*expr.Expr).CanFail) {
			if scan, field := scanOf(inputs[0], columns[0]); scan != nil && boundByTop.On() {
				scan.cutoff, c.cutoff.Field = c.cutoff, field
			}
		}
	}
	q.stages += 1 + len(c.merged)/3
	return c
}

func (c *coGroup) shuffleAll() {
	c.shuffled, c.merged = slices.Sorted(slices.Values(append(c.shuffled, c.merged...))), nil
}

// takeRanges makes the co-group reduce one range of a cluster's shuffle.
func (c *coGroup) takeRanges() {
	c.shuffleAll()
	c.receives, c.program.Layout.Sliced = true, true
}

func (c *coGroup) config() shuffle.Config {
	config := c.query.shuffle
	config.Top, config.Cutoff = c.program.Plan.Top, c.cutoff
	return config
}

func (c *coGroup) sizeOf(ranks []int) (total int64, canSample bool) {
	canSample = true
	for _, rank := range ranks {
		bytes, ok := c.inputs[rank].size()
		if bytes < 0 {
			return -1, false
		}
		total, canSample = total+bytes, canSample && ok
	}
	return total, canSample
}

func (c *coGroup) size() (int64, bool) {
	bytes, _ := c.sizeOf(slices.Concat(c.shuffled, c.merged))
	return bytes, false
}

func (c *coGroup) run(ctx context.Context, _ float64, sinks ...table.Sink) (err error) {
	config := c.config()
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
	drive := func(sink flow.Sink[*shuffle.Sorted]) error {
		if len(c.merged) == 0 {
			sink = c.query.status.countSorted(c.shuffle.Bytes(), sink)
			defer c.query.status.toSort.Store(0)
		}
		return flow.Run(ctx, config.Workers, sorted, sink)
	}
	if c.consumer != nil {
		c.space = hold.NewSpace(config)
		return cmp.Or(drive(c.consumer(c.space, sinks[0])), c.space.Close())
	}
	if code := c.program.Plan.Reducer; code != nil {
		return usercode.Reduce(ctx, c.query.job(code, sinks), c.program, drive)
	}
	c.reducer = &reduce.Sink{Program: c.program, Outputs: sinks, BatchBytes: config.MaxRangeBytes}
	return drive(c.reducer)
}

func (c *coGroup) sort(ctx context.Context) (_ flow.Source[*shuffle.Sorted], err error) {
	if c.receives {
		err = c.query.task.Receive(func(block []byte) error { return c.shuffle.AddPacked(ctx, block) })
	} else if err = c.sample(ctx); err == nil {
		err = c.feedAll(ctx, 0, c.shuffle.Input)
	}
	if err != nil {
		return nil, err
	}
	return c.shuffle.Sorted(ctx)
}

func (c *coGroup) sample(ctx context.Context) error {
	bytes, canSample := c.sizeOf(c.shuffled)
	fraction := c.shuffle.SampleFraction(bytes)
	if !canSample || fraction == 0 || !sampleKeys.On() {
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

// feedAll runs each input that is shuffled.
func (c *coGroup) feedAll(ctx context.Context, fraction float64, sinkOf func(rank int) table.Sink) (err error) {
	for i := 0; i < len(c.shuffled) && err == nil; i++ {
		readInAnyOrder(c.inputs[c.shuffled[i]])
		err = c.feed(ctx, c.shuffled[i], fraction, sinkOf(c.shuffled[i]))
	}
	return err
}

// feed runs an input, and gives sink the columns that the shuffle takes.
func (c *coGroup) feed(ctx context.Context, rank int, fraction float64, sink table.Sink) error {
	if len(c.program.Plan.Common) > 0 {
		sink = c.refuseNulls(rank, sink)
	}
	return c.inputs[rank].run(ctx, fraction, project(c.program.Columns[rank], sink))
}

// refuseNulls fails on a NULL in a common field, unless the query says where it belongs.
func (c *coGroup) refuseNulls(rank int, next table.Sink) table.Sink {
	plan := c.program.Plan
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		return func(ctx context.Context, batch *tuple.Batch) error {
			for i, field := range plan.Common {
				column := batch.Columns[len(plan.Keys)+i]
				for row := 0; field.RefusesNull && column.HasNulls() && row < batch.Len; row++ {
					if column.IsNull(row) {
						err := diag.Data(batch.Place(row), "%s.%s is NULL, so it is not known where the row belongs among those of the other inputs", plan.Inputs[rank].Name, field.Name)
						return diag.At(field.Span, err.WithHint("write ORDER BY %[1]s NULLS FIRST or %[1]s NULLS LAST, or drop such rows with WHERE", diag.Name(field.Name)))
					}
				}
			}
			return next.Write(ctx, batch)
		}
	})
}

func (c *coGroup) explain() *planner.Tree {
	plan := c.program.Plan
	tree := &planner.Tree{Title: strings.Join(c.titles, ", then "), Details: []string{"sort key: " + plan.OrderText()}}
	if c.titles == nil {
		tree.Title = planner.Title(plan)
	}
	if plan.Top > 0 {
		tree.Details = append(tree.Details, fmt.Sprintf("keeps only the first %d rows", plan.Top))
	}
	describe := func(ranks []int, how string) {
		var names []string
		for _, rank := range ranks {
			names = append(names, plan.Inputs[rank].Name)
		}
		if len(names) > 0 {
			tree.Details = append(tree.Details, how+": "+strings.Join(names, ", "))
		}
	}
	describe(c.shuffled, "split into key ranges, each sorted on its own")
	describe(c.merged, "merged as a stream, with no sort")
	if c.reducer != nil && plan.Census != nil {
		census := &c.reducer.Census
		text := fmt.Sprintf("groups: %d", census.Groups)
		if census.Groups > 0 {
			text += fmt.Sprintf(", the largest with %d rows (%s)", census.Largest, census.LargestKey)
		}
		tree.Details = append(tree.Details, text)
		for rank := 0; rank < len(census.Lacking) && len(plan.Inputs) > 1; rank++ {
			tree.Details = append(tree.Details, fmt.Sprintf("groups that lack %s: %d", plan.Inputs[rank].Name, census.Lacking[rank]))
		}
	}
	for rank, input := range c.inputs {
		tree.Children = append(tree.Children, input.explain())
		tree.Children[rank].Title = plan.Inputs[rank].Name + ": " + tree.Children[rank].Title
	}
	return tree
}

func (c *coGroup) usage() (peak, spilled int64) {
	if c.shuffle == nil {
		return 0, 0
	}
	peak, spilled = c.space.Usage()
	return peak + c.shuffle.PeakBytes(), spilled + c.shuffle.Spilled()
}

var boundByTop = fastpath.New("bound a scan by a top-N")

var sampleKeys = fastpath.New("sample a shuffle's keys")
