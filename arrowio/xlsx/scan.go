package xlsx

import (
	"cmp"
	"context"
	"errors"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// scan deals the morsels of one file after another to the workers.
type scan struct {
	*sheetTable
	fields  types.Schema
	pending []int // files
	current *scanFile
	readers flow.Pool[*scanReader]
}

// scanFile is a file in a scan. It stays open until the last of its morsels has been read.
type scanFile struct {
	*sheetStream
	layout *layout
	// fieldAt has the field of each column of the sheet, or -1. absent are the fields that have no column.
	fieldAt, absent []int
	position        uint64 // of row 0
	lease           *format.Lease[*workbook]
}

func (f *scanFile) release() error {
	if f == nil {
		return nil
	}
	return f.lease.Release()
}

func (t *sheetTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	return &scan{sheetTable: t, fields: request.Fields, pending: t.Files(request)}, nil
}

func (s *scan) NewReader() flow.Reader[*vector.Batch] {
	r := &scanReader{scan: s}
	s.readers.Put(r)
	return r
}

func (s *scan) Close() (err error) {
	for r, ok := s.readers.Get(); ok; r, ok = s.readers.Get() {
		err = errors.Join(err, r.file.release())
	}
	return errors.Join(err, s.current.release())
}

func (s *scan) openNext(ctx context.Context) error {
	index := s.pending[0]
	lease, err := s.Take(ctx, index)
	if err != nil {
		return err
	}
	book := lease.File
	f := &scanFile{layout: &s.Layouts[index], lease: lease}
	if s.current != nil {
		f.position = s.current.position + uint64(s.current.layout.Bottom)
	}
	err = s.current.release()
	s.current = f
	s.pending = s.pending[1:]
	if err != nil {
		return err
	}
	sheet, err := book.sheetNamed(f.layout.Sheet)
	if err != nil {
		return err
	}
	s.match(f, book.Name)
	f.sheetStream, err = book.stream(sheet, f.layout.within(s.area))
	return err
}

func (s *scan) match(f *scanFile, file string) {
	for i, field := range s.fields {
		column := f.layout.columnOf(field.Name)
		for len(f.fieldAt) <= column {
			f.fieldAt = append(f.fieldAt, -1)
		}
		if column >= 0 {
			f.fieldAt[column] = i
			continue
		}
		f.absent = append(f.absent, i)
		if field.Default == nil {
			s.NoteMissing(file, field.Name)
		}
	}
}

type scanReader struct {
	scan    *scan
	file    *scanFile
	morsel  morsel
	builder *builder
}

func (r *scanReader) Claim(ctx context.Context, _ int) (more bool, err error) {
	s := r.scan
	for {
		if s.current != nil {
			more, err = s.current.claim(&r.morsel)
		}
		if more {
			r.file = s.current
			r.file.lease.Retain()
		}
		if more || err != nil || len(s.pending) == 0 {
			return more, err
		}
		if err := s.openNext(ctx); err != nil {
			return false, err
		}
	}
}

func (r *scanReader) Read(_ context.Context, emit func(*vector.Batch) error) (err error) {
	defer func() {
		err = cmp.Or(err, r.file.release())
		r.file = nil
	}()
	if r.builder == nil {
		r.builder = newBuilder(r.scan)
	}
	r.builder.file = r.file
	r.builder.emit = emit
	if err := r.morsel.each(r.builder.visit); err != nil {
		return err
	}
	return r.builder.flush()
}
