package avro

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

const windowBytes = 256 << 10

// reader is one worker's. Blocks pass through a window, its decoder's data, so that a batch may span several
// and none need fit in memory.
type reader struct {
	decoder
	source       *source
	decompressor decompressor
	adapter      records.Adapter

	file   *scanFile
	morsel []byte
	blocks []block
	// outputs has the vector of each of the file's fields, or nil to skip it.
	outputs []*vector.Vector
	emit    func(*vector.Batch) error

	// plain gives the rest of the current block. It is nil once all of that is in the window.
	plain io.Reader
	// The batch has so many rows, of which the first has this number and position.
	rows, capacity int
	row            int64
	position       uint64
}

func (r *reader) Read(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	defer func() {
		err = cmp.Or(err, r.file.release())
		r.file = nil
	}()
	r.adapter.Use(r.file.match)
	r.emit = emit
	r.capacity = vector.RowsPerBatch(len(r.file.match.Columns))
	r.outputs = make([]*vector.Vector, len(r.file.fields))
	for i, field := range r.file.match.Columns {
		r.outputs[field] = r.adapter.In.Columns[i]
	}
	r.data, r.at = slices.Grow(r.data[:0], windowBytes), 0
	r.startBatch()
	for _, b := range r.blocks {
		if err := r.readBlock(ctx, b); err != nil {
			return err
		}
	}
	return r.flush()
}

func (r *reader) readBlock(ctx context.Context, b block) (err error) {
	if r.plain, err = r.decompressor.open(r.file.codec, r.file.storedBytes(b), b.size); err != nil {
		return r.decompressError(err)
	}
	for left := b.rows; left > 0 && err == nil; {
		start := r.at
		if field := r.readRow(); field < 0 {
			left--
			r.rows++
		} else if errors.Is(r.err, errShort) && r.plain != nil {
			r.at = start
			r.err = nil
			err = r.fill()
		} else {
			return r.valueError(field)
		}
		if err == nil && (r.rows == r.capacity || r.copiedBytes > vector.BatchBytes) {
			err = cmp.Or(r.flush(), ctx.Err())
		}
	}
	for err == nil && r.plain != nil && r.at == len(r.data) {
		err = r.fill()
	}
	if err == nil && r.at < len(r.data) {
		return diag.Data(r.place(), "it is damaged: a block has more bytes than its rows take")
	}
	return err
}

// readRow returns the field at which it fails, or -1.
func (r *reader) readRow() int {
	for i, field := range r.file.fields {
		if out := r.outputs[i]; out != nil {
			r.value(field, out, r.rows)
		} else {
			r.skip(field, 0)
		}
		if r.err != nil {
			return i
		}
	}
	return -1
}

// fill adds to the window. If that is full, the batch that points into it is handed over first.
func (r *reader) fill() error {
	if len(r.data) == cap(r.data) {
		if err := r.flush(); err != nil {
			return err
		}
		r.data, r.at = append(r.data[:0], r.data[r.at:]...), 0
		if len(r.data) > r.maxRow {
			return mem.RowTooLarge(r.place(), r.maxRow)
		}
		r.data = slices.Grow(r.data, len(r.data))
	}
	for len(r.data) < cap(r.data) {
		n, err := r.plain.Read(r.data[len(r.data):cap(r.data)])
		r.data = r.data[:len(r.data)+n]
		if err == io.EOF {
			r.plain = nil
			return nil
		} else if err != nil {
			return r.decompressError(err)
		}
	}
	return nil
}

func (r *reader) startBatch() {
	r.rows, r.copiedBytes = 0, 0
	for i, field := range r.file.match.Columns {
		column := r.adapter.In.Columns[i]
		column.Reset(r.file.fields[field].typ.Class(), r.capacity)
		column.Zero(0) // for the NULLs
	}
}

func (r *reader) flush() error {
	defer r.startBatch()
	if r.rows == 0 {
		return nil
	}
	in := &r.adapter.In
	in.Len = r.rows
	for _, column := range in.Columns {
		column.Resize(r.rows)
	}
	batch, err := r.adapter.Adapt(r.file.Name, r.row, r.position)
	if err != nil {
		return err
	}
	r.row += int64(r.rows)
	r.position += uint64(r.rows)
	return r.emit(batch)
}

// place returns that of the row which is next.
func (r *reader) place() diag.Place {
	return diag.Place{File: r.file.Name, Row: r.row + int64(r.rows) + 1}
}

func (r *reader) valueError(field int) error {
	if errors.Is(r.err, errTooLarge) {
		return mem.RowTooLarge(r.place(), r.maxRow)
	}
	return diag.Data(r.place(), "in the field %s, %v", r.file.root.names[field], r.err)
}

func (r *reader) decompressError(err error) error {
	if isOverBudget(err) {
		tooLarge := diag.New(diag.ErrBudget, "a block of %s data needs over %s of memory", r.file.codec, mem.FormatSize(r.decompressor.limit))
		tooLarge.Place = r.place()
		return tooLarge.WithHint("raise the memory budget")
	}
	return diag.Wrap(diag.ErrData, err, "%s: a block of %s data is damaged", r.place(), r.file.codec)
}
