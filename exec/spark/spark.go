// Package spark runs the stages of a query on Apache Spark.
//
// Spark schedules tasks, moves their blocks and retries them. Each task is this same binary, which
// rebuilds the query and runs one slice of one stage. The process that was asked to run the query cuts
// the files, picks the borders of ranges, and commits the targets.
//
// A stage is an RDD of opaque blocks, partitioned by where they go:
//
//	0            each task's report, for the submitting process
//	1 to R       the ranges of the stage's shuffle, each for a task of the next stage
//	R+1 onwards  one for each task, with its rows for the outputs that the submitting process writes
package spark

import (
	"context"
	"io"

	"github.com/pql/pql/internal/table"
)

// Scheduler is what PQL needs of Spark.
type Scheduler interface {
	// Define adds a stage, without running it. Stages are numbered from 0. Each task is given spec.
	Define(ctx context.Context, stage Stage, spec []byte) error
	// Fetch runs what is needed, and gives take some blocks. A block is valid until take returns.
	Fetch(ctx context.Context, request Fetch, progress func(done, tasks int), take func(block []byte) error) error
	io.Closer
}

// Stage is tasks whose blocks go to some partitions.
type Stage struct {
	Feeds      []Feed
	Partitions int
}

// Feed is some tasks of a stage, numbered from First.
type Feed struct {
	First, Tasks int
	// From is the stage whose partitions they read, one each from Skipped on, or -1.
	From, Skipped int
}

// Fetch is the blocks of one partition, from the one at Skip.
type Fetch struct {
	Stage, Partition, Skip, Take int
}

const (
	reportPartition = 0
	firstRange      = 1
)

// work is what the tasks of a stage do.
type work int

const (
	running   work = iota
	sampling       // the keys of the stage's shuffle
	surveying      // where rows end in their files
)

// spec is what the tasks of a stage are told.
type spec struct {
	Recipe []byte // from which they rebuild the query
	Work   work
	Stage  int // of the query
	Slices []slice

	Borders []string
	Ranges  int
	Values  []byte   // of the subqueries, packed
	Tickets []string // by output: that of its folder, or "" if its rows go to the submitting process
}

// slice is the input of one task.
type slice struct {
	Feed  int
	Parts []table.Part
	// Senders is how many tasks send it blocks.
	Senders int
	// StartsAtRow is as for table.Surveyor.
	StartsAtRow bool
}

// report is what a task tells the submitting process.
type report struct {
	Files   []writtenFile
	HasRows bool // for the submitting process
	Notices []string

	Sample []string
	Part   table.Part
	Lines  int64
}

// writtenFile is a file that waits to be adopted by the folder of an output.
type writtenFile struct {
	Output         int
	Within, Ticket string
}
