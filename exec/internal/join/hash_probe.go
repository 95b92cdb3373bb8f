package join

import (
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Probe returns the sink for the probe side's rows. It forgets what an earlier one matched.
func (t *HashTable) Probe(output table.Sink) table.Sink {
	t.build.matched.reset(t.build.rows.Len)
	return flow.SinkFunc[*vector.Batch](func() table.Writer {
		p := newProber(t.plan, &t.build, table.NewNumbering(output))
		keys, probe := expr.NewList(t.plan.ProbeKeys), new(hashing.Probe)
		return flow.Writing(p.output, func(ctx context.Context, batch *vector.Batch) error {
			if err := keys.EvalBatch(batch); err != nil {
				return err
			}
			groups := t.keys.Find(probe, keys.Values, batch.Len)
			for k, key := range keys.Values {
				for i := 0; !t.plan.NullsEqual[k] && key.HasNulls() && i < batch.Len; i++ {
					groups[i] |= int32(key.Presence(i)) - 1
				}
			}
			return p.probe(ctx, batch, groups)
		})
	})
}

// YieldBuildRows writes the build rows that the join yields alone, once all probe rows are in.
func (t *HashTable) YieldBuildRows(ctx context.Context, workers int, output table.Sink) error {
	rows := t.build.rows
	starts := flow.Counted((rows.Len+rowstore.MorselRows-1)/rowstore.MorselRows, func() flow.ReadFunc[int] {
		return func(_ context.Context, morsel int, emit func(int) error) (err error) {
			for from := morsel * rowstore.MorselRows; from < min((morsel+1)*rowstore.MorselRows, rows.Len) && err == nil; from += vector.BatchRows {
				err = emit(from)
			}
			return err
		}
	})
	return flow.Run(ctx, workers, starts, flow.SinkFunc[int](func() flow.Writer[int] {
		p := newProber(t.plan, &t.build, table.NewNumbering(output))
		return flow.Writing(p.output, func(ctx context.Context, from int) error {
			return p.yieldBuildRows(ctx, rows, from, min(from+vector.BatchRows, rows.Len), t.build.matched.has, nil)
		})
	}))
}
