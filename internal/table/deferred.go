package table

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// DeferredSink is a sink that may take deferred columns. Any other is only given their values.
type DeferredSink interface {
	Sink
	TakesDeferred() bool
}

// TakesDeferred reports whether a sink takes deferred columns.
func TakesDeferred(sink Sink) bool {
	deferred, ok := sink.(DeferredSink)
	return ok && deferred.TakesDeferred()
}

// TakingDeferred returns a sink with the answer that [TakesDeferred] is to give for it.
func TakingDeferred(sink Sink, takes bool) Sink { return deferredSink{sink, takes} }

type deferredSink struct {
	Sink
	takes bool
}

func (s deferredSink) TakesDeferred() bool { return s.takes }

// Materializing returns a sink that takes deferred columns, and reads them if the next does not.
func Materializing(next Sink) Sink {
	if TakesDeferred(next) {
		return next
	}
	return flow.Step(next, func(next Writer) flow.Each[*vector.Batch] {
		var out, part vector.Batch
		var scratch []vector.Vector
		return func(ctx context.Context, batch *vector.Batch) (err error) {
			if !batch.HasDeferred() {
				return next.Write(ctx, batch)
			}
			columns := vector.Resized(out.Columns, len(batch.Columns))
			scratch = vector.Resized(scratch, len(columns))
			for i, column := range batch.Columns {
				if columns[i], err = column.Select(nil, &scratch[i]); err != nil {
					return err
				}
			}
			out = *batch
			out.Columns = columns
			return WriteCut(ctx, next, &out, &part)
		}
	})
}
