package pql

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Job is something to run: a [Script], or a query built from [Join], [From] or a [Table].
// A job never changes, so it may be run any number of times, by several goroutines at once.
type Job interface {
	statements() ([]dsl.Statement, error)
}

// Script is statements that have been parsed.
type Script struct{ parsed []dsl.Statement }

func (s *Script) statements() ([]dsl.Statement, error) { return s.parsed, nil }

// Parse reads a script. name stands for it in errors.
func Parse(name, text string) (*Script, error) {
	statements, err := dsl.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Script{statements}, nil
}

// Text is the text of a script, which is parsed each time it runs.
type Text string

func (t Text) statements() ([]dsl.Statement, error) { return dsl.Parse("script", string(t)) }

// RunOption is a [Params], or is made by [Source] or [To].
type RunOption interface {
	apply(*call) error
}

// call is one run of a job.
type call struct {
	*Session
	stdout  io.Writer
	started time.Time // the latest statement
	// resultOptions are those of the result's format, unless deliver takes the result.
	resultOptions []dsl.Option
	deliver       func(*attempt, tuple.Schema) (format.Target, error)
}

type runOption func(*call) error

func (o runOption) apply(c *call) error { return o(c) }

// Params gives parameters their values, which are as for [Lit].
type Params map[string]any

func (p Params) apply(c *call) error {
	for name, value := range p {
		t, constant, err := tuple.Constant(value)
		if err != nil {
			return diag.New(diag.ErrQuery, "the parameter $%s: %v", name, err)
		}
		c.scope.Params[strings.ToLower(name)] = expr.Value(t, constant)
	}
	return nil
}

// Source gives a table a name, as SOURCE does.
func Source(name string, t Table) RunOption {
	return runOption(func(c *call) error {
		c.scope = c.scope.With(&dsl.Source{Name: dsl.Name{Text: name}, Table: t.whole()})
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
}

// NewSession returns a session with no sources.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, scope: e.scope, threads: e.options.Threads, tempDir: e.options.TempDir}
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
	return e.NewSession().Run(ctx, job, options...)
}

// Run runs a job's statements in order, up to the first that fails. Results go to the engine's Stdout,
// unless [To] says otherwise.
func (s *Session) Run(ctx context.Context, job Job, options ...RunOption) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	c := &call{Session: s, stdout: s.engine.options.Stdout}
	s.scope.Params = map[string]*expr.Expr{}
	statements, err := job.statements()
	for i := 0; i < len(options) && err == nil; i++ {
		err = options[i].apply(c)
	}
	for i := 0; i < len(statements) && err == nil; i++ {
		switch statement := statements[i].(type) {
		case *dsl.Source:
			s.scope = s.scope.With(statement)
		case *dsl.Set:
			err = diag.At(statement.Span, s.set(statement))
		default:
			err = c.execute(ctx, statement)
		}
	}
	return err
}

var settingNames = []string{"memory", "threads", "temp_dir"}

func (s *Session) set(setting *dsl.Set) error {
	value, err := s.scope.Text(setting.Values[0])
	if err != nil {
		return err
	}
	switch name := strings.ToLower(setting.Name.Text); {
	case len(setting.Values) > 1:
		return diag.New(diag.ErrQuery, "SET takes one value, not a list")
	case name == "memory":
		limit, err := mem.ParseSize(value)
		if err != nil {
			return err
		}
		return s.engine.budget.SetLimit(limit)
	case name == "threads":
		threads, _ := strconv.Atoi(value) // what is no number is out of range
		if err = checkThreads(threads); err == nil {
			s.threads = threads
		}
	case name == "temp_dir":
		if err = checkTempDir(s.engine.options.FS, value); err == nil {
			s.tempDir = value
		}
	default:
		return diag.Query(setting.Name.Span, "there is no setting %s", setting.Name.Text).Suggest(name, settingNames)
	}
	return err
}
