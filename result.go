package pql

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// startPull runs a job beside its caller, who takes the result in parts.
func startPull[T any](ctx context.Context, runner Runner, job Job, options []RunOption, form session.PartForm[T]) *session.Pull[T] {
	return session.StartPull(ctx, form, func(ctx context.Context, deliver session.Option) error {
		return runner.Run(ctx, job, appended(options, RunOption(runOption(deliver)))...)
	})
}

// Result is a job's result as an Arrow array.RecordReader. It must be released, which also stops the job.
//
// A column that comes unchanged from [FromRecords] or a [Format] shares the memory of its input. A record that has one is valid, as Arrow
// has it, until the next call of Next unless it is retained. Any other is in Go's memory, and stays valid without that.
type Result struct {
	pull       *session.Pull[resultRecord]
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
	r := &Result{pull: startPull(ctx, runner, job, options, session.PartForm[resultRecord]{Converter: converter, Drop: resultRecord.release, Size: resultRecord.size})}
	r.references.Store(1)
	r.ahead = r.Next()
	if r.err != nil {
		return nil, r.err
	}
	r.schema = r.pull.Schema.Arrow()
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
	if r.record, more = <-r.pull.Parts; !more {
		r.pull.Stop()
		r.err = r.pull.Err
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
		r.pull.Stop()
	}
}
