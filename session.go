package pql

import (
	"context"
	"strconv"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple/diag"
)

// Script is statements that have been parsed. It may be run any number of times, by several goroutines at once.
type Script struct{ statements []dsl.Statement }

// Parse reads a script. name stands for it in errors.
func Parse(name, text string) (*Script, error) {
	statements, err := dsl.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Script{statements}, nil
}

// Session keeps sources and settings from one script to the next. It is for one goroutine at a time.
type Session struct {
	engine  *Engine
	scope   planner.Scope
	threads int
	tempDir string
}

// NewSession returns a session with no sources.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, threads: e.options.Threads, tempDir: e.options.TempDir}
}

// Run runs a script in a session of its own.
func (e *Engine) Run(ctx context.Context, script *Script, params map[string]string) error {
	return e.NewSession().Run(ctx, script, params)
}

// Run runs a script's statements in order, up to the first that fails.
func (s *Session) Run(ctx context.Context, script *Script, params map[string]string) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	s.scope.Params = map[string]*expr.Expr{}
	for name, value := range params {
		s.scope.Params[strings.ToLower(name)] = expr.Text(value)
	}
	for _, statement := range script.statements {
		switch statement := statement.(type) {
		case *dsl.Source:
			s.scope = s.scope.With(statement)
		case *dsl.Set:
			err = diag.At(statement.Span, s.set(statement))
		default:
			err = s.execute(ctx, statement)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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
		return diag.Query(setting.Name.Span, "there is no setting %s", setting.Name.Text).Suggest(name, []string{"memory", "threads", "temp_dir"})
	}
	return err
}
