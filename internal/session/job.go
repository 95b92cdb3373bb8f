package session

import (
	"strconv"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/files"
)

// Job is something to run.
type Job struct {
	Name JobName
	// Statements may parse the job, so a sandbox calls it only once it has checked the size of the texts.
	Statements func() ([]dsl.Statement, error)
}

// JobName is all that another process needs to have a job too. It is zero for one that only this process has.
type JobName struct {
	Registered string
	Texts      []Text
}

// Text is a script, with the name that stands for it in errors.
type Text struct{ Name, Text string }

// statementRef is a statement of a job, by a name that another process knows too.
type statementRef struct {
	Job       JobName
	Statement int // from 0
	Params    map[string]constant
}

func (n JobName) isZero() bool { return n.Registered == "" && n.Texts == nil }

func (n JobName) label() string {
	if len(n.Texts) > 0 {
		return files.Shown(n.Texts[0].Name)
	}
	return n.Registered
}

// statementsOf builds a job again from its name, as a task must.
func (e *Engine) statementsOf(job JobName) (all []dsl.Statement, err error) {
	if job.Texts == nil {
		return e.config.Registered(job.Registered)
	}
	for _, part := range job.Texts {
		parsed, err := dsl.Parse(part.Name, part.Text)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed...)
	}
	return all, nil
}

// ParamNames returns those that some scripts use, in lower case and in order of first use. Each ? is named by its number.
func ParamNames(texts ...Text) (names []string) {
	seen := map[string]bool{}
	for _, part := range texts {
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
