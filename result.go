package pql

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Runner is an [Engine] or a [Session].
type Runner interface {
	Run(ctx context.Context, job Job, options ...RunOption) error
}

// pull runs a job beside its caller, and hands over its result in parts of type T.
type pull[T any] struct {
	parts  chan T
	cancel context.CancelCauseFunc
	drop   func(T) // frees a part that no one takes, or is nil
	// These may be read after a receive from parts: err once that is closed.
	schema   tuple.Schema
	expected int // rows, by the planner's estimate
	err      error
}

var errAbandoned = errors.New("the result is no longer read")

// partForm says how batches become parts. Its drop and size are those of a [arrowio.PartTarget], and may be nil.
type partForm[T any] struct {
	converter func(tuple.Schema) func(*vector.Batch) (T, error)
	drop      func(T)
	size      func(T) int

	takesSeveral  bool // results, one after another
	wantsEstimate bool
}

func startPull[T any](ctx context.Context, runner Runner, job Job, options []RunOption, form partForm[T]) *pull[T] {
	p := &pull[T]{parts: make(chan T), drop: form.drop}
	ctx, p.cancel = context.WithCancelCause(ctx)
	finished := false
	deliver := runOption(func(c *call) error {
		c.deliver = func(a *attempt, schema tuple.Schema) (arrowio.Target, error) {
			if finished && !form.takesSeveral {
				return nil, diag.New(diag.ErrQuery, "the script has more than one result").WithHint("give the others an INTO")
			}
			p.schema = schema
			if form.wantsEstimate {
				p.expected = a.expectedRows()
			}
			return newDelivery(a, schema, form, p.parts, func() { finished = true }), nil
		}
		return nil
	})
	go func() {
		defer close(p.parts)
		p.err = diag.New(diag.ErrUser, "user code ended its goroutine")
		p.err = runner.Run(ctx, job, append(appended(options), deliver)...)
	}()
	return p
}

// stop ends the job, and waits until it has freed everything.
func (p *pull[T]) stop() {
	p.cancel(errAbandoned)
	for part := range p.parts { // it waits for the close
		if p.drop != nil {
			p.drop(part)
		}
	}
	if errors.Is(p.err, errAbandoned) {
		p.err = nil
	}
}

// Result is a job's result as an Arrow array.RecordReader. It must be released, which also stops the job.
//
// A column that comes unchanged from [FromRecords] or a [Format] shares the memory of its input. A record that has one is valid, as Arrow
// has it, until the next call of Next unless it is retained. Any other is in Go's memory, and stays valid without that.
type Result struct {
	pull       *pull[resultRecord]
	schema     *arrow.Schema
	record     resultRecord
	ahead      bool // record is the first, which Next has not given yet
	err        error
	references atomic.Int64
}

type resultRecord struct {
	arrow.Record
	shared bool
}

func (r resultRecord) release() {
	if r.shared {
		r.Release()
	}
}

// size leaves out a record that shares its input's memory, which is there anyway.
func (r resultRecord) size() (bytes int) {
	for i := 0; i < int(r.NumCols()) && !r.shared; i++ {
		bytes += int(r.Column(i).Data().SizeInBytes())
	}
	return bytes
}

// Query starts a job with at most one result, and waits for its first rows or its end.
func (e *Engine) Query(ctx context.Context, job Job, options ...RunOption) (*Result, error) {
	return query(ctx, e, job, options)
}

// Query is [Engine.Query] in the session, which is busy until the result is released.
func (s *Session) Query(ctx context.Context, job Job, options ...RunOption) (*Result, error) {
	return query(ctx, s, job, options)
}

func query(ctx context.Context, runner Runner, job Job, options []RunOption) (*Result, error) {
	converter := func(schema tuple.Schema) func(*vector.Batch) (resultRecord, error) {
		fields := schema.Arrow()
		return func(batch *vector.Batch) (r resultRecord, err error) {
			r.Record, r.shared, err = batch.SharedRecord(fields)
			return r, err
		}
	}
	r := &Result{pull: startPull(ctx, runner, job, options, partForm[resultRecord]{converter: converter, drop: resultRecord.release, size: resultRecord.size})}
	r.references.Store(1)
	r.ahead = r.Next()
	if r.err != nil {
		return nil, r.err
	}
	r.schema = r.pull.schema.Arrow()
	return r, nil
}

// Schema returns the result's fields. It has none if the job has no result.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// Next moves to the next record, and reports whether there is one. If not, see [Result.Err].
func (r *Result) Next() (more bool) {
	if r.ahead {
		r.ahead = false
		return true
	}
	r.record.release()
	if r.record, more = <-r.pull.parts; !more {
		r.pull.stop()
		r.err = r.pull.err
	}
	return more
}

// Record returns the current record.
func (r *Result) Record() arrow.Record { return r.record.Record }

// Err returns the error that ended the job, if any.
func (r *Result) Err() error { return r.err }

// Retain adds a reference.
func (r *Result) Retain() { r.references.Add(1) }

// Release drops a reference. The last stops the job if it still runs; its targets then do not appear.
func (r *Result) Release() {
	if r.references.Add(-1) == 0 {
		r.record.release()
		r.record.shared = false
		r.pull.stop()
	}
}
