package records

import (
	"context"
	"iter"
	"slices"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// chunkRows is how many structs a thread takes at a time.
const chunkRows = 4 * vector.BatchRows

// Chunks yields the structs of one scan. A chunk is not changed once it is given. stopped returns an error once they are not wanted.
type Chunks[T any] func(stopped func() error, yield func([]T) bool) error

// ChunksOf returns those of a slice.
func ChunksOf[T any](rows []T) Chunks[T] {
	return func(_ func() error, yield func([]T) bool) error {
		slices.Chunk(rows, chunkRows)(yield)
		return nil
	}
}

// FromStructs returns a table of structs. count is their number, or -1.
func FromStructs[T any](in *format.Inputs, count int, chunks Chunks[T]) (_ format.Table, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	t := &structTable[T]{Inputs: in, own: tuple.SchemaOf[T](), count: count, chunks: chunks}
	if t.fields, err = Fields(in, t.own); err != nil {
		return t, err
	}
	t.fields, err = in.Override(t.fields, false)
	return t, err
}

type structTable[T any] struct {
	*format.Inputs
	own, fields types.Schema
	count       int
	chunks      Chunks[T]
}

func (*structTable[T]) Close() error { return nil }

func (t *structTable[T]) Info() table.Info {
	const fieldBytes = 12
	return table.Info{Label: t.Label, Columns: table.Columns(t.fields), Bytes: max(-1, int64(t.count*len(t.own)*fieldBytes)), GoNames: t.Declared == nil}
}

func (t *structTable[T]) Scan(_ context.Context, request table.Request) (table.Source, error) {
	match, err := (&Matcher{Inputs: t.Inputs, All: t.fields, Wanted: request.Fields}).Match(t.Label, t.own)
	if err != nil {
		return nil, err
	}
	s := &structSource[T]{label: t.Label, match: match}
	for _, column := range match.Columns {
		s.fields = append(s.fields, t.own[column])
	}
	s.next, s.stop = iter.Pull(func(yield func([]T) bool) { s.err = t.chunks(func() error { return s.claim.Err() }, yield) })
	return s, nil
}

type structSource[T any] struct {
	label  string
	match  *Match
	fields types.Schema
	next   func() ([]T, bool)
	stop   func()
	claim  context.Context // of the worker that calls next
	err    error           // that ended the chunks
	row    int64
}

func (s *structSource[T]) NewReader() flow.Reader[*vector.Batch] { return &structReader[T]{source: s} }

func (s *structSource[T]) Close() (err error) {
	defer diag.Recover(diag.ErrUser, &err)
	s.stop()
	return nil
}

type structReader[T any] struct {
	source  *structSource[T]
	adapter Adapter
	values  []T
	row     int64
}

func (r *structReader[T]) Claim(ctx context.Context, _ int) (claimed bool, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	r.source.claim = ctx
	r.values, claimed = r.source.next()
	r.row = r.source.row
	r.source.row += int64(len(r.values))
	return claimed, r.source.err
}

func (r *structReader[T]) Read(_ context.Context, emit func(*vector.Batch) error) error {
	s := r.source
	r.adapter.Use(s.match)
	for from := 0; from < len(r.values); from += vector.BatchRows {
		if err := govalue.FillFromStructs(&r.adapter.In, s.fields, r.values[from:min(from+vector.BatchRows, len(r.values))]); err != nil {
			return err
		}
		batch, err := r.adapter.Adapt(s.label, r.row+int64(from), uint64(r.row)+uint64(from))
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
