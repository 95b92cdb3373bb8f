package join

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// Sink returns the sink for the left side's rows. It forgets what an earlier one matched.
func (l *Lookup) Sink(output table.Sink) table.Sink {
	l.right.matched.reset(l.right.rows.Len)
	return l.probing(l.plan, output, func(p *prober) flow.Each[*tuple.Batch] { return l.newFinder(l.plan, p.probe) })
}

// Unmatched returns the sink that ends a right or full join. It takes the store of right rows again, once all
// left rows are in.
func (l *Lookup) Unmatched(output table.Sink) table.Sink {
	return l.probing(l.plan, output, func(p *prober) flow.Each[*tuple.Batch] {
		// A batch only stands for a range of places. The rows at those may be others, but each has its turn.
		return func(ctx context.Context, batch *tuple.Batch) error {
			return p.writeUnmatched(ctx, l.right.rows, int(batch.Position), int(batch.Position)+batch.Len, l.right.matched, 0)
		}
	})
}

// Sieve computes a semi or anti join from a lookup of its reverse. First mark takes all of its right rows, and
// notes which keys they have. Then sift takes its left rows again.
func (l *Lookup) Sieve(plan *planner.Join, output table.Sink) (mark, sift table.Sink) {
	var met marks
	met.reset(l.keys.Len())
	mark = flow.SinkFunc[*tuple.Batch](func() table.Writer {
		return l.newFinder(l.plan, func(_ context.Context, _ *tuple.Batch, groups []int32) error {
			met.setAll(groups, 0)
			return nil
		})
	})
	return mark, l.probing(plan, output, func(p *prober) flow.Each[*tuple.Batch] {
		return l.newFinder(plan, func(ctx context.Context, rows *tuple.Batch, groups []int32) error {
			for i, group := range groups {
				if group >= 0 && !met.has(int(group)) {
					groups[i] = -1
				}
			}
			return p.probe(ctx, rows, groups)
		})
	})
}

// probing returns a sink whose workers each have a prober that writes to output.
func (l *Lookup) probing(plan *planner.Join, output table.Sink, newWrite func(*prober) flow.Each[*tuple.Batch]) table.Sink {
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		numbering := table.NewNumbering(output)
		p := newProber(plan, &l.right, func(ctx context.Context, rows *tuple.Batch, _ []int32) error { return numbering.Emit(ctx, rows) })
		return flow.Writing(numbering, newWrite(p))
	})
}

// newFinder returns a writer that passes on a join's left rows with the group of each, or -1.
func (l *Lookup) newFinder(plan *planner.Join, next emit) flow.Each[*tuple.Batch] {
	keys, probe := expr.NewList(plan.LeftKeys), new(hashing.Probe)
	return func(ctx context.Context, batch *tuple.Batch) error {
		if err := keys.EvalBatch(batch); err != nil {
			return err
		}
		groups := l.keys.Find(probe, keys.Values, batch.Len)
		for _, key := range keys.Values {
			for i := 0; key.HasNulls() && i < batch.Len; i++ {
				if key.IsNull(i) {
					groups[i] = -1
				}
			}
		}
		return next(ctx, batch, groups)
	}
}
