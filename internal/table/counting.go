package table

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// Counting returns a sink that adds to rows all that it passes on.
func Counting(rows *atomic.Int64, next Sink) Sink {
	return TakingDeferred(flow.Step(next, func(next Writer) flow.Each[*vector.Batch] {
		return func(ctx context.Context, batch *vector.Batch) error {
			rows.Add(int64(batch.Len))
			return next.Write(ctx, batch)
		}
	}), TakesDeferred(next))
}
