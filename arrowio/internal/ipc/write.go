package ipc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Creator reads the options of a target, and returns the function that starts it as a file or a stream.
func Creator(r *option.Reader, asStream bool) format.Creator {
	var options []arrowipc.Option
	switch r.Choice("compression", "none", "none", "zstd", "lz4") {
	case "zstd":
		options = append(options, arrowipc.WithZstd())
	case "lz4":
		options = append(options, arrowipc.WithLZ4())
	}
	return func(ctx context.Context, env *format.Env, out *files.Output, fields types.Schema) (_ format.Target, err error) {
		t := &target{ctx: ctx, out: out, schema: fields.Distinct().Arrow(), recordBytes: 4 * env.MorselBytes}
		t.buffered = bufio.NewWriter(out.Writer(ctx))
		t.queue = flow.NewQueue(env.WaitingBytes(), t.commit)
		all := append([]arrowipc.Option{arrowipc.WithSchema(t.schema), arrowipc.WithAllocator(new(recycler)), arrowipc.WithCompressConcurrency(env.Workers)}, options...)
		if asStream || out.IsStream() { // whose reader could not go back from a file's index
			t.writer = arrowipc.NewWriter(t.buffered, all...)
		} else {
			t.file = &offsetWriter{Writer: t.buffered}
			t.writer, err = arrowipc.NewFileWriter(t.file, all...)
		}
		return t, t.failure(err)
	}
}

// target has each worker gather records, and writes them in order.
type target struct {
	ctx         context.Context
	out         *files.Output
	buffered    *bufio.Writer
	file        *offsetWriter // or nil, for a stream
	writer      format.RecordWriter
	schema      *arrow.Schema
	recordBytes int
	queue       *flow.Queue[*vector.RecordBuilder]
	builders    flow.Pool[*vector.RecordBuilder]
	finished    bool
}

func (t *target) failure(err error) error { return diag.IO(err, "cannot write %s", t.out.Name) }

func (t *target) commit(_ context.Context, rows *vector.RecordBuilder) error {
	if rows == nil {
		return nil
	}
	if err := t.writer.Write(rows.Record()); err != nil {
		return t.failure(err)
	}
	if rows.Bytes() <= 4*t.recordBytes {
		rows.Reset()
		t.builders.Put(rows)
	}
	return nil
}

func (t *target) Finish(context.Context) error {
	t.finished = true
	if t.file != nil { // Arrow's writer leaves the end marker out, and the stream that a file holds needs one
		if t.file.offset == 0 {
			if err := t.writer.Write(vector.NewRecordBuilder(t.schema).Record()); err != nil {
				return t.failure(err)
			}
		}
		_, _ = io.WriteString(t.file, endMarker) // a failure comes again
	}
	return t.failure(cmp.Or(t.writer.Close(), t.buffered.Flush()))
}

// brokenEnd is the start of a message that never comes. A stream may end after any whole message, so one that has failed ends with this.
const brokenEnd = continuation + "\x08\x00\x00\x00"

func (t *target) Close() error {
	if !t.finished && t.out.IsStream() && t.out.Started && t.ctx.Err() == nil {
		_, _ = t.buffered.WriteString(brokenEnd) // the statement has failed already
		_ = t.buffered.Flush()
	}
	return nil
}

func (*target) TakesDeferred() bool { return true }

func (t *target) NewWriter() table.Writer { return &writer{target: t} }

type writer struct {
	*target
	morsel int
	rows   *vector.RecordBuilder // or nil
}

func (w *writer) Begin(morsel int) { w.morsel = morsel }

func (w *writer) Write(ctx context.Context, batch *vector.Batch) error {
	if w.rows == nil {
		if w.rows, _ = w.builders.Get(); w.rows == nil {
			w.rows = vector.NewRecordBuilder(w.schema)
		}
	}
	if err := w.rows.Append(batch); err != nil || w.rows.Bytes() < w.recordBytes {
		return err
	}
	return w.handOver(ctx, false)
}

func (w *writer) handOver(ctx context.Context, last bool) error {
	rows := w.rows
	w.rows = nil
	var bytes int
	if rows != nil {
		bytes = rows.Bytes()
	}
	return w.queue.Put(ctx, w.morsel, rows, bytes, last)
}

func (w *writer) End(ctx context.Context) error { return w.handOver(ctx, true) }
func (w *writer) Close(context.Context) error   { return nil }

// offsetWriter gives Arrow's file writer the one seek that it needs: to ask where it is.
type offsetWriter struct {
	io.Writer
	offset int64
}

func (t *offsetWriter) Write(data []byte) (int, error) {
	t.offset += int64(len(data))
	return t.Writer.Write(data)
}

func (t *offsetWriter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, fmt.Errorf("cannot seek in a target: %w", errors.ErrUnsupported)
	}
	return t.offset, nil
}
