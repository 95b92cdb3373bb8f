// Package records reads and writes rows that are typed already: Arrow records and Go structs.
//
// It also has what the typed formats share: [Union] and [Matcher] evolve a schema over several files, [Guard] blames
// a file for damage, and functions such as [Rescale] check stored values against their types.
package records

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/semaphore"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// morselRows is about how many rows one worker takes at a time.
const morselRows = 8 * vector.BatchRows

type recordTable struct {
	*format.Inputs
	count  int // of streams
	open   func(ctx context.Context, index int) (*streamLease, error)
	first  *streamLease // until a scan takes it
	fields Union
}

func newTable(ctx context.Context, in *format.Inputs, count int, open func(context.Context, int) (*streamLease, error)) (_ format.Table, err error) {
	t := &recordTable{Inputs: in, count: count, open: open}
	if t.first, err = open(ctx, 0); err != nil {
		return nil, err
	}
	t.fields, err = NewUnion(ctx, in, t.first.File.columns(), func(ctx context.Context, index int) (types.Schema, error) {
		other, err := open(ctx, index)
		if err != nil {
			return nil, err
		}
		return other.File.columns(), other.Release()
	})
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *recordTable) Info() table.Info { return t.fields.Describe(t.Inputs) }

func (t *recordTable) FreezeTypes() ([]byte, error) { return t.fields.FreezeTypes() }

func (t *recordTable) Close() error {
	if t.first == nil {
		return nil
	}
	return t.first.Release()
}

func (t *recordTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &recordSource{table: t, matcher: t.fields.Matcher(t.Inputs, request)}
	s.limit = t.Memory/8 + int64(2*t.Workers*t.MorselBytes)
	s.budget = semaphore.NewWeighted(s.limit)
	for i := 0; request.Parts == nil && i < t.count; i++ {
		s.streams = append(s.streams, i)
	}
	for _, part := range request.Parts {
		if part.From == 0 { // a file is read whole, with its first part
			s.streams = append(s.streams, part.File)
		}
	}
	if len(s.streams) > 0 && s.streams[0] == 0 {
		s.opened, t.first = t.first, nil
	}
	return s, nil
}

// recordSource cuts the records of one stream after another into morsels.
type recordSource struct {
	table   *recordTable
	matcher Matcher
	readers flow.Pool[*recordReader]
	streams []int // those still to come

	// budget lets fewer workers read at once if their morsels are large for the budget. One that waits holds no arena.
	budget *semaphore.Weighted
	limit  int64
	arenas flow.Pool[Arena]

	opened   *streamLease // the first of streams, or nil
	current  *streamLease
	match    *Match
	record   Record // the stream's own
	taken    int64  // of its rows
	row      int64  // in the stream
	position uint64
	err      error
}

func (s *recordSource) NewReader() flow.Reader[*vector.Batch] {
	r := &recordReader{source: s}
	s.readers.Put(r)
	return r
}

func (s *recordSource) Close() (err error) {
	for r, ok := s.readers.Get(); ok; r, ok = s.readers.Get() {
		err = errors.Join(err, r.release())
	}
	if open := cmp.Or(s.current, s.opened); open != nil {
		return errors.Join(err, open.Release())
	}
	return err
}

