package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
)

// outlook is the statements of some steps as one script, with the parameters that .param would give them.
type outlook struct {
	script *pql.Script
	params pql.Params
	jobs   int
	// end is the .param before which it had to end, since that changes a parameter that is in use. It is nil if there is none.
	end *step
}

// foresee runs no command. It ends at .quit.
func foresee(steps []step, params pql.Params) outlook {
	o := outlook{script: new(pql.Script), params: maps.Clone(params)}
	var used []string
	for _, s := range steps {
		switch {
		case s.statements != nil:
			o.script = o.script.Then(s.statements)
			o.jobs++
			used = append(used, s.statements.Params()...)
		case s.command == ".quit":
			return o
		case s.sets != nil && slices.Contains(used, s.sets.name):
			o.end = &s
			return o
		case s.sets != nil:
			o.params[s.sets.name] = s.sets.value
		}
	}
	return o
}

func (r *repl) checkOutlook(o outlook) error {
	return untilSignal(func(ctx context.Context) error {
		return r.session.Check(ctx, o.script, o.params, r.results(r.options.Stdout))
	})
}

// check is what --check does.
func (r *repl) check(steps []step) error {
	o := foresee(steps, r.params)
	err := r.checkOutlook(o)
	if errors.Is(err, diag.ErrIO) && mayMakeInput(steps, err) {
		r.note(fmt.Sprintf("the rest was not checked, since a dot command may make this file: %v", err))
		return nil
	}
	if err == nil && o.end != nil {
		r.note(fmt.Sprintf("what follows %s was not checked, since $%s changes there", o.end.span, o.end.sets.name))
	}
	if i := slices.IndexFunc(steps, func(s step) bool { return s.command == ".read" }); err == nil && i >= 0 {
		r.note(fmt.Sprintf("%s was not checked, since a dot command may write it", steps[i].argument))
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
func (r *repl) checkAhead(steps []step) (checked int, err error) {
	if end := slices.IndexFunc(steps, step.changesFiles); end >= 0 {
		steps = steps[:end]
	}
	o := foresee(steps, r.params)
	if o.end != nil {
		steps = steps[:slices.IndexFunc(steps, func(s step) bool { return s.span == o.end.span })]
	}
	if o.jobs < 2 {
		return len(steps), nil
	}
	r.isChecking.Store(true)
	defer r.isChecking.Store(false)
	return len(steps), r.checkOutlook(o)
}

// unlessChecking keeps from a hook the reports of statements that were only checked ahead, and passed.
func (c *console) unlessChecking(hook func(context.Context, pql.Report)) func(context.Context, pql.Report) {
	if hook == nil {
		return nil
	}
	return func(ctx context.Context, report pql.Report) {
		if report.Err != nil || !c.isChecking.Load() {
			hook(ctx, report)
		}
	}
}
