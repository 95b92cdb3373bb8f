package exec

import (
	"context"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// rowLimit refuses a row of an operator that is too large. Many columns may share one long string at no cost,
// until the next operator copies each.
type rowLimit struct {
	operator
	maxRow int
}

func (l rowLimit) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	checked := make([]table.Sink, len(sinks))
	for i, sink := range sinks {
		checked[i] = table.TakingDeferred(flow.Step(sink, l.newWrite), table.TakesDeferred(sink))
	}
	return l.operator.run(ctx, fraction, checked...)
}

func (l rowLimit) newWrite(next table.Writer) flow.Each[*vector.Batch] {
	return func(ctx context.Context, batch *vector.Batch) error {
		total := 0
		for _, column := range batch.Columns {
			total += column.TextBound()
		}
		for row := 0; row < batch.Len && total > l.maxRow; row++ {
			if textOf(batch, row) > l.maxRow {
				return mem.RowTooLarge(batch.Place(row), l.maxRow)
			}
		}
		return next.Write(ctx, batch)
	}
}

func textOf(batch *vector.Batch, row int) (size int) {
	for _, column := range batch.Columns {
		if column.Class() == vector.String && !column.IsDeferred() && !column.IsNull(row) {
			size += len(column.Strings[row])
		}
	}
	return size
}

// reserveValue counts the value of a subquery, which is held until the query ends, if the query's memory is capped.
func (q *Query) reserveValue(scalar *physical.Scalar) error {
	const small = 4 * mem.KiB
	bytes := int64(scalar.Cell.Value.TextBound())
	if q.config.MostMemory == 0 || bytes <= small || q.shuffle.Account.TryReserve(bytes) {
		return nil
	}
	return diag.New(diag.ErrBudget, "the values of this query's subqueries are too large for its memory")
}
