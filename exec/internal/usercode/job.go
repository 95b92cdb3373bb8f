// Package usercode runs mappers, combiners and reducers that are written in Go.
//
// Code that is to run in order is a baton, passed from morsel to morsel. A worker holds it only while the
// code runs: it has read or sorted its morsel before, and writes the code's rows out after.
package usercode

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
)

// Job is user code, and where its rows go.
type Job struct {
	Code *physical.Code
	// Sinks has one for each output that has a schema.
	Sinks []table.Sink
	// HeldBytes is how much output a worker may hold back.
	HeldBytes int
	// Started is set when the code is first called.
	Started *atomic.Bool

	morsels   atomic.Int64
	mu        sync.Mutex
	instances []*instance
}

// instance is one mapper or reducer that has been set up.
type instance struct {
	out     *rowio.Writers
	stop    func()
	cleanup func(out *tuple.Writer) error
}

func (j *Job) setUp(setup func() error, cleanup func(*tuple.Writer) error) (*instance, error) {
	j.Started.Store(true)
	in := &instance{out: rowio.NewWriters(j.Code.Outputs), cleanup: cleanup}
	in.out.FlushBytes = j.HeldBytes
	if setup != nil {
		if err := in.out.Call("the set-up", setup); err != nil {
			return nil, err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.instances = append(j.instances, in)
	return in, nil
}

// finish cleans up every instance, and returns the first error. What they write is one last morsel,
// unless the job has failed.
func (j *Job) finish(ctx context.Context, err error) error {
	out := j.newOutlet(err != nil)
	cleanErr := flow.OneMorsel(ctx, out, int(j.morsels.Load()), func() (err error) {
		for _, in := range j.instances {
			err = cmp.Or(err, out.with(ctx, in, func() error {
				if in.stop != nil {
					in.stop()
				}
				in.out.Err = nil
				if in.cleanup == nil {
					return nil
				}
				return in.out.Call("the clean-up", func() error { return in.cleanup((*tuple.Writer)(in.out.Main())) })
			}))
		}
		return err
	})
	return cmp.Or(err, cleanErr)
}

// outlet holds the rows that user code writes during one worker's morsel.
type outlet struct {
	flow.Fan[*table.Numbering]
	job     *Job
	batches []*vector.Batch
	part    vector.Batch
	morsel  int
}

func (j *Job) newOutlet(dropping bool) *outlet {
	o := &outlet{job: j}
	for i, output := range j.Code.Outputs {
		sink := j.Sinks[i]
		if sink == nil || dropping {
			sink = flow.Discard[*vector.Batch]()
		}
		o.Writers = append(o.Writers, table.NewNumbering(sink))
		o.batches = append(o.batches, vector.NewBatch(output.Schema))
	}
	return o
}

func (o *outlet) Begin(morsel int) {
	o.morsel = morsel
	o.job.morsels.Add(1)
	o.Fan.Begin(morsel)
}

// with lets an instance write here while code runs.
func (o *outlet) with(ctx context.Context, in *instance, code func() error) error {
	in.out.Flush = func() error { return o.flush(ctx) }
	in.out.Context = ctx
	in.out.Use(o.batches)
	defer in.out.Use(nil)
	return code()
}

func (o *outlet) flush(ctx context.Context) error {
	for i, batch := range o.batches {
		for from := 0; from < batch.Len; from += vector.BatchRows {
			if err := o.Writers[i].Emit(ctx, o.part.View(batch, from, min(from+vector.BatchRows, batch.Len))); err != nil {
				return err
			}
		}
		batch.Len = 0
		for _, column := range batch.Columns {
			column.Reset(column.Class(), column.Len())
		}
	}
	return ctx.Err()
}

func (o *outlet) End(ctx context.Context) error {
	if err := o.flush(ctx); err != nil {
		return err
	}
	return o.Fan.End(ctx)
}

// AddCounters adds the counters of all instances to sums. It is called once the code has stopped.
func (j *Job) AddCounters(sums map[string]int64) {
	for _, in := range j.instances {
		for name, sum := range in.out.Counters {
			sums[name] += *sum
		}
	}
}
