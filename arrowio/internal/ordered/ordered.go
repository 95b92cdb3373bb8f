// Package ordered writes formats whose rows can be encoded side by side and joined end to end.
package ordered

import (
	"context"
	"slices"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Encoder appends rows of a batch to dst, from the given one on. It stops soon after dst has limit
// bytes, and returns the row that is next. It is one worker's.
type Encoder func(dst []byte, batch *vector.Batch, from, limit int) (out []byte, next int, err error)

// Format is a header, any number of rows, and a footer.
type Format struct {
	Header, Footer []byte
	// Separator goes between chunks of rows.
	Separator  []byte
	NewEncoder func() Encoder
}

// chunkMorsels is the size at which a chunk is handed over, in morsels.
const chunkMorsels = 2

type target struct {
	Format
	out        *files.Output
	chunkBytes int
	queue      *flow.Queue[[]byte]
	buffers    flow.Pool[[]byte]
	begun      bool
}

// NewTarget returns a target that writes a format to out. Nothing is written before the first row
// or the end, so a query that fails early leaves a pipe untouched.
func NewTarget(env *format.Env, out *files.Output, f Format) format.Target {
	t := &target{Format: f, out: out, chunkBytes: chunkMorsels * env.MorselBytes}
	t.queue = flow.NewQueue(env.WaitingBytes(), t.commit)
	return t
}

func (t *target) commit(ctx context.Context, chunk []byte) (err error) {
	if len(chunk) == 0 {
		return nil
	}
	before := t.Separator
	if !t.begun {
		before = t.Header
	}
	if len(before) > 0 {
		err = t.out.Write(ctx, before)
	}
	t.begun = true
	if err == nil {
		err = t.out.Write(ctx, chunk)
	}
	if err == nil { // else the buffer may still be in use
		t.recycle(chunk)
	}
	return err
}

func (t *target) recycle(buffer []byte) {
	if cap(buffer) <= 4*t.chunkBytes {
		t.buffers.Put(buffer[:0])
	}
}

func (t *target) Finish(ctx context.Context) error {
	if !t.begun {
		return t.out.Write(ctx, slices.Concat(t.Header, t.Footer))
	} else if len(t.Footer) > 0 {
		return t.out.Write(ctx, t.Footer)
	}
	return nil
}

func (*target) Close() error { return nil }

func (t *target) NewWriter() table.Writer { return &writer{target: t, encode: t.NewEncoder()} }

type writer struct {
	*target
	encode Encoder
	morsel int
	chunk  []byte
	filled bool
}

func (w *writer) Begin(morsel int) { w.morsel = morsel }

func (w *writer) Write(ctx context.Context, batch *vector.Batch) (err error) {
	for row := 0; row < batch.Len && err == nil; {
		if w.chunk == nil {
			w.chunk = w.buffer()
		}
		w.chunk, row, err = w.encode(w.chunk, batch, row, w.chunkBytes)
		if err == nil && len(w.chunk) >= w.chunkBytes {
			w.filled = true
			err = w.handOver(ctx, false)
		}
	}
	return err
}

// buffer returns an empty chunk. Once one has been filled, a new one starts at full size, to leave no garbage as it grows.
func (w *writer) buffer() []byte {
	chunk, ok := w.buffers.Get()
	if !ok && w.filled {
		return make([]byte, 0, w.chunkBytes+w.chunkBytes/16)
	}
	return chunk
}

func (w *writer) handOver(ctx context.Context, last bool) error {
	chunk := w.chunk
	w.chunk = nil
	return w.queue.Put(ctx, w.morsel, chunk, cap(chunk), last)
}

func (w *writer) End(ctx context.Context) error { return w.handOver(ctx, true) }
func (w *writer) Close(context.Context) error   { return nil }
