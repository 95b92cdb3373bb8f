package table

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// Numbering is the output of a writer whose rows are not those of its input. It gives them positions.
type Numbering struct {
	flow.Lifecycle
	Morsel   int
	next     Writer
	position uint64
	part     vector.Batch
}

// NewNumbering returns one worker's way to a sink.
func NewNumbering(sink Sink) *Numbering {
	next := sink.NewWriter()
	return &Numbering{Lifecycle: next, next: next}
}

// Begin starts a morsel.
func (n *Numbering) Begin(morsel int) {
	n.Morsel = morsel
	n.position = uint64(morsel) << 32
	n.next.Begin(morsel)
}

// Emit sets a batch's position and writes it.
func (n *Numbering) Emit(ctx context.Context, batch *vector.Batch) error {
	batch.Position = n.position
	n.position += uint64(batch.Len)
	return WriteCut(ctx, n.next, batch, &n.part)
}

// WriteCut writes a batch, in parts if it has too much text. part is working memory.
func WriteCut(ctx context.Context, to Writer, batch, part *vector.Batch) error {
	return batch.Cut(part, func(rows *vector.Batch) error {
		if err := to.Write(ctx, rows); err != nil || rows == batch {
			return err
		}
		return ctx.Err()
	})
}

// Counting returns a sink that adds to rows all that it passes on.
func Counting(rows *atomic.Int64, next Sink) Sink {
	return TakingDeferred(flow.Step(next, func(next Writer) flow.Each[*vector.Batch] {
		return func(ctx context.Context, batch *vector.Batch) error {
			rows.Add(int64(batch.Len))
			return next.Write(ctx, batch)
		}
	}), TakesDeferred(next))
}
