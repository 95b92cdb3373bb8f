package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

func values(plan *physical.Values) producer {
	return func(ctx context.Context, _ float64, sink table.Sink) error {
		out := table.NewNumbering(sink)
		batch := vector.NewBatch(plan.Fields)
		return flow.OneMorsel(ctx, out, 0, func() error {
			for rows := range slices.Chunk(plan.Rows, vector.BatchRows) {
				if err := computeRows(rows, batch); err != nil {
					return err
				}
				if err := out.Emit(ctx, batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func computeRows(rows [][]*expr.Expr, batch *vector.Batch) (err error) {
	batch.Len = len(rows)
	for i, column := range batch.Columns {
		column.Reset(column.Class(), len(rows))
		for row, exprs := range rows {
			value := exprs[i].Value
			if !exprs[i].IsConstant() {
				if value, err = expr.NewEvaluator(exprs[i]).Eval(&expr.Batch{Len: 1}, nil); err != nil {
					return err
				}
			}
			column.Set(row, value, 0)
		}
	}
	return nil
}

// ValueOf returns the sink that sets a subquery's value from its rows.
func ValueOf(scalar *physical.Scalar) table.Sink {
	var mu sync.Mutex
	rows := 0
	return flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		rows += batch.Len
		if rows > 1 {
			return scalar.ManyRows()
		}
		scalar.Cell.Value = new(vector.Vector)
		scalar.Cell.Value.Save(batch.Columns[0], 0)
		return nil
	})
}
