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
	holder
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
	fold := func(next table.Sink) table.Sink {
		exprs := p.plan.Exprs()
		groups := p.groups.Sink(next, fraction > 0)
		if p.plan.SketchBytes() > 0 && wantsLongerBatches(exprs) {
			return flow.SinkFunc[*vector.Batch](func() table.Writer { return &lengthener{Writer: groups.NewWriter()} })
		}
		return computing(exprs, groups)
	}
	if fraction > 0 {
		return cmp.Or(p.input.run(ctx, fraction, fold(sinks[0])), p.free())
	}
	return runInTurn(ctx, sinks[0], step(p.input, fold), producer(func(ctx context.Context, _ float64, sink table.Sink) error {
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

// lengthener joins short batches, across morsels too, and cuts long ones.
type lengthener struct {
	table.Writer
	rows, part vector.Batch
	bytes      int
}

func (l *lengthener) Write(ctx context.Context, batch *vector.Batch) error {
	for from := 0; from < batch.Len; from += l.part.Len {
		l.part.View(batch, from, min(batch.Len, from+sketchRows-l.rows.Len))
		if l.rows.Len == 0 {
			l.rows.Copy(&l.part)
		} else {
			for i, column := range l.part.Columns {
				l.rows.Columns[i].Append(column)
			}
			l.rows.Len += l.part.Len
		}
		l.bytes += l.part.Bytes()
		if l.rows.Len == sketchRows || l.bytes > 4*vector.BatchBytes {
			if err := l.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lengthener) flush(ctx context.Context) error {
	if l.rows.Len == 0 {
		return nil
	}
	defer func() { l.rows.Len, l.bytes = 0, 0 }()
	return l.Writer.Write(ctx, &l.rows)
}

func (l *lengthener) Close(ctx context.Context) error {
	if err := l.flush(ctx); err != nil {
		return err
	}
	return l.Writer.Close(ctx)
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
