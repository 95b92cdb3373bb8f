package records

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
)

// Stream is the records of one file or reader.
type Stream interface {
	Schema() *arrow.Schema
	// Next returns the next record, of which only some columns are wanted, or nil at the end.
	Next(columns []int) (Record, error)
	Close() error
}

// Record is rows that several workers may load parts of.
type Record interface {
	NumRows() int64
	// Morsel returns how many rows a worker is to take at a time, and about how many bytes it then loads.
	Morsel() (rows, bytes int64)
	// Load returns the wanted columns at the rows of a morsel, which the caller releases. If they are borrowed, they lie in
	// the arena, and must not outlive it.
	Load(arena *Arena, from, to int64) (columns []arrow.ArrayData, borrowed bool, err error)
	// A record that is not retained is valid until the stream's next.
	Retain()
	Release()
}

// Arena is memory that is used again for each morsel.
type Arena struct {
	block []byte
	used  int
}

// Alloc returns bytes with arbitrary contents, aligned for any value.
func (a *Arena) Alloc(size int) []byte {
	const alignment = 64
	from := a.used
	a.used += (size + alignment - 1) &^ (alignment - 1)
	if a.used > len(a.block) {
		return make([]byte, size)
	}
	return a.block[from : from+size : from+size]
}

// reset frees all, and makes room for about as much as was used.
func (a *Arena) reset() {
	if a.used > len(a.block) {
		a.block = make([]byte, a.used+a.used/8)
	}
	a.used = 0
}

// readerStream is an Arrow reader as a [Stream].
type readerStream struct {
	reader array.RecordReader
	close  func() error
}

func (s readerStream) Schema() *arrow.Schema { return s.reader.Schema() }
func (s readerStream) Close() error          { return s.close() }

func (s readerStream) Next(columns []int) (Record, error) {
	if !s.reader.Next() {
		return nil, s.reader.Err()
	}
	return heldRecord{s.reader.Record(), columns}, nil
}

// heldRecord is one that is in memory.
type heldRecord struct {
	arrow.Record
	columns []int
}

func (r heldRecord) Morsel() (rows, bytes int64) {
	for _, column := range r.Columns() {
		bytes += int64(column.Data().SizeInBytes())
	}
	return morselRows, bytes / (r.NumRows()/morselRows + 1)
}

func (r heldRecord) Load(_ *Arena, from, to int64) (columns []arrow.ArrayData, _ bool, _ error) {
	for _, i := range r.columns {
		columns = append(columns, array.NewSliceData(r.Column(i).Data(), from, to))
	}
	return columns, false, nil
}

// FileReader returns the function that opens files whose records read gives.
func FileReader(read func(io.Reader) (array.RecordReader, error)) format.Opener {
	return StreamReader(func(ctx context.Context, _ *format.Inputs, file *files.Input) (Stream, error) {
		reader, err := read(file.Reader(ctx))
		return readerStream{reader, func() error { reader.Release(); return nil }}, err
	})
}

// StreamReader returns the function that opens files which are each a stream.
func StreamReader(start func(context.Context, *format.Inputs, *files.Input) (Stream, error)) format.Opener {
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		return newTable(ctx, in, len(in.Entries), func(ctx context.Context, index int) (*streamLease, error) {
			file, err := in.Open(ctx, index)
			if err != nil {
				return nil, err
			}
			s := namedStream{name: file.Name, file: file}
			err = Guard(s.name, func() (err error) {
				s.Stream, err = start(ctx, in, file)
				return err
			})
			if err != nil {
				return nil, errors.Join(err, file.Close())
			}
			return s.lease(), nil
		})
	}
}

// FromReader returns a table of the records that take returns, which it does only once. They are not released.
func FromReader(ctx context.Context, in *format.Inputs, take func() (array.RecordReader, error)) (format.Table, error) {
	return newTable(ctx, in, 1, func(context.Context, int) (*streamLease, error) {
		reader, err := take()
		if err != nil {
			return nil, err
		}
		return namedStream{Stream: readerStream{reader, func() error { return nil }}, name: in.Label}.lease(), nil
	})
}

// namedStream is a stream with its name for messages, and the file that it reads.
type namedStream struct {
	Stream
	name string
	file *files.Input // or nil
}

// streamLease keeps a stream open until the last of its morsels has been read.
type streamLease = format.Lease[namedStream]

func (s namedStream) lease() *streamLease {
	lease := &streamLease{File: s}
	lease.Retain()
	return lease
}

func (s namedStream) columns() types.Schema { return types.SchemaOfArrow(s.Schema().Fields()) }

func (s namedStream) Close() error {
	if s.file == nil {
		return s.Stream.Close()
	}
	return errors.Join(s.Stream.Close(), s.file.Close())
}
