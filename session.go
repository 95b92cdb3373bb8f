package pql

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// RunOption is a [Params] or a [Sandbox], or is made by [Source], [To] or [OnReport].
type RunOption interface {
	apply(*call) error
}

// call is one run of a job.
type call struct {
	*Session
	stdout  io.Writer
	started time.Time // the latest statement, which is its now()
	// resultOptions are those of the result's format, unless deliver takes the result.
	resultOptions []dsl.Option
	deliver       func(*attempt, tuple.Schema) (arrowio.Target, error)
	keepsRows     bool // deliver fills a table

	sandbox  *sandbox // or nil
	onReport []func(Report)
	latest   *attempt // at the statement that is running

	pipes      files.Pipes
	rejectsLog arrowio.RejectsLog

	step      step           // the statement that is running
	onCluster bool           // it is for Spark to run
	cluster   *spark.Cluster // once it has been started
	// task is set if the call is this process's part in another's, which told it a recipe.
	task *spark.Task
	told recipe
}

type runOption func(*call) error

func (o runOption) apply(c *call) error { return o(c) }

// Source gives a table a name, as SOURCE does.
func Source(name string, t Table) RunOption {
	return runOption(func(c *call) error {
		if c.engine.options.Spark != nil {
			return notOnCluster("a job with a Source option").WithHint("declare the source in the script, or build the job from the table")
		}
		c.scope = c.scope.Declare(&dsl.Source{Name: dsl.Name{Text: name}, Table: t.whole()})
		return t.err
	})
}

// To sends the result to w, as CSV unless the options name another format. It stands for '-' too.
func To(w io.Writer, options ...FileOption) RunOption {
	return runOption(func(c *call) error {
		files, err := newFiles(nil, options)
		c.stdout, c.resultOptions = w, files.Options
		return err
	})
}

// Session keeps sources and settings from one job to the next. It is for one goroutine at a time.
type Session struct {
	engine  *Engine
	scope   planner.Scope
	threads int
	tempDir string
	zone    *zone.Zone
	sources []step                     // kept only for Spark
	tables  map[string]*exec.KeptTable // by name in lower case
	// defaults are the values that DEFAULT has given to parameters. The map is replaced, never changed.
	defaults map[string]constant
	// tempQuota counts the temporary files of runs in a sandbox, since a table outlives its run.
	tempQuota *files.Quota
	dry       *dryRun // nil unless statements are only checked
}

// NewSession returns a session with no sources. One that creates tables is to be closed.
func (e *Engine) NewSession() *Session {
	return &Session{
		engine: e, scope: e.scope, threads: e.options.Threads, tempDir: e.options.TempDir, zone: e.zone,
		tables: map[string]*exec.KeptTable{}, tempQuota: new(files.Quota),
	}
}

// Sources returns the names of the session's sources, oldest first.
func (s *Session) Sources() (names []string) {
	for _, source := range s.scope.Sources() {
		names = append(names, source.Name.Text)
	}
	return names
}

// Run runs a job on an engine of its own, with the default options.
func Run(ctx context.Context, job Job, options ...RunOption) error {
	engine, err := Open(Options{})
	if err != nil {
		return err
	}
	return engine.Run(ctx, job, options...)
}

// Run runs a job in a session of its own.
func (e *Engine) Run(ctx context.Context, job Job, options ...RunOption) error {
	session := e.NewSession()
	return cmp.Or(session.Run(ctx, job, options...), session.Close())
}

// Run runs a job's statements in order, up to the first that fails. Results go to the engine's Stdout,
// unless [To] says otherwise. Before the first INTO, it checks the rest as [Session.Check] does.
func (s *Session) Run(ctx context.Context, job Job, options ...RunOption) (err error) {
	defer func() { hideSecrets(err) }()
	defer func() { err = diag.Cancelled(ctx, err) }()
	defer diag.Recover(diag.ErrInternal, &err)
	c := &call{Session: s, stdout: s.engine.options.Stdout, step: step{Job: nameOf(job), Params: map[string]constant{}}}
	defer func() { err = cmp.Or(err, c.stopCluster(), c.rejectsLog.Close()) }()
	s.scope.Params = map[string]*expr.Expr{}
	s.scope.MarkedDefaults = nil
	start := time.Now()
	statements, err := c.prepare(job, options)
	if err != nil {
		return cmp.Or(err, c.report(ctx, nil, start, err))
	}
	limited, leave := c.enterSandbox(ctx)
	defer leave()
	firstWrite := slices.IndexFunc(statements, func(s dsl.Statement) bool { return dsl.Targets(s) != nil })
	for i := 0; i < len(statements) && err == nil; i++ {
		c.step.Statement = i
		if i == firstWrite && i < len(statements)-1 && c.dry == nil && c.sandbox == nil {
			if err := c.checkAhead(ctx, statements); err != nil {
				return err
			}
		}
		c.rejectsLog.Closing = i == len(statements)-1
		start = time.Now()
		if c.sandbox != nil {
			err = c.runInSandbox(limited, statements[i])
		} else {
			err = c.runStatement(ctx, statements[i])
		}
		err = cmp.Or(err, c.report(ctx, statements[i], start, err))
	}
	return err
}

func (c *call) prepare(job Job, options []RunOption) (_ []dsl.Statement, err error) {
	for _, option := range options { // all of them, so that a failure is reported
		err = cmp.Or(err, option.apply(c))
	}
	if err := cmp.Or(err, c.sandbox.checkSize(c.step.Job)); err != nil {
		return nil, err
	}
	c.inheritDefaults()
	return job.statements(c.engine)
}

func (c *call) runStatement(ctx context.Context, statement dsl.Statement) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	switch statement := statement.(type) {
	case *dsl.Source:
		c.declare(statement)
		return nil
	case *dsl.Create:
		return c.create(ctx, statement)
	case *dsl.Drop:
		return c.drop(statement)
	case *dsl.Assert:
		return c.assert(ctx, statement)
	case *dsl.Default:
		return c.setDefault(ctx, statement)
	case *dsl.Set:
		return diag.At(statement.Span, c.set(ctx, statement))
	}
	return c.execute(ctx, statement)
}

var settingNames = []string{"memory", "threads", "temp_dir", "timezone"}

func (c *call) set(ctx context.Context, setting *dsl.Set) error {
	s := c.Session
	value, err := c.constants(ctx).Text(setting.Values[0])
	if err != nil {
		return err
	}
	switch name := strings.ToLower(setting.Name.Text); {
	case len(setting.Values) > 1:
		return diag.New(diag.ErrQuery, "SET takes one value, not a list")
	case name == "memory":
		limit, err := mem.ParseSize(value)
		if err != nil || s.dry != nil {
			return err
		}
		return s.engine.budget.SetLimit(limit)
	case name == "threads":
		threads, _ := strconv.Atoi(value) // what is no number is out of range
		if err = checkThreads(threads); err == nil {
			s.threads = threads
		}
	case name == "temp_dir":
		value = s.scope.ExpandHome(value)
		if err = checkTempDir(s.engine.options.FS, value); err == nil {
			s.tempDir = value
		}
	case name == "timezone":
		z, err := zone.Load(value)
		if err != nil {
			return err
		}
		s.zone = z
	default:
		return diag.Query(setting.Name.Span, "there is no setting %s", setting.Name.Text).Suggest(name, settingNames)
	}
	return err
}
