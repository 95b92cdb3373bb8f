package exec

import (
	"context"
	"errors"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// limit passes rows in order, as one morsel, and stops its input once it has enough.
type limit struct {
	input       operator
	skip, count int64
}

func (l limit) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	shared := &limiter{next: sinks[0].NewWriter(), skip: l.skip, left: l.count, enough: errors.New("enough rows")}
	return flow.OneMorsel(ctx, shared.next, 0, func() error {
		if l.count == 0 {
			return nil
		}
		err := l.input.run(ctx, 0, flow.SinkFunc[*vector.Batch](func() table.Writer { return &limitWriter{limiter: shared} }))
		if errors.Is(err, shared.enough) {
			return nil
		}
		return err
	})
}

// limiter belongs to the morsel whose turn it is.
type limiter struct {
	next       table.Writer
	skip, left int64
	enough     error
	turns      flow.Relay[struct{}]
	part       vector.Batch
}

type limitWriter struct {
	*limiter
	morsel  int
	hasTurn bool
}

func (w *limitWriter) Begin(morsel int)          { w.morsel, w.hasTurn = morsel, morsel == 0 }
func (*limitWriter) Close(context.Context) error { return nil }

func (w *limitWriter) awaitTurn(ctx context.Context) (err error) {
	if !w.hasTurn {
		_, err = w.turns.Take(ctx, w.morsel)
		w.hasTurn = true
	}
	return err
}

func (w *limitWriter) End(ctx context.Context) error {
	if err := w.awaitTurn(ctx); err != nil {
		return err
	}
	w.turns.Pass(w.morsel+1, struct{}{})
	return nil
}

func (w *limitWriter) Write(ctx context.Context, batch *vector.Batch) error {
	if err := w.awaitTurn(ctx); err != nil {
		return err
	}
	from := min(w.skip, int64(batch.Len))
	count := int64(batch.Len) - from
	w.skip -= from
	if w.left > 0 {
		count = min(count, w.left)
		w.left -= count
	}
	if count == 0 {
		return nil
	}
	if err := w.next.Write(ctx, w.part.View(batch, int(from), int(from+count))); err != nil || w.left != 0 {
		return err
	}
	return w.enough
}
