package pql

import (
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/tuple/diag"
)

// Job is something to run: a [Script], a query built from [Join], [From] or a [Table], or one that is [Registered].
// A job never changes, so it may be run any number of times, by several goroutines at once.
type Job interface {
	statements(*Engine) ([]dsl.Statement, error)
}

// Script is statements that have been parsed.
type Script struct {
	name   jobName
	parsed []dsl.Statement
}

func (s *Script) statements(*Engine) ([]dsl.Statement, error) { return s.parsed, nil }

// Parse reads a script. name stands for it in errors.
func Parse(name, text string) (*Script, error) {
	statements, err := dsl.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Script{jobName{Name: name, Text: text, IsScript: true}, statements}, nil
}

// Text is the text of a script, which is parsed each time it runs.
type Text string

func (t Text) statements(e *Engine) ([]dsl.Statement, error) { return nameOf(t).statements(e) }

// Registered is the job of that name among the engine's Jobs. Unlike the job itself, it can run on Spark.
type Registered string

func (r Registered) statements(e *Engine) ([]dsl.Statement, error) { return nameOf(r).statements(e) }

// jobName is all that another process needs to have a job too. It is zero for one that only this process has.
type jobName struct {
	Name, Text string
	IsScript   bool
}

func nameOf(job Job) jobName {
	switch job := job.(type) {
	case *Script:
		return job.name
	case Text:
		return jobName{Name: "script", Text: string(job), IsScript: true}
	case Registered:
		return jobName{Name: string(job)}
	}
	return jobName{}
}

func (n jobName) statements(e *Engine) ([]dsl.Statement, error) {
	if n.IsScript {
		return dsl.Parse(n.Name, n.Text)
	}
	job := e.options.Jobs[n.Name]
	if _, isName := job.(Registered); job == nil || isName {
		return nil, diag.New(diag.ErrQuery, "the engine's Jobs have no job %s", diag.Quote(n.Name)).Suggest(n.Name, slices.Sorted(maps.Keys(e.options.Jobs)))
	}
	return job.statements(e)
}