// advance moves to a record that has rows left, and reports whether there is one.
func (s *recordSource) advance(ctx context.Context) (more bool, err error) {
	for s.record == nil || s.taken == s.record.NumRows() {
		if s.current == nil {
			if len(s.streams) == 0 {
				return false, nil
			}
			if err := s.nextStream(ctx); err != nil {
				return false, err
			}
		}
		s.record = nil
		s.taken = 0
		err = Guard(s.current.File.name, func() (err error) {
			s.record, err = s.current.File.Next(s.match.Columns)
			return err
		})
		if err == nil && s.record == nil {
			err = s.current.Release()
			s.current = nil
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *recordSource) nextStream(ctx context.Context) (err error) {
	s.current, s.opened = s.opened, nil
	if s.current == nil {
		if s.current, err = s.table.open(ctx, s.streams[0]); err != nil {
			return err
		}
	}
	s.streams = s.streams[1:]
	s.row = 0
	s.match, err = s.matcher.Match(s.current.File.name, s.current.File.columns())
	return err
}

// span is rows of a record, which it retains.
type span struct {
	record   Record
	stream   *streamLease
	match    *Match
	from, to int64
	row      int64 // of the first, in its stream
	position uint64
}

type recordReader struct {
	source  *recordSource
	adapter Adapter
	columns []importer
	madeFor *Match // those columns
	row     int64  // the first of the batch, in its stream
	// failure is the first of reading a column. It is kept, since a filter may have caught it.
	failure error
	spans   []span
	taken   int64 // of the budget
}

func (r *recordReader) release() (err error) {
	for _, each := range r.spans {
		each.record.Release()
		err = errors.Join(err, each.stream.Release())
	}
	r.source.budget.Release(r.taken)
	r.spans = r.spans[:0]
	r.taken = 0
	return err
}

// Claim takes part of a large record, or several small ones.
func (r *recordReader) Claim(ctx context.Context, _ int) (bool, error) {
	s := r.source
	var rows, bytes int64
	for rows < morselRows && bytes < int64(2*s.table.MorselBytes) && s.err == nil {
		var more bool
		if more, s.err = s.advance(ctx); !more {
			break
		}
		n, size := s.record.Morsel()
		n = min(n, s.record.NumRows()-s.taken)
		s.record.Retain()
		s.current.Retain()
		r.spans = append(r.spans, span{record: s.record, stream: s.current, match: s.match, from: s.taken, to: s.taken + n, row: s.row, position: s.position})
		s.taken += n
		s.row += n
		s.position += uint64(n)
		rows += n
		bytes += size
	}
	if len(r.spans) == 0 { // a failure waits for the rows before it
		return false, s.err
	}
	err := s.budget.Acquire(ctx, min(bytes, s.limit))
	if err == nil {
		r.taken = min(bytes, s.limit)
	}
	return err == nil, err
}

func (r *recordReader) Read(_ context.Context, emit func(*vector.Batch) error) (err error) {
	arena, _ := r.source.arenas.Get()
	defer func() {
		r.source.arenas.Put(arena)
		err = cmp.Or(err, r.release())
	}()
	for i := 0; i < len(r.spans) && err == nil; i++ {
		arena.reset()
		err = r.readSpan(&r.spans[i], &arena, emit)
	}
	return err
}

func (r *recordReader) readSpan(s *span, arena *Arena, emit func(*vector.Batch) error) error {
	var arrays []arrow.ArrayData
	var borrowed bool
	name := s.stream.File.name
	err := Guard(name, func() (err error) {
		arrays, borrowed, err = s.record.Load(arena, s.from, s.to)
		return err
	})
	for _, data := range arrays {
		defer data.Release() //nolint:gocritic // all are in use until the span ends
	}
	r.use(s)
	for _, column := range r.columns {
		defer column.release() //nolint:gocritic // as above
	}
	in := &r.adapter.In
	step := vector.RowsPerBatch(len(arrays))
	for from := 0; from < int(s.to-s.from) && err == nil; from += step {
		in.Len = min(step, int(s.to-s.from)-from)
		r.row = s.row + int64(from)
		for i, data := range arrays {
			r.columns[i].begin(data, from, from+in.Len)
			in.Columns[i].Defer(r.columns[i].column(), in.Len)
			if !s.stream.File.Schema().Field(s.match.Columns[i]).HasMetadata() { // JSON is put on one line
				in.Columns[i].SetOrigin(vector.Origin{Data: data, Row: from, MayRetain: !borrowed})
			}
		}
		var batch *vector.Batch
		if batch, err = r.adapter.Adapt(name, r.row, s.position+uint64(from)); err == nil {
			err = emit(batch)
		}
		err = cmp.Or(r.failure, err)
	}
	return err
}

// use readies the reader for the stream of a span.
func (r *recordReader) use(s *span) {
	if r.madeFor == s.match {
		return
	}
	r.adapter.Use(s.match)
	r.madeFor = s.match
	r.columns = nil
	name := s.stream.File.name
	for _, index := range s.match.Columns {
		field := s.stream.File.Schema().Field(index)
		r.columns = append(r.columns, newImporter(field, func(read func() error) error {
			if r.failure == nil {
				r.failure = Guard(name, func() error { return valueError(read(), name, field.Name, r.row) })
			}
			return r.failure
		}))
	}
}
