package exec

import (
	"context"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// ValueOf returns the sink that sets a subquery's value from its rows.
func ValueOf(scalar *planner.Scalar) table.Sink {
	var mu sync.Mutex
	rows := 0
	return flow.Each[*tuple.Batch](func(_ context.Context, batch *tuple.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		if rows += batch.Len; rows > 1 {
			return diag.New(diag.ErrData, "the subquery %s gives more than one row, where one value is needed", diag.Clip(scalar.Text, 80)).
				WithHint("aggregate them, add LIMIT 1, or compare with IN")
		}
		scalar.Cell.Value = new(vector.Vector)
		scalar.Cell.Value.Save(batch.Columns[0], 0)
		return nil
	})
}
