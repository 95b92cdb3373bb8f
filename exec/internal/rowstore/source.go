package rowstore

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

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
