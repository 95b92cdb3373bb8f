package exec

import (
	"context"

	"github.com/pql/pql/exec/combine"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// combiner aggregates in a hash table for each worker, which overflows into the shuffle after it.
type combiner struct {
	query *Query
	plan  *planner.Combine
	input operator
	held  int64
}

func (c *combiner) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	sink := combine.New(c.plan, c.query.shuffle, sinks[0], combine.Input{Sample: fraction > 0, Part: c.query.config.Cluster})
	defer func() { c.held = sink.PeakBytes() }()
	if err := c.input.run(ctx, fraction, sink); err != nil {
		return err
	}
	return sink.Finish(ctx)
}

func (c *combiner) size() (int64, bool)          { return c.input.size() }
func (c *combiner) usage() (peak, spilled int64) { return c.held, 0 }

func (c *combiner) explain() *planner.Tree {
	return &planner.Tree{Title: planner.Title(c.plan) + ", in a hash table for each thread", Children: []*planner.Tree{c.input.explain()}}
}
