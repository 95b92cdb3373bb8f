package exec

import (
	"context"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

type unionMark struct {
	morsel   int
	position uint64
}

// runInTurn makes the morsels and positions of each input follow those of the one before.
func runInTurn(ctx context.Context, sink table.Sink, inputs ...operator) error {
	if len(inputs) == 1 {
		return inputs[0].run(ctx, 0, sink)
	}
	var mu sync.Mutex
	var end unionMark
	for _, input := range inputs {
		start := end
		err := input.run(ctx, 0, table.TakingDeferred(flow.SinkFunc[*vector.Batch](func() table.Writer {
			return &shifter{Writer: sink.NewWriter(), start: start, closed: func(own unionMark) {
				mu.Lock()
				defer mu.Unlock()
				end = unionMark{max(end.morsel, own.morsel), max(end.position, own.position)}
			}}
		}), table.TakesDeferred(sink)))
		if err != nil {
			return err
		}
	}
	return nil
}

type shifter struct {
	table.Writer
	start, end unionMark
	closed     func(end unionMark)
}

func (s *shifter) Begin(morsel int) {
	s.end.morsel = s.start.morsel + morsel + 1
	s.Writer.Begin(s.start.morsel + morsel)
}

func (s *shifter) Write(ctx context.Context, batch *vector.Batch) error {
	shifted := *batch
	shifted.Position += s.start.position
	s.end.position = shifted.Position + uint64(batch.Len)
	return s.Writer.Write(ctx, &shifted)
}

func (s *shifter) Close(ctx context.Context) error {
	s.closed(s.end)
	return s.Writer.Close(ctx)
}
