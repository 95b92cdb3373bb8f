package pql

import (
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/session"
)

// Job is something to run: a [Script], a query built from [Join], [From] or a [Table], or one that is [Registered].
// A job never changes, so it may be run any number of times, by several goroutines at once.
type Job interface {
	statements(*Engine) ([]dsl.Statement, error)
}

// Script is statements that have been parsed.
type Script struct {
	texts  []session.Text
	parsed []dsl.Statement
}

//nolint:unparam // it is a Job
func (s *Script) statements(*Engine) ([]dsl.Statement, error) { return s.parsed, nil }

// Parse reads a script. name stands for it in errors.
func Parse(name, text string) (*Script, error) {
	statements, err := dsl.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Script{[]session.Text{{Name: name, Text: text}}, statements}, nil
}

// Then returns the script that runs s and then next.
func (s *Script) Then(next *Script) *Script {
	return &Script{appended(s.texts, next.texts...), appended(s.parsed, next.parsed...)}
}

// Params returns the names of the parameters that the script uses, in lower case and in order of first use.
// It includes those that have a DEFAULT.
func (s *Script) Params() (names []string) { return session.ParamNames(s.texts...) }

// Prints reports whether any statement may write to standard output.
func (s *Script) Prints() bool { return slices.ContainsFunc(s.parsed, dsl.Prints) }

// Text is the text of a script, which is parsed each time it runs.
type Text string

// textName stands for a [Text] in errors.
const textName = "script"

func (t Text) statements(*Engine) ([]dsl.Statement, error) { return dsl.Parse(textName, string(t)) }

// Registered is the job of that name among the engine's Jobs. Unlike the job itself, it can run on Spark.
type Registered string

func (r Registered) statements(e *Engine) ([]dsl.Statement, error) { return e.registered(string(r)) }

// registered returns the statements of one of the engine's Jobs.
func (e *Engine) registered(name string) ([]dsl.Statement, error) {
	job := e.jobs[name]
	if _, isName := job.(Registered); job == nil || isName {
		return nil, diag.New(diag.ErrQuery, "the engine's Jobs have no job %s", diag.Quote(name)).Suggest(name, slices.Sorted(maps.Keys(e.jobs)))
	}
	return job.statements(e)
}

// sessionJob returns a job in the form that a session runs.
func (e *Engine) sessionJob(job Job) session.Job {
	var name session.JobName
	switch job := job.(type) {
	case *Script:
		if job != nil {
			name.Texts = job.texts
		}
	case Text:
		name.Texts = []session.Text{{Name: textName, Text: string(job)}}
	case Registered:
		name.Registered = string(job)
	}
	return session.Job{Name: name, Statements: func() ([]dsl.Statement, error) { return job.statements(e) }}
}
