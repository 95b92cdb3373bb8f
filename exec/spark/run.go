package spark

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/wire"
)

// Cluster runs queries, one at a time.
type Cluster struct {
	Scheduler Scheduler
	// SliceBytes is about how much of the files one task reads.
	SliceBytes int64
	// TaskMemory is the largest budget that a task may be given.
	TaskMemory int64

	pageBytes int64
	defined   int // stages
}

// Start comes before the first query.
func (c *Cluster) Start(ctx context.Context, notice func(text string)) (err error) {
	c.pageBytes, err = c.Scheduler.Start(ctx, c.TaskMemory, notice)
	return err
}

// Query is one that was lowered for a cluster.
type Query struct {
	*exec.Query
	// Recipe tells each task how to rebuild it.
	Recipe  []byte
	Outputs []Output
	// MayCallFunctions is set if any expression may call a Go function.
	MayCallFunctions bool
	// Scratch makes the file where rows wait for their outputs.
	Scratch func() (files.Scratch, error)
	Notice  func(text string)
	// Progress is told the share of a phase that is done.
	Progress func(phase string, done float64)
}

// Output is where some rows go: to a folder that the tasks write, or else to a sink in this process.
type Output struct {
	Schema types.Schema
	Folder *arrowio.SharedFolder
	Sink   table.Sink
}

type run struct {
	*Cluster
	Query
	inbox    *inbox
	cuts     map[table.Divisible][][]table.Part
	shuffles map[*exec.Stage]shuffled
	noticed  map[string]bool
	files    []writtenFile
	tallies  [][]byte
}

// shuffled is a stage that has run, and ends at a shuffle.
type shuffled struct {
	id, tasks, ranges int
	digest            uint32
}

// Run runs a query. The files that its tasks wrote have then been adopted by their folders. It returns
// the tally of one attempt at each task, for the stages that ended.
func (c *Cluster) Run(ctx context.Context, query Query) (tallies [][]byte, err error) {
	r := &run{Cluster: c, Query: query, cuts: map[table.Divisible][][]table.Part{}, shuffles: map[*exec.Stage]shuffled{}, noticed: map[string]bool{}}
	r.inbox = newInbox(query.Outputs, query.Scratch)
	defer func() { err = cmp.Or(err, r.inbox.spool.close()) }()
	err = r.runStages(ctx)
	for runs := 1; runs < mostRuns && isVaried(err); runs++ {
		r.Notice("Go code gave other rows when Spark ran it again, so the query starts over")
		err = r.runStages(ctx)
	}
	if err != nil {
		return r.tallies, err
	}
	for _, file := range r.files {
		r.Outputs[file.Output].Folder.Adopt(file.Within, file.Ticket)
	}
	return r.tallies, r.inbox.close(ctx)
}

// runStages runs the query from its start. The files of its shuffles stay until it ends, since Spark
// needs them to make up for a lost executor.
func (r *run) runStages(ctx context.Context) (err error) {
	r.files = nil
	r.inbox.spool.size = 0
	r.tallies = nil
	for index := 0; index < len(r.Stages()) && err == nil; index++ {
		err = r.run(ctx, index)
	}
	r.defined = 0
	return cmp.Or(err, r.Scheduler.Release(ctx))
}

func (r *run) mayVary(feed *exec.Feed) bool { return r.MayCallFunctions || feed.RunsCode }

// mayStartOver reports whether any of the query's rows may vary. None is then written until all are in.
func (r *run) mayStartOver() bool {
	return slices.ContainsFunc(r.Stages(), func(stage *exec.Stage) bool { return slices.ContainsFunc(stage.Feeds, r.mayVary) })
}

func (r *run) run(ctx context.Context, index int) error {
	stage := r.Stages()[index]
	phase := fmt.Sprintf("stage %d of %d", index+1, len(r.Stages()))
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
		s.Tickets = append(s.Tickets, "")
		if output.Folder != nil {
			s.Tickets[len(s.Tickets)-1] = output.Folder.Ticket
		}
	}
	s.SendsRows = r.maySendRows(stage)
	for i := range s.Slices {
		s.Slices[i].MayVary = r.mayVary(stage.Feeds[s.Slices[i].Feed])
	}
	id, reports, err := r.runStage(ctx, phase, s, feeds)
	if err != nil {
		return err
	}
	done := shuffled{id: id, tasks: len(reports), ranges: s.Ranges}
	for _, each := range reports {
		done.digest += each.Digest
		r.accept(each)
	}
	r.shuffles[stage] = done
	r.inbox.expectValue(stage.Scalar)
	return r.collect(ctx, "collecting "+phase, done, reports)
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
			s.Slices = append(s.Slices, slices.Repeat([]slice{{Feed: i, Senders: from.tasks, Digest: from.digest}}, from.ranges)...)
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
	if s.SendsRows {
		stage.Partitions += len(s.Slices)
	}
	const mostBlockBytes = 128 << 10
	s.Recipe = r.Recipe
	s.BlockBytes = int(min(r.pageBytes/4, mostBlockBytes))
	id = r.defined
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
	reports, err = r.fetchReports(ctx, id, len(s.Slices), progress)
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

// accept takes in a task's notices, files and tally.
func (r *run) accept(task report) {
	const mostNotices = 20
	for _, text := range task.Notices {
		if !r.noticed[text] && len(r.noticed) < mostNotices {
			r.noticed[text] = true
			r.Notice(text)
		}
	}
	r.files = append(r.files, task.Files...)
	r.tallies = append(r.tallies, task.Tally)
}
