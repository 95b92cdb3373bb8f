package records

import (
	"bufio"
	"context"
	"io"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Target converts batches side by side, and delivers the results in order.
type Target[T any] struct {
	// Stop, if it is not nil, is called by Close.
	Stop func()
	// Drop, if it is not nil, is called by Close with each result that was never delivered.
	Drop func(T)
	// Size, if it is not nil, returns that of a result. The batches may then have deferred columns.
	Size func(T) int

	convert func(*vector.Batch) (T, error)
	finish  func() error
	queue   *flow.Queue[*T]
	waiting sync.Map // of results, if there is a Drop
}

// NewTarget returns a target that calls deliver with each converted batch, and then finish.
func NewTarget[T any](env *format.Env, convert func(*vector.Batch) (T, error), deliver func(context.Context, T) error, finish func() error) *Target[T] {
	t := &Target[T]{convert: convert, finish: finish}
	t.queue = flow.NewQueue(env.WaitingBytes(), func(ctx context.Context, item *T) error {
		if item == nil {
			return nil
		}
		err := deliver(ctx, *item)
		if err == nil {
			t.waiting.Delete(item)
		}
		return err
	})
	return t
}

// WaitingBytes returns the size of the results that are not yet delivered.
func (t *Target[T]) WaitingBytes() int { return t.queue.Bytes() }

// Finish follows the last batch.
func (t *Target[T]) Finish(context.Context) error { return t.finish() }

// Close calls Stop and Drop.
func (t *Target[T]) Close() error {
	if t.Stop != nil {
		t.Stop()
	}
	for item := range t.waiting.Range {
		t.Drop(*item.(*T))
	}
	t.waiting.Clear()
	return nil
}

// TakesDeferred is that of a [table.DeferredSink].
func (t *Target[T]) TakesDeferred() bool { return t.Size != nil }

// NewWriter returns one worker's writer.
func (t *Target[T]) NewWriter() table.Writer { return &targetWriter[T]{Target: t} }

type targetWriter[T any] struct {
	*Target[T]
	morsel int
}

func (w *targetWriter[T]) Begin(morsel int) { w.morsel = morsel }

func (w *targetWriter[T]) Write(ctx context.Context, batch *vector.Batch) error {
	item, err := w.convert(batch)
	if err != nil {
		return err
	}
	if w.Drop != nil {
		w.waiting.Store(&item, nil)
	}
	const vectorBytes = 300 // without its values, which for a few wide rows are less
	size := batch.Bytes() + vectorBytes*len(batch.Columns)
	if w.Size != nil {
		size = max(size, w.Size(item))
	}
	return w.queue.Put(ctx, w.morsel, &item, size, false)
}

func (w *targetWriter[T]) End(ctx context.Context) error {
	return w.queue.Put(ctx, w.morsel, nil, 0, true)
}
func (w *targetWriter[T]) Close(context.Context) error { return nil }

// FileWriter returns the function that creates files whose records write takes.
func FileWriter(write func(io.Writer, *arrow.Schema) (format.RecordWriter, error)) format.Creator {
	return func(ctx context.Context, env *format.Env, out *files.Output, fields types.Schema) (format.Target, error) {
		schema := fields.Distinct().Arrow()
		buffered := bufio.NewWriterSize(out.Writer(ctx), env.MorselBytes)
		call := func(code func() error) (err error) {
			defer diag.Recover(diag.ErrUser, &err)
			return diag.IO(code(), "cannot write %s", out.Name)
		}
		var writer format.RecordWriter
		err := call(func() (err error) { writer, err = write(buffered, schema); return err })
		deliver := func(_ context.Context, record arrow.Record) error {
			return call(func() error { return writer.Write(record) })
		}
		convert := func(batch *vector.Batch) (arrow.Record, error) { return batch.Record(schema) }
		return NewTarget(env, convert, deliver, func() error {
			if err := call(writer.Close); err != nil {
				return err
			}
			return buffered.Flush()
		}), err
	}
}
