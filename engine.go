package pql

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/testhook"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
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

// Engine runs queries. It is safe for concurrent use, and holds nothing between queries.
type Engine struct {
	options Options
	budget  *mem.Budget
	scope   planner.Scope
	zone    *zone.Zone
	stdin   *files.Once
	hooks   testhook.Hooks
}

func init() {
	testhook.Of = func(e testhook.Engine) *testhook.Hooks { return &e.(*Engine).hooks }
}

// maxThreads is far above any gain, and keeps sizes computed from a thread count in range.
const maxThreads = 4096

// Open returns an engine.
func Open(options Options) (*Engine, error) {
	if options.Memory == 0 && options.Spark != nil {
		options.Memory = taskMemory
	} else if options.Memory == 0 {
		options.Memory = mem.DefaultLimit()
	}
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	options.FS = cmp.Or[files.System](options.FS, files.Local{})
	options.Stdin, options.Stdout = cmp.Or[io.Reader](options.Stdin, os.Stdin), cmp.Or[io.Writer](options.Stdout, os.Stdout)
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	budget, err := mem.NewBudget(options.Memory)
	if err := cmp.Or(err, checkThreads(options.Threads), options.Spark.check(), checkTempDir(options.FS, options.TempDir)); err != nil {
		return nil, err
	}
	e := &Engine{options: options, budget: budget, stdin: &files.Once{Reader: options.Stdin}}
	e.hooks = testhook.Hooks{
		MorselBytes: 256 * mem.KiB, Submit: spark.Submit, Budget: budget,
		ServeTask: func(ctx context.Context, in io.Reader, out io.Writer) error { return e.serveTask(ctx, in, out, false) },
	}
	e.scope.Home = sync.OnceValue(func() string { return files.Home(options.FS) })
	if e.zone, err = zone.Load(cmp.Or(options.TimeZone, "UTC")); err != nil {
		return nil, err
	}
	if err := e.register(); err != nil {
		return nil, err
	}
	if options.TuneCollector {
		budget.TuneCollector()
	}
	return e, nil
}

// register copies the program's functions, reducers and formats, whose names match in any letter case.
func (e *Engine) register() error {
	e.scope.Functions, e.scope.Reducers = map[string]*expr.Function{}, map[string]*dsl.Code{}
	for name, function := range e.options.Functions {
		name = strings.ToLower(name)
		if params, _ := function.Signature(); params == nil {
			return diag.New(diag.ErrQuery, "the function %s is empty", name)
		}
		e.scope.Functions[name] = expr.Custom(name, function)
	}
	e.scope.Aggregates = map[string]*aggregate.Function{}
	for name, code := range e.options.Aggregates {
		name = strings.ToLower(name)
		if e.scope.Functions[name] != nil {
			return diag.New(diag.ErrQuery, "%s is both a function and an aggregate", name)
		}
		var err error
		if e.scope.Aggregates[name], err = aggregate.Custom(name, code); err != nil {
			return err
		}
	}
	for name, reducer := range e.options.Reducers {
		e.scope.Reducers[strings.ToLower(name)] = reducerCode(reducer.Schema, reducer.New, reducer.Parallel, nil)
	}
	formats := map[string]Format{}
	for name, custom := range e.options.Formats {
		formats[strings.ToLower(name)] = custom
	}
	e.options.Formats = formats
	return nil
}

// Memory returns the size of the budget, which SET memory changes.
func (e *Engine) Memory() int64 { return e.budget.Limit() }

func checkThreads(threads int) error {
	if threads < 1 || threads > maxThreads {
		return diag.New(diag.ErrQuery, "threads must be a whole number from 1 to %d", maxThreads)
	}
	return nil
}

// checkTempDir finds a wrong folder at once, rather than at the first spill.
func checkTempDir(system files.System, folder string) error {
	if folder == "" {
		return nil
	}
	file, err := system.Scratch(folder)
	if err == nil {
		err = file.Close()
	}
	return files.Error(err, "use the temp folder", folder)
}
