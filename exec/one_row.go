package exec

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

type oneRow struct{ over }

func (oneRow) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	writer := sinks[0].NewWriter()
	return flow.OnePiece(ctx, writer, 0, func() error { return writer.Write(ctx, &tuple.Batch{Len: 1}) })
}
