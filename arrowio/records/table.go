// Package records reads and writes rows that are typed already: Arrow records and Go structs.
package records

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// pieceRows is about how many rows one worker takes at a time.
const pieceRows = 8 * tuple.BatchRows

// stream is the records of one file or reader.
type stream struct {
	array.RecordReader
	name  string
	close func() error
}

type recordTable struct {
	*format.Inputs
	count  int // of streams
	open   func(ctx context.Context, index int) (*stream, error)
	first  *stream // until a scan takes it
	fields tuple.Schema
}

// FileReader returns the function that opens files whose records read gives.
func FileReader(read func(io.Reader) (array.RecordReader, error)) format.Opener {
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		return newTable(ctx, in, len(in.Entries), func(ctx context.Context, index int) (_ *stream, err error) {
			file, err := in.Open(ctx, index)
			if err != nil {
				return nil, err
			}
			s := &stream{name: file.Name, close: file.Close}
			if err = Guard(s.name, func() (err error) { s.RecordReader, err = read(file.Reader(ctx)); return err }); err != nil {
				return nil, errors.Join(err, file.Close())
			}
			s.close = func() error { s.Release(); return file.Close() }
			return s, nil
		})
	}
}

// FromReader returns a table of the records that take returns, which it does only once. They are not released.
func FromReader(ctx context.Context, in *format.Inputs, take func() (array.RecordReader, error)) (format.Table, error) {
	return newTable(ctx, in, 1, func(context.Context, int) (*stream, error) {
		reader, err := take()
		return &stream{reader, in.Label, func() error { return nil }}, err
	})
}

// Guard runs code that decodes a file, and blames the file for its failure. Libraries panic on some damage.
func Guard(file string, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			var known *diag.Error
			if _, inside := cause.(runtime.Error); inside {
				cause = "its sizes do not agree with its contents"
			}
			if err, _ = cause.(error); !errors.As(err, &known) {
				err = diag.Data(diag.Place{File: file}, "it is damaged: %v", cause)
			}
		}
	}()
	if err := decode(); err != nil {
		return diag.Wrap(diag.ErrData, err, "cannot read %s", file)
	}
	return nil
}

func newTable(ctx context.Context, in *format.Inputs, count int, open func(context.Context, int) (*stream, error)) (_ format.Table, err error) {
	t := &recordTable{Inputs: in, count: count, open: open}
	if t.first, err = open(ctx, 0); err != nil {
		return nil, err
	}
	if t.fields, err = Fields(in, tuple.SchemaOfArrow(t.first.Schema().Fields())); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *recordTable) Info() table.Info { return t.Describe(table.Columns(t.fields)) }

func (t *recordTable) Close() error {
	if t.first == nil {
		return nil
	}
	return t.first.close()
}

func (t *recordTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &recordSource{table: t, matcher: Matcher{Inputs: t.Inputs, All: t.fields, Wanted: request.Fields}}
	for i := 0; request.Parts == nil && i < t.count; i++ {
		s.streams = append(s.streams, i)
	}
	for _, part := range request.Parts {
		if part.From == 0 { // a file is read whole, with its first part
			s.streams = append(s.streams, part.File)
		}
	}
	if len(s.streams) > 0 && s.streams[0] == 0 {
		s.unmatched, t.first = t.first, nil
	}
	return s, nil
}

type recordSource struct {
	table   *recordTable
	matcher Matcher
	readers flow.Pool[*recordReader]

	streams            []int // those still to come
	unmatched, current *stream
	match              *Match
	record             arrow.Record // the stream's own
	taken              int64        // of its rows
	row                int64        // in the stream
	position           uint64
	err                error
}

func (s *recordSource) NewReader() flow.Reader[*tuple.Batch] {
	r := &recordReader{source: s}
	s.readers.Put(r)
	return r
}

func (s *recordSource) Close() error {
	for r, ok := s.readers.Get(); ok; r, ok = s.readers.Get() {
		r.release()
	}
	if open := cmp.Or(s.current, s.unmatched); open != nil {
		return open.close()
	}
	return nil
}

// advance moves to a record that has rows left, and reports whether there is one.
func (s *recordSource) advance(ctx context.Context) (more bool, err error) {
	for s.record == nil || s.taken == s.record.NumRows() {
		if s.current == nil {
			if len(s.streams) == 0 {
				return false, nil
			}
			if s.current, s.unmatched = s.unmatched, nil; s.current == nil {
				opened, err := s.table.open(ctx, s.streams[0])
				if err != nil {
					return false, err
				}
				s.current = opened
			}
			if s.match, err = s.matcher.Match(s.current.name, tuple.SchemaOfArrow(s.current.Schema().Fields())); err != nil {
				return false, err
			}
			s.streams, s.row = s.streams[1:], 0
		}
		s.record, s.taken = nil, 0
		err = Guard(s.current.name, func() error {
			if s.current.Next() {
				s.record = s.current.Record()
			}
			return s.current.Err()
		})
		if err == nil && s.record == nil {
			err, s.current = s.current.close(), nil
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return false, err
		}
	}
	return true, nil
}

// span is rows of a record, which it retains.
type span struct {
	record   arrow.Record
	name     string
	match    *Match
	from, to int64
	row      int64 // of the first, in its stream
	position uint64
}

type recordReader struct {
	source  *recordSource
	adapter Adapter
	spans   []span
}

func (r *recordReader) release() {
	for _, each := range r.spans {
		each.record.Release()
	}
	r.spans = r.spans[:0]
}

// Claim takes part of a large record, or several small ones.
func (r *recordReader) Claim(ctx context.Context, _ int) (bool, error) {
	s := r.source
	for rows, bytes := int64(0), 0; rows < pieceRows && bytes < 2*s.table.PieceBytes && s.err == nil; {
		var more bool
		if more, s.err = s.advance(ctx); !more {
			break
		}
		n := min(pieceRows, s.record.NumRows()-s.taken)
		s.record.Retain()
		r.spans = append(r.spans, span{s.record, s.current.name, s.match, s.taken, s.taken + n, s.row, s.position})
		s.taken, s.row, s.position, rows = s.taken+n, s.row+n, s.position+uint64(n), rows+n
		for _, column := range s.record.Columns() {
			bytes += int(column.Data().SizeInBytes())
		}
	}
	if len(r.spans) > 0 { // a failure waits for the rows before it
		return true, nil
	}
	return false, s.err
}

func (r *recordReader) Read(_ context.Context, emit func(*tuple.Batch) error) (err error) {
	defer r.release()
	for i := 0; i < len(r.spans) && err == nil; i++ {
		err = r.readSpan(&r.spans[i], emit)
	}
	return err
}

func (r *recordReader) readSpan(s *span, emit func(*tuple.Batch) error) error {
	r.adapter.Use(s.match)
	for from := s.from; from < s.to; from += tuple.BatchRows {
		to, row := min(from+tuple.BatchRows, s.to), s.row+from-s.from
		r.adapter.In.Len = int(to - from)
		for i, column := range s.match.Columns {
			err := Guard(s.name, func() error {
				part := array.NewSlice(s.record.Column(column), from, to)
				defer part.Release()
				return valueError(fromField(r.adapter.In.Columns[i], part, s.record.Schema().Field(column)), s.name, s.record.ColumnName(column), row)
			})
			if err != nil {
				return err
			}
		}
		batch, err := r.adapter.Adapt(s.name, row, s.position+uint64(from-s.from))
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
