package hold

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// Source returns the store's rows, with a few chunks to a piece.
func (s *Store) Source() table.Source { return &source{store: s, left: s.chunks} }

type source struct {
	store *Store
	left  []chunk
}

func (*source) Close() error { return nil }

func (s *source) NewReader() flow.Reader[*tuple.Batch] {
	r := &reader{source: s}
	r.cursor = s.store.NewCursor(&r.err)
	return r
}

type reader struct {
	*source
	claimed []chunk
	cursor  *Cursor
	err     error
}

func (r *reader) Claim(context.Context, int) (bool, error) {
	const pieceChunks = 8
	n := min(pieceChunks, len(r.left))
	r.claimed, r.left = r.left[:n], r.left[n:]
	return n > 0, nil
}

func (r *reader) Read(_ context.Context, emit func(*tuple.Batch) error) error {
	for i := 0; i < len(r.claimed) && r.err == nil; i++ {
		if r.cursor.Seek(r.claimed[i].start); r.err == nil {
			r.err = emit(&tuple.Batch{Columns: r.cursor.Rows.Columns, Len: r.cursor.Rows.Len, Position: uint64(r.cursor.Start)})
		}
	}
	return r.err
}
