package pql

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/internal/sqldriver"
	"github.com/pql/pql/internal/testhook"
	"github.com/pql/pql/tuple"
)

// Options configure an [Engine]. The zero value of each is a good default.
type Options struct {
	// Memory is the budget, in bytes, that all of the engine's queries share. The default is half of
	// the machine's or the container's memory.
	Memory int64
	// TuneCollector lets the engine set Go's memory limit and GC percent, so that garbage fits the budget too.
	// It is for a process that does little else, and has no effect if GOGC or GOMEMLIMIT is set.
	TuneCollector bool
	// Threads is the most that one query uses. The default is GOMAXPROCS.
	Threads int
	// TempDir is where rows spill to. The default is the system's temporary folder.
	TempDir string
	// TimeZone, such as "Europe/Oslo", is that of each session until SET timezone. The default is UTC, not the machine's.
	TimeZone string
	// FS is where paths lead. The default is the machine's own files.
	FS files.System
	// Stdin and Stdout are what the path '-' stands for. The defaults are the process's own.
	Stdin  io.Reader
	Stdout io.Writer
	// Notice is told of things that are no errors, such as skipped empty rows. The default drops them.
	Notice func(text string)
	// Progress is called ten times a second while a statement runs, from a goroutine of its own.
	Progress func(Progress)
	// OnReport is given the report of every statement, with the context of its run. Runs call it side by side.
	OnReport func(context.Context, Report)

	// Spark, if it is not nil, runs the queries. Memory is then the budget of each task, and 2 GiB by default.
	Spark *Spark
	// Jobs can be run as [Registered].
	Jobs map[string]Job

	// Functions can be called by name in any expression. One hides a scalar function of PQL's own that has its name.
	Functions map[string]tuple.Function
	// Aggregates can be called in groups, windows and EMIT. One hides a function of PQL's own that has its name.
	Aggregates map[string]tuple.Aggregate
	// Reducers can be named in REDUCE USING.
	Reducers map[string]NamedReducer
	// Formats can be named in the format option, and are picked by their extensions.
	Formats map[string]Format
}

// NamedReducer is a reducer that scripts can use.
type NamedReducer struct {
	// Schema is that of the rows that it writes.
	Schema tuple.Schema
	// New makes a reducer for one query, or if Parallel is set, for one thread of it.
	New      func() tuple.Reducer
	Parallel bool
}

// Format is a file format that a program defines, as Arrow records in and out.
type Format = arrowio.CustomFormat

// RecordWriter takes the records of one file of a [Format].
type RecordWriter = arrowio.RecordWriter

// Error is the type of every error from this package, but a context's own.
type Error = diag.Error

// The causes of an [Error], for errors.Is. What user code or the system returned stays findable too.
const (
	ErrQuery    = diag.ErrQuery    // the script, the builder calls or the options
	ErrData     = diag.ErrData     // what an input holds
	ErrBudget   = diag.ErrBudget   // too little memory
	ErrIO       = diag.ErrIO       // reading or writing
	ErrUser     = diag.ErrUser     // a mapper, reducer or function failed, panicked or misused a row
	ErrInternal = diag.ErrInternal // a fault in PQL
)

// ErrAssertion is under the error of an ASSERT that does not hold, which is an [ErrData] too.
var ErrAssertion = session.ErrAssertion

// Engine runs queries. It is safe for concurrent use, and holds nothing between queries.
type Engine struct {
	engine *session.Engine
	jobs   map[string]Job
}

func init() {
	testhook.Of = func(e testhook.Engine) *testhook.Hooks { return &e.(*Engine).engine.Hooks }
}

// Open returns an engine.
func Open(options Options) (*Engine, error) {
	e := &Engine{jobs: options.Jobs}
	config := session.Config{
		Memory: options.Memory, TuneCollector: options.TuneCollector, Threads: options.Threads, TempDir: options.TempDir, TimeZone: options.TimeZone,
		FS: options.FS, Stdin: options.Stdin, Stdout: options.Stdout, Notice: options.Notice,
		Spark: (*session.Spark)(options.Spark), Registered: e.registered,
		Functions: options.Functions, Aggregates: options.Aggregates, Reducers: map[string]*dsl.Code{}, Formats: options.Formats,
	}
	if options.Progress != nil {
		config.Progress = func(p session.Progress) { options.Progress(Progress(p)) }
	}
	if options.OnReport != nil {
		config.OnReport = func(ctx context.Context, r session.Report) { options.OnReport(ctx, reportOf(r)) }
	}
	for name, reducer := range options.Reducers {
		config.Reducers[name] = reducerCode(reducer.Schema, reducer.New, reducer.Parallel, nil)
	}
	var err error
	if e.engine, err = session.NewEngine(config); err != nil {
		return nil, err
	}
	return e, nil
}

// Memory returns the size of the budget, which SET memory changes.
func (e *Engine) Memory() int64 { return e.engine.Memory() }

// Connector returns the engine for sql.OpenDB. sql.Open("pql", "memory=256MiB&threads=4&temp_dir=/tmp&timezone=Europe/Oslo")
// makes an engine of its own.
//
// A query is a script. Its arguments are ? or $1, $2 and so on, or $name with sql.Named. Each connection is a [Session]:
// a view, table or setting lasts as long as that. The setup jobs run on each new one, so what they make is there in all of a pool.
func (e *Engine) Connector(setup ...Job) driver.Connector {
	var jobs []session.Job
	for _, job := range setup {
		jobs = append(jobs, e.sessionJob(job))
	}
	return sqldriver.NewConnector(e.engine, jobs)
}
