package pql

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// Job is something to run: a [Script], a query built from [Join], [From] or a [Table], or one that is [Registered].
// A job never changes, so it may be run any number of times, by several goroutines at once.
type Job interface {
	statements(*Engine) ([]dsl.Statement, error)
}

// Script is statements that have been parsed.
type Script struct {
	texts  []scriptText
	parsed []dsl.Statement
}

func (s *Script) statements(*Engine) ([]dsl.Statement, error) { return s.parsed, nil }

// Parse reads a script. name stands for it in errors.
func Parse(name, text string) (*Script, error) {
	statements, err := dsl.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Script{[]scriptText{{name, text}}, statements}, nil
}

// Then returns the script that runs s and then next.
func (s *Script) Then(next *Script) *Script {
	return &Script{appended(s.texts, next.texts...), appended(s.parsed, next.parsed...)}
}

// Params returns the names of the parameters that the script uses, in lower case and in order of first use.
// It includes those that have a DEFAULT.
func (s *Script) Params() (names []string) {
	seen := map[string]bool{}
	for _, part := range s.texts {
		marks := 0
		for token := range dsl.TokensSeq(part.Text) {
			if token.Kind != dsl.TokenParam {
				continue
			}
			name := strings.ToLower(token.Text[1:])
			if token.Text == "?" {
				marks++
				name = strconv.Itoa(marks)
			}
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Prints reports whether any statement may write to standard output.
func (s *Script) Prints() bool { return slices.ContainsFunc(s.parsed, dsl.Prints) }

// Text is the text of a script, which is parsed each time it runs.
type Text string

func (t Text) statements(e *Engine) ([]dsl.Statement, error) { return nameOf(t).statements(e) }

// Registered is the job of that name among the engine's Jobs. Unlike the job itself, it can run on Spark.
type Registered string

func (r Registered) statements(e *Engine) ([]dsl.Statement, error) { return nameOf(r).statements(e) }

// jobName is all that another process needs to have a job too. It is zero for one that only this process has.
type jobName struct {
	Registered string
	Texts      []scriptText
}

type scriptText struct{ Name, Text string }

func (n jobName) isZero() bool { return n.Registered == "" && n.Texts == nil }

func nameOf(job Job) jobName {
	switch job := job.(type) {
	case *Script:
		return jobName{Texts: job.texts}
	case Text:
		return jobName{Texts: []scriptText{{"script", string(job)}}}
	case Registered:
		return jobName{Registered: string(job)}
	}
	return jobName{}
}

func (n jobName) statements(e *Engine) (all []dsl.Statement, err error) {
	for _, part := range n.Texts {
		parsed, err := dsl.Parse(part.Name, part.Text)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed...)
	}
	if n.Texts != nil {
		return all, nil
	}
	job := e.options.Jobs[n.Registered]
	if _, isName := job.(Registered); job == nil || isName {
		return nil, diag.New(diag.ErrQuery, "the engine's Jobs have no job %s", diag.Quote(n.Registered)).Suggest(n.Registered, slices.Sorted(maps.Keys(e.options.Jobs)))
	}
	return job.statements(e)
}
