package exec

import (
	"context"
	"errors"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
)

// Task is one slice of a [Stage].
type Task struct {
	Stage, Feed int
	// Slice is its place among those of all the stage's feeds.
	Slice int
	// Parts is the slice, if the feed is a table. Receive gives its blocks, if the feed is a shuffle.
	Parts   []table.Part
	Receive func(add func(block []byte) error) error

	// If the stage shuffles, its blocks go to Send, for the ranges between Borders.
	Borders []string
	Send    func(to int, block []byte) error
	// Sampled, if it is not nil, is given a few keys in place of that.
	Sampled func(keys []string)
	// Value takes the rows of a subquery.
	Value table.Sink
	// Watch is put before each sink by which rows leave the task.
	Watch func(table.Sink) table.Sink

	feed *Feed
}

// RunTask is [Query.Run] for one task of a query that was lowered for a cluster, with one thread. The
// values of earlier subqueries must have been set.
func (q *Query) RunTask(ctx context.Context, task *Task, outputs []Output) error {
	stage := q.cut[task.Stage]
	q.task = task
	task.feed = stage.Feeds[task.Feed]
	q.plan.Slice.Value.Ints[0] = int64(task.Slice)
	for i := range outputs {
		outputs[i].Sink = task.Watch(outputs[i].Sink)
	}
	return q.run(ctx, outputs, func(ctx context.Context, sinks []table.Sink) error {
		switch {
		case stage.Scalar != nil:
			return stage.last.run(ctx, 0, task.Watch(task.Value))
		case stage.into == nil:
			return stage.last.run(ctx, 0, sinks...)
		case task.Sampled != nil:
			return q.sampleKeys(ctx, stage)
		}
		sender := shuffle.NewSender(&stage.into.program.Layout, q.shuffle, task.Slice, task.Borders, task.Send)
		watched := func(rank int) table.Sink { return task.Watch(sender.Input(rank)) }
		if err := stage.into.feedAll(ctx, 0, watched); err != nil {
			return err
		}
		return sender.Flush()
	})
}

func (q *Query) sampleKeys(ctx context.Context, stage *Stage) error {
	sampler := &shuffle.Sampler{Layout: &stage.into.program.Layout, MaxRow: q.shuffle.MaxRow, Keys: stage.borderKeys()}
	// What is wrong with a row is reported when the stage itself runs.
	if err := stage.into.feedAll(ctx, 1, sampler.Input); err != nil && !errors.Is(err, shuffle.ErrSampled) && !diag.IsAboutRows(err) {
		return err
	}
	q.task.Sampled(sampler.Sample())
	return nil
}
