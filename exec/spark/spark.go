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
//
// Spark runs a task again if its blocks are lost, even after some were used. digest.go says what keeps
// that from mixing the rows of two runs.
package spark

import (
	"context"
	"io"

	"github.com/pql/pql/internal/table"
)

// Scheduler is what PQL needs of Spark.
type Scheduler interface {
	// Start asks for executors. It comes first, and returns how many bytes are safe to fetch at once.
	Start(ctx context.Context, taskMemory int64, notice func(text string)) (pageBytes int64, err error)
	// Define adds a stage, without running it. Stages are numbered from 0. Each task is given spec.
	Define(ctx context.Context, stage Stage, spec []byte) error
	// Deal adds a stage too.
	Deal(ctx context.Context, deal Deal) error
	// Fetch runs what is needed, and gives take a partition's blocks. A block is valid until take returns.
	Fetch(ctx context.Context, request Fetch, progress func(done, tasks int), take func(block []byte) error) error
	// Release drops all stages, with their files. The next is number 0.
	Release(ctx context.Context) error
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

// Deal is a stage that spreads each of some large partitions over several of its own: the pages.
type Deal struct {
	From, Partitions int
	// Senders is how many tasks seal each large partition.
	Senders int
	// A page starts with the first block at or after a multiple of PageBytes. The last takes all that are left.
	PageBytes int64
	Pages     map[int]Pages // by partition of From
}

// Pages is a run of partitions.
type Pages struct{ First, Count int }

// Fetch is the blocks of one partition.
type Fetch struct {
	Stage, Partition int
	// Most, unless it is 0, is the size above which the fetch yields only [TooLarge].
	Most int64
}

// TooLarge is the size of a partition that was not fetched.
type TooLarge int64

func (TooLarge) Error() string { return "a partition is too large to fetch at once" }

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
	// SendsRows is set if each task has a partition for rows.
	SendsRows bool
	// BlockBytes is the size of the blocks for the submitting process.
	BlockBytes int
}

// slice is the input of one task.
type slice struct {
	Feed  int
	Parts []table.Part
	// Senders is how many tasks send it blocks, and Digest is the sum of those in their reports.
	Senders int
	Digest  uint32
	// MayVary is set if Go code has a part in its rows, which are then digested.
	MayVary bool
	// StartsAtRow is as for table.Surveyor.
	StartsAtRow bool
}

// report is what a task tells the submitting process.
type report struct {
	Files    []writtenFile
	RowBytes int64 // of the blocks for the submitting process
	Digest   uint32
	Notices  []string
	Tally    []byte

	Sample []string
	Part   table.Part
	Lines  int64
}

// writtenFile is a file that waits to be adopted by the folder of an output.
type writtenFile struct {
	Output         int
	Within, Ticket string
}
