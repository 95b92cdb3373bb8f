package exec

import (
	"context"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// streamEnd is the morsel and the position that follow some rows.
type streamEnd struct {
	morsel   int
	position uint64
}

// runInTurn makes the morsels and positions of each input follow those of the one before.
func runInTurn(ctx context.Context, sink table.Sink, inputs ...operator) error {
	if len(inputs) == 1 {
		return inputs[0].run(ctx, 0, sink)
	}
	var mu sync.Mutex
	var end streamEnd
	for _, input := range inputs {
		start := end
		err := input.run(ctx, 0, table.TakingDeferred(flow.SinkFunc[*vector.Batch](func() table.Writer {
			return &renumberer{Writer: sink.NewWriter(), start: start, closed: func(own streamEnd) {
				mu.Lock()
				defer mu.Unlock()
				end = streamEnd{max(end.morsel, own.morsel), max(end.position, own.position)}
			}}
		}), table.TakesDeferred(sink)))
		if err != nil {
			return err
		}
	}
	return nil
}

// renumberer moves the morsels and positions of an input to after start.
type renumberer struct {
	table.Writer
	start, end streamEnd
	closed     func(end streamEnd)
}

func (r *renumberer) Begin(morsel int) {
	r.end.morsel = r.start.morsel + morsel + 1
	r.Writer.Begin(r.start.morsel + morsel)
}

func (r *renumberer) Write(ctx context.Context, batch *vector.Batch) error {
	shifted := *batch
	shifted.Position += r.start.position
	r.end.position = shifted.Position + uint64(batch.Len)
	return r.Writer.Write(ctx, &shifted)
}

func (r *renumberer) Close(ctx context.Context) error {
	r.closed(r.end)
	return r.Writer.Close(ctx)
}
