package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/pql/pql/exec/internal/hashagg"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// partialAggregate yields partial results. If its plan is final, it keeps the whole groups for a [hashAggregate].
type partialAggregate struct {
	spaceOwner
	plan   *physical.PartialAggregate
	input  operator
	groups *hashagg.Aggregation
}

func (q *Query) newPartialAggregate(plan *physical.PartialAggregate, input operator) *partialAggregate {
	q.partials[plan] = &partialAggregate{query: q, plan: plan, input: input}
	return q.partials[plan]
}

func (p *partialAggregate) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	p.groups = hashagg.New(p.plan, p.open(true), p.query.shuffle.Workers, p.query.shuffle.MaxRow)
	aggregating := func(next table.Sink) table.Sink {
		exprs := p.plan.Exprs()
		groups := p.groups.Sink(next, fraction > 0)
		if p.plan.SketchBytes() > 0 && wantsLongerBatches(exprs) {
			return flow.SinkFunc[*vector.Batch](func() table.Writer { return &coalescer{Writer: groups.NewWriter()} })
		}
		return computing(exprs, groups)
	}
	if fraction > 0 {
		return cmp.Or(p.input.run(ctx, fraction, aggregating(sinks[0])), p.free())
	}
	return runInTurn(ctx, sinks[0], streaming(p.input, aggregating), producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		if p.groups.IsComplete() {
			return nil
		}
		return p.yield(ctx, sink)
	}))
}

// yield writes the groups that it holds, and frees them.
func (p *partialAggregate) yield(ctx context.Context, sink table.Sink) error {
	return cmp.Or(flow.Run(ctx, p.query.shuffle.Workers, p.groups.Groups(), sink), p.free())
}

func (p *partialAggregate) free() error {
	p.groups = nil
	return p.space.Close()
}

// sketchRows is how many rows are worth bringing a sketch into the cache for. The working memory of an expression holds as many.
const sketchRows = 256

// wantsLongerBatches reports whether some expressions are so many that their batches would be short, and care neither
// where a row came from nor how many they are given.
func wantsLongerBatches(exprs []*expr.Expr) bool {
	minds := func(e *expr.Expr) bool { return e.CanFail() || e.IsVolatile() || grows(e) }
	return vector.RowsPerBatch(expr.CountParts(exprs)/2) < sketchRows && !slices.ContainsFunc(exprs, minds)
}

// coalescer joins short batches, across morsels too, and cuts long ones.
type coalescer struct {
	table.Writer
	rows, part vector.Batch
	bytes      int
}

func (c *coalescer) Write(ctx context.Context, batch *vector.Batch) error {
	for from := 0; from < batch.Len; from += c.part.Len {
		c.part.View(batch, from, min(batch.Len, from+sketchRows-c.rows.Len))
		if c.rows.Len == 0 {
			c.rows.Copy(&c.part)
		} else {
			for i, column := range c.part.Columns {
				c.rows.Columns[i].Append(column)
			}
			c.rows.Len += c.part.Len
		}
		c.bytes += c.part.Bytes()
		if c.rows.Len == sketchRows || c.bytes > 4*vector.BatchBytes {
			if err := c.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *coalescer) flush(ctx context.Context) error {
	if c.rows.Len == 0 {
		return nil
	}
	defer func() { c.rows.Len, c.bytes = 0, 0 }()
	return c.Writer.Write(ctx, &c.rows)
}

func (c *coalescer) Close(ctx context.Context) error {
	if err := c.flush(ctx); err != nil {
		return err
	}
	return c.Writer.Close(ctx)
}

// hashAggregate yields the groups of its partial aggregate. If those turn out not to fit, its co-group sorts and merges them.
type hashAggregate struct {
	*coGroup
	partial *partialAggregate
}

func (h *hashAggregate) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	return runInTurn(ctx, sinks[0], h.coGroup, producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		if h.partial.groups == nil {
			return nil
		}
		return h.partial.yield(ctx, project(h.plan.Finals, sink))
	}))
}
