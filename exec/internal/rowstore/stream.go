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

// MorselRows suits rows on which little work is done.
const MorselRows = 8 * vector.BatchRows

// Source returns the store's rows, with so many to a morsel.
func (s *Store) Source(morselRows int) table.Source {
	return flow.Counted((s.rows+morselRows-1)/morselRows, func() flow.ReadFunc[*vector.Batch] {
		var failure error
		var part vector.Batch
		cursor := s.NewCursor(&failure)
		return func(_ context.Context, morsel int, emit func(*vector.Batch) error) (err error) {
			for row, end := morsel*morselRows, min((morsel+1)*morselRows, s.rows); row < end && err == nil; row += part.Len {
				from := cursor.Seek(row)
				if failure != nil {
					return failure
				}
				part.View(cursor.Rows, from, min(cursor.Rows.Len, from+end-row))
				part.Position = uint64(row)
				err = emit(&part)
			}
			return err
		}
	})
}
