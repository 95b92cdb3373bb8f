package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// enter runs the text that was typed or pasted at the prompt.
func (r *repl) enter(text string) error {
	p := new(program)
	if err := p.parse("input", spellOut(text)); err != nil {
		return err
	}
	return forPrompt(r.runProgram(p))
}

// forPrompt turns a hint to use -p, which comes too late at the prompt, into one to use .param.
func forPrompt(err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	if advice, example, found := strings.Cut(failure.Hint, "as in -p "); found {
		failure.Hint = advice + "as in .param " + strings.Replace(example, "=", " ", 1)
	}
	return err
}

// runScripts runs, or checks, those that the flags give.
func (r *repl) runScripts(f *flags) error {
	p, err := f.program()
	if err != nil {
		return err
	}
	r.noteUnused(f, p)
	if f.Check {
		return r.check(p.steps)
	}
	if err := r.runProgram(p); !errors.Is(err, errQuit) {
		return err
	}
	return nil
}

// noteUnused tells of flags that have no effect on a program.
func (r *repl) noteUnused(f *flags, p *program) {
	all := new(pql.Script)
	for _, s := range p.steps {
		if s.statements != nil {
			all = all.Then(s.statements)
		} else if s.command == ".read" || s.command == ".schema" { // there is more than these statements
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if !slices.Contains(all.Params(), name) {
			r.note("the script does not use the parameter $" + name)
		}
	}
	if f.Format != "" && !all.Prints() {
		r.note("--format is for standard output, and the script prints nothing; a file's format is its extension's, or WITH (format = …)")
	}
}

func (r *repl) runProgram(p *program) error {
	if len(p.steps) < 2 {
		return r.runSteps(p.steps)
	}
	r.rejects = new(arrowio.RejectsLog)
	defer func() { r.rejects = nil }()
	err := r.runSteps(p.steps)
	return cmp.Or(err, r.rejects.Close())
}

// runSteps stops at the first that fails.
func (r *repl) runSteps(steps []step) (err error) {
	r.keepsResults = r.keepsResults || slices.ContainsFunc(steps, func(s step) bool { return s.command == ".plot" || s.command == ".read" })
	checked := 0
	for i, s := range steps {
		if s.statements != nil && i >= checked && (s.hasInto || r.output != nil) {
			ahead, err := r.checkAhead(steps[i:])
			if err != nil {
				return err
			}
			checked = i + ahead
		}
		if s.statements == nil {
			err = diag.At(s.span, s.run(r))
		} else {
			err = r.runJob(s.statements, s.count == 1 && !s.hasInto)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runJob runs statements. If they only print one result, leaving the pager cancels them.
func (r *repl) runJob(job pql.Job, onlyPrints bool) error {
	start := time.Now()
	var took time.Duration
	err := untilSignal(func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(arrowio.WithRejectsLog(ctx, r.rejects))
		defer cancel(nil)
		options := []pql.RunOption{r.params, r.results(r.options.Stdout)}
		if r.needsReports() {
			options = append(options, pql.OnReport(func(report pql.Report) {
				took += report.Elapsed
				if err := r.endStatement(report); err != nil {
					cancel(err)
				}
			}))
		}
		r.startPaging(ctx, onlyPrints)
		err := r.session.Run(ctx, job, options...)
		return cmp.Or(r.stopPaging(), context.Cause(ctx), err)
	})
	if errors.Is(err, errPagerClosed) {
		return nil
	}
	if err == nil {
		r.tellTime(start, took)
	}
	return err
}

// needsReports spares an unattended job the counting of its rows.
func (c *console) needsReports() bool {
	return c.tellsWrites || c.timesJobs || c.keepsResults || c.output != nil || isTerminal(os.Stdout)
}

// endStatement finishes a statement's result, and says how many rows went where.
func (c *console) endStatement(report pql.Report) error {
	c.endResult(report.Err == nil)
	if err := c.endPage(); err != nil {
		return err
	}
	if c.output != nil {
		if err := c.output.endStatement(report); err != nil {
			return err
		}
	}
	if report.Err != nil || !c.tellsWrites {
		return nil
	}
	for _, written := range report.Outputs {
		switch rows := diag.Count(int(written.Rows), "row"); {
		case report.Kind == "create":
			c.tell("Wrote " + rows + " to the table " + written.Name)
		case written.Name != files.Standard:
			c.tell("Wrote " + rows + " to " + written.Name)
		case c.output != nil:
			c.tell("Wrote " + rows + " to " + c.output.path)
		}
	}
	return nil
}

// tellTime says how long a job took, unless a table has, or the job is too quick to have read anything.
func (c *console) tellTime(start time.Time, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timesJobs && (!c.drawsTables() || c.printed.Before(start)) && took > time.Millisecond {
		fmt.Fprintf(os.Stderr, "Done in %.3f s\n", took.Seconds())
	}
}
