package shell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/internal/diag"
)

// mergedSteps is the statements of some steps as one script, with the parameters that .param would give them.
type mergedSteps struct {
	script *pql.Script
	params pql.Params
	jobs   int
	// end is the .param before which it had to end, since that changes a parameter that is in use. It is nil if there is none.
	end *step
}

// mergeSteps runs no command. It ends at .quit.
func mergeSteps(steps []step, params pql.Params) mergedSteps {
	m := mergedSteps{script: new(pql.Script), params: maps.Clone(params)}
	var used []string
	for _, s := range steps {
		switch {
		case s.statements != nil:
			m.script = m.script.Then(s.statements)
			m.jobs++
			used = append(used, s.statements.Params()...)
		case s.command == ".quit":
			return m
		case s.sets != nil && slices.Contains(used, s.sets.name):
			m.end = &s
			return m
		case s.sets != nil:
			m.params[s.sets.name] = s.sets.value
		}
	}
	return m
}

func (sh *Shell) checkMerged(m mergedSteps) error {
	return exit.UntilSignal(func(ctx context.Context) error {
		return sh.session.Check(ctx, m.script, m.params, sh.results(sh.config.Options.Stdout))
	})
}

func (sh *Shell) checkProgram(p *Program) error {
	steps := p.steps
	m := mergeSteps(steps, sh.params)
	err := sh.checkMerged(m)
	if errors.Is(err, diag.ErrIO) && mayMakeInput(steps, err) {
		sh.note(fmt.Sprintf("the rest was not checked, since a dot command may make this file: %v", err))
		return nil
	}
	if err == nil && m.end != nil {
		sh.note(fmt.Sprintf("what follows %s was not checked, since $%s changes there", m.end.span, m.end.sets.name))
	}
	if i := slices.IndexFunc(steps, func(s step) bool { return s.command == ".read" }); err == nil && i >= 0 {
		sh.note(fmt.Sprintf("%s was not checked, since a dot command may write it", steps[i].argument))
	}
	return err
}

// mayMakeInput reports whether a dot command may write the file that an error is about.
func mayMakeInput(steps []step, err error) bool {
	return slices.ContainsFunc(steps, func(s step) bool {
		if s.command == ".output" {
			return s.argument != "" && strings.Contains(err.Error(), filepath.Base(s.argument))
		}
		return s.changesFiles()
	})
}

// checkAhead finds the mistakes of later jobs, as a job does those of its later statements. It looks as far as the next
// command that may write a file, and returns how many steps that is.
func (sh *Shell) checkAhead(steps []step) (checked int, err error) {
	if end := slices.IndexFunc(steps, step.changesFiles); end >= 0 {
		steps = steps[:end]
	}
	m := mergeSteps(steps, sh.params)
	if m.end != nil {
		steps = steps[:slices.IndexFunc(steps, func(s step) bool { return s.span == m.end.span })]
	}
	if m.jobs < 2 {
		return len(steps), nil
	}
	sh.isChecking.Store(true)
	defer sh.isChecking.Store(false)
	return len(steps), sh.checkMerged(m)
}
