package avro

import (
	"context"
	"errors"
	"slices"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// source deals the blocks of one file after another to the workers, which decompress and decode them.
type source struct {
	table   *avroTable
	matcher records.Matcher
	readers flow.Pool[*reader]
	pending []int // files

	current  *scanFile
	offset   int64
	row      int64 // in the file
	position uint64
}

// scanFile is a file in a scan. It stays open until the last of its morsels has been read.
type scanFile struct {
	*container
	match *records.Match
	// fields are the file's, resolved against the table's.
	fields []*node
	lease  *format.Lease[*container]
}

func (f *scanFile) release() error {
	if f == nil {
		return nil
	}
	return f.lease.Release()
}

func (s *source) NewReader() flow.Reader[*vector.Batch] {
	r := &reader{source: s}
	r.maxRow = s.table.MaxRow
	r.decompressor.limit = s.table.Memory / int64(2*max(s.table.Workers, 2))
	s.readers.Put(r)
	return r
}

func (s *source) Close() (err error) {
	for r, ok := s.readers.Get(); ok; r, ok = s.readers.Get() {
		err = errors.Join(err, r.file.release())
	}
	return errors.Join(err, s.current.release())
}

// advance moves to a file that has blocks left, and reports whether there is one.
func (s *source) advance(ctx context.Context) (more bool, err error) {
	for s.current == nil || s.offset == s.current.Size {
		err = s.current.release()
		s.current = nil
		if err != nil || len(s.pending) == 0 {
			return false, err
		}
		if err := s.openNext(ctx); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *source) openNext(ctx context.Context) error {
	lease, err := s.table.Take(ctx, s.pending[0])
	if err != nil {
		return err
	}
	file := lease.File
	f := &scanFile{container: file, fields: slices.Clone(file.root.children), lease: lease}
	s.current = f
	s.pending = s.pending[1:]
	s.offset = file.start
	s.row = 0
	own := file.root.fields()
	for _, wanted := range s.matcher.Wanted {
		i := own.Index(wanted.Name)
		if i < 0 {
			i = own.Index(format.NameAmong(own.Names(), wanted.Name, s.table.Declared))
		}
		if i < 0 {
			continue
		}
		if refusal := file.refusal(i); refusal != nil {
			return refusal
		}
		f.fields[i] = f.fields[i].resolve(wanted.Type)
		own[i].Type = f.fields[i].typ
	}
	f.match, err = s.matcher.Match(file.Name, own)
	return err
}

// Claim takes the blocks that lie in the next morsel of a file.
func (r *reader) Claim(ctx context.Context, _ int) (more bool, err error) {
	s := r.source
	if more, err = s.advance(ctx); !more {
		return false, err
	}
	var next int64
	if r.blocks, next, err = s.current.blocksAt(s.offset, &r.morsel, s.table.MorselBytes); err != nil {
		return false, err
	}
	r.row, r.position = s.row, s.position
	r.file = s.current
	r.file.lease.Retain()
	s.offset = next
	for _, b := range r.blocks {
		s.row += b.rows
		s.position += uint64(b.rows)
	}
	return true, nil
}
