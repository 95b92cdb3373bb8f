package spark

import (
	"context"
	"fmt"
	"slices"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/wire"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Cluster runs queries, one at a time.
type Cluster struct {
	Scheduler Scheduler
	// SliceBytes is about how much of the files one task reads.
	SliceBytes int64
	defined    int // stages
}

// Query is one that was lowered for a cluster.
type Query struct {
	*exec.Query
	// Recipe tells each task how to rebuild it.
	Recipe  []byte
	Outputs []Output
	Notice  func(text string)
	// Progress is told the share of a phase that is done.
	Progress func(phase string, done float64)
}

// Output is where some rows go: to a folder that the tasks write, or else to a sink in this process.
type Output struct {
	Schema tuple.Schema
	Folder *arrowio.SharedFolder
	Sink   table.Sink
}

type run struct {
	*Cluster
	Query
	cuts     map[table.Divisible][][]table.Part
	shuffles map[*exec.Stage]shuffled
	noticed  map[string]bool
}

// shuffled is a stage that has run, and ends at a shuffle.
type shuffled struct{ id, tasks, ranges int }

// Run runs a query. The files that its tasks wrote have then been adopted by their folders.
func (c *Cluster) Run(ctx context.Context, query Query) error {
	r := &run{c, query, map[table.Divisible][][]table.Part{}, map[*exec.Stage]shuffled{}, map[string]bool{}}
	inbox := newInbox(query.Outputs)
	for index := range query.Stages() {
		if err := r.run(ctx, index, inbox); err != nil {
			return err
		}
	}
	return inbox.close(ctx)
}

func (r *run) run(ctx context.Context, index int, inbox *inbox) error {
	stage, phase := r.Stages()[index], fmt.Sprintf("stage %d of %d", index+1, len(r.Stages()))
	s, feeds, err := r.slice(ctx, index)
	if err == nil && stage.Divides() && len(s.Slices) > 1 {
		s.Borders, err = r.chooseBorders(ctx, "sampling for "+phase, s, feeds)
	}
	if err != nil {
		return err
	}
	if stage.Shuffles() {
		s.Ranges = len(s.Borders) + 1
	}
	for _, output := range r.Outputs {
		if s.Tickets = append(s.Tickets, ""); output.Folder != nil {
			s.Tickets[len(s.Tickets)-1] = output.Folder.Ticket
		}
	}
	id, reports, err := r.runStage(ctx, phase, s, feeds)
	r.shuffles[stage] = shuffled{id, len(reports), s.Ranges}
	inbox.expectValue(stage.Scalar)
	for task := 0; task < len(reports) && err == nil; task++ {
		r.Progress("collecting "+phase, float64(task)/float64(len(reports)))
		r.accept(reports[task])
		if reports[task].HasRows {
			err = r.fetch(ctx, id, firstRange+s.Ranges+task, 1, func(int, int) {}, func(_ int, data []byte) error { return inbox.take(ctx, data) })
		}
	}
	return err
}

// slice lists the tasks of a stage.
func (r *run) slice(ctx context.Context, index int) (s spec, feeds []Feed, err error) {
	s.Stage = index
	for _, earlier := range r.Stages()[:index] {
		if earlier.Scalar != nil {
			s.Values = vector.Pack(s.Values, earlier.Scalar.Cell.Value, 0)
		}
	}
	for i, feed := range r.Stages()[index].Feeds {
		tasks := Feed{First: len(s.Slices), From: -1}
		switch from := r.shuffles[feed.From]; {
		case feed.From != nil:
			tasks.From, tasks.Skipped = from.id, firstRange
			s.Slices = append(s.Slices, slices.Repeat([]slice{{Feed: i, Senders: from.tasks}}, from.ranges)...)
		case feed.Table == nil:
			s.Slices = append(s.Slices, slice{Feed: i})
		default:
			cut, err := r.cut(ctx, index, i, feed.Table)
			if err != nil {
				return s, nil, err
			}
			for _, parts := range cut {
				s.Slices = append(s.Slices, slice{Feed: i, Parts: parts})
			}
		}
		tasks.Tasks = len(s.Slices) - tasks.First
		feeds = append(feeds, tasks)
	}
	return s, feeds, nil
}

// chooseBorders gives a shuffle about as many ranges as its input has slices.
func (r *run) chooseBorders(ctx context.Context, phase string, s spec, feeds []Feed) ([]string, error) {
	s.Work = sampling
	_, reports, err := r.runStage(ctx, phase, s, feeds)
	var sample []string
	for _, each := range reports {
		sample = append(sample, each.Sample...)
	}
	return shuffle.Borders(sample, len(s.Slices)), err
}

// runStage returns a stage's number, and the report of the one attempt at each task that Spark names.
func (r *run) runStage(ctx context.Context, phase string, s spec, feeds []Feed) (id int, reports []report, err error) {
	r.Progress(phase, 0)
	stage := Stage{feeds, firstRange + s.Ranges}
	if s.Work == running && r.maySendRows(r.Stages()[s.Stage]) {
		stage.Partitions += len(s.Slices)
	}
	s.Recipe, id, reports = r.Recipe, r.defined, make([]report, len(s.Slices))
	told, err := wire.Encode(s)
	if err == nil {
		err = r.Scheduler.Define(ctx, stage, told)
	}
	if err != nil {
		return id, nil, err
	}
	r.defined++
	progress := func(done, tasks int) {
		if tasks > 1 { // the one that fetches is not worth showing
			r.Progress(phase, float64(done)/float64(tasks))
		}
	}
	err = r.fetch(ctx, id, reportPartition, len(reports), progress, func(task int, data []byte) (err error) {
		reports[task], err = wire.Decode[report](data)
		return err
	})
	return id, reports, err
}

// maySendRows reports whether a stage's tasks may have rows for this process.
func (r *run) maySendRows(stage *exec.Stage) bool {
	outputs := r.Outputs
	if stage.Shuffles() {
		outputs = outputs[r.MainOutputs():]
	}
	return stage.Scalar != nil || slices.ContainsFunc(outputs, func(output Output) bool { return output.Folder == nil })
}

// fetch gives take the data of all the blocks that so many tasks sent to a partition.
func (r *run) fetch(ctx context.Context, stage, partition, tasks int, progress func(int, int), take func(task int, data []byte) error) error {
	// Spark's driver holds what is fetched at once. Reports are small, and come in no fixed order.
	request, ledger := Fetch{stage, partition, 0, max(512, 2*tasks+1)}, newLedger(tasks)
	for got := request.Take; got == request.Take && ledger.close() != nil; request.Skip += got {
		got = 0
		err := r.Scheduler.Fetch(ctx, request, progress, func(block []byte) error {
			task, data, err := ledger.open(block)
			if got++; len(data) == 0 {
				return err
			}
			return take(task, data)
		})
		if err != nil {
			return err
		}
	}
	return ledger.close()
}

// accept takes in a task's notices and files.
func (r *run) accept(task report) {
	const mostNotices = 20
	for _, text := range task.Notices {
		if !r.noticed[text] && len(r.noticed) < mostNotices {
			r.noticed[text] = true
			r.Notice(text)
		}
	}
	for _, file := range task.Files {
		r.Outputs[file.Output].Folder.Adopt(file.Within, file.Ticket)
	}
}
