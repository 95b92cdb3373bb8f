package rowstore

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Sink returns a sink that appends rows to the store, in order.
func (s *Store) Sink() table.Sink {
	queue := flow.NewQueue(s.space.config.MaxRangeBytes, func(_ context.Context, morsel *Store) error {
		if len(morsel.classes) > 0 {
			s.classes = morsel.classes
		}
		for _, c := range morsel.chunks {
			c.start, c.end = s.rows+c.start, s.rows+c.end
			s.chunks = append(s.chunks, c)
		}
		s.rows += morsel.rows
		s.held += morsel.held
		return nil
	})
	return flow.SinkFunc[*vector.Batch](func() table.Writer { return &collector{space: s.space, queue: queue} })
}

// collector gathers each morsel in a store of its own.
type collector struct {
	space  *Space
	queue  *flow.Queue[*Store]
	morsel int
	rows   *Store
}

func (c *collector) Begin(morsel int)          { c.morsel, c.rows = morsel, c.space.NewStore() }
func (*collector) Close(context.Context) error { return nil }

func (c *collector) Write(ctx context.Context, batch *vector.Batch) error {
	return c.rows.Append(ctx, batch, 0, batch.Len)
}

func (c *collector) End(ctx context.Context) error {
	return c.queue.Put(ctx, c.morsel, c.rows, chunkBytes, true)
}
