package session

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
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/testhook"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// Config is pql.Options, which describes the fields, in the terms of this package.
type Config struct {
	Memory        int64
	TuneCollector bool
	Threads       int
	TempDir       string
	TimeZone      string
	FS            files.System
	Stdin         io.Reader
	Stdout        io.Writer
	Notice        func(text string)
	Progress      func(Progress)
	OnReport      func(context.Context, Report)
	Spark         *Spark
	// Registered finds a job by name. It may be nil if no job has one.
	Registered func(name string) ([]dsl.Statement, error)

	Functions  map[string]tuple.Function
	Aggregates map[string]tuple.Aggregate
	Reducers   map[string]*dsl.Code
	Formats    map[string]arrowio.CustomFormat
}

// Engine is what sessions share: the memory budget, the file system and the program's own code.
type Engine struct {
	Hooks testhook.Hooks

	config Config // with its defaults filled in
	budget *mem.Budget
	scope  planner.Scope
	zone   *zone.Zone
	stdin  *files.Once
}

// maxThreads is far above any gain, and keeps sizes computed from a thread count in range.
const maxThreads = 4096

// NewEngine checks a configuration, and returns its engine.
func NewEngine(config Config) (*Engine, error) {
	if config.Memory == 0 && config.Spark != nil {
		config.Memory = taskMemory
	} else if config.Memory == 0 {
		config.Memory = mem.DefaultLimit()
	}
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	config.FS = cmp.Or[files.System](config.FS, files.Local{})
	config.Stdin = cmp.Or[io.Reader](config.Stdin, os.Stdin)
	config.Stdout = cmp.Or[io.Writer](config.Stdout, os.Stdout)
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	budget, err := mem.NewBudget(config.Memory)
	if err := cmp.Or(err, checkThreads(config.Threads), config.Spark.check(), checkTempDir(config.FS, config.TempDir)); err != nil {
		return nil, err
	}
	e := &Engine{config: config, budget: budget, stdin: &files.Once{Reader: config.Stdin}}
	e.Hooks = testhook.Hooks{
		MorselBytes: 256 * mem.KiB, Submit: spark.Submit, Budget: budget,
		ServeTask: func(ctx context.Context, in io.Reader, out io.Writer) error { return e.serveTask(ctx, in, out, false) },
	}
	e.scope.Home = sync.OnceValue(func() string { return files.Home(config.FS) })
	if e.zone, err = zone.Load(cmp.Or(config.TimeZone, "UTC")); err != nil {
		return nil, err
	}
	if err := e.register(); err != nil {
		return nil, err
	}
	if config.TuneCollector {
		budget.TuneCollector()
	}
	return e, nil
}

// register copies the program's functions, reducers and formats, whose names match in any letter case.
func (e *Engine) register() error {
	e.scope.Functions = map[string]*expr.Function{}
	for name, function := range e.config.Functions {
		name = strings.ToLower(name)
		if params, _ := function.Signature(); params == nil {
			return diag.New(diag.ErrQuery, "the function %s is empty", name)
		}
		e.scope.Functions[name] = expr.Custom(name, govalue.Function(function))
	}
	e.scope.Aggregates = map[string]*aggregate.Function{}
	for name, code := range e.config.Aggregates {
		name = strings.ToLower(name)
		if e.scope.Functions[name] != nil {
			return diag.New(diag.ErrQuery, "%s is both a function and an aggregate", name)
		}
		var err error
		if e.scope.Aggregates[name], err = aggregate.Custom(name, govalue.Aggregate(code)); err != nil {
			return err
		}
	}
	e.scope.Reducers = withLowerKeys(e.config.Reducers)
	e.config.Formats = withLowerKeys(e.config.Formats)
	return nil
}

func withLowerKeys[V any](byName map[string]V) map[string]V {
	lower := make(map[string]V, len(byName))
	for name, value := range byName {
		lower[strings.ToLower(name)] = value
	}
	return lower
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
