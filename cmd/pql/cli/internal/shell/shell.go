// Package shell runs what the pql command is given: scripts, in which dot commands such as .output stand among the
// statements, and what is typed at the prompt.
//
// Either is parsed to a [Program], which is a list of steps. A [Shell] runs those in one session, and its console
// shares the terminal among results, notes, the progress bar and the pager.
package shell

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/internal/diag"
)

// Config is what the flags say.
type Config struct {
	Options pql.Options
	Params  pql.Params
	// Format is that of results, or "" for the one that suits standard output.
	Format      string
	Interactive bool
}

// Shell runs programs in one session.
type Shell struct {
	*console
	config  Config
	session *pql.Session
	params  pql.Params
	rejects *arrowio.RejectsLog // that the jobs of one program share, or nil
}

// errQuit ends a program at .quit.
var errQuit = errors.New("quit")

// New opens an engine for a shell, which must be closed.
func New(config Config) (*Shell, error) {
	c := &console{
		timer: true, timesJobs: config.Interactive, pages: config.Interactive, keepsResults: config.Interactive,
		tellsWrites: config.Interactive || IsTerminal(os.Stderr),
	}
	if err := c.setFormat(config.Format); err != nil {
		return nil, err
	}
	options := config.Options
	options.OnReport = c.unlessChecking(options.OnReport)
	options.Notice = c.note
	if IsTerminal(os.Stderr) && !isDumb() {
		options.Progress = c.showProgress
	}
	engine, err := pql.Open(options)
	if err != nil {
		return nil, err
	}
	return &Shell{console: c, config: config, session: engine.NewSession(), params: maps.Clone(config.Params)}, nil
}

// Close removes the draft of a file that .output named and no result went to.
func (sh *Shell) Close() {
	_ = sh.setOutput(nil) // no result is lost if that fails
}

// Run runs a program up to its end, a .quit or its first error.
func (sh *Shell) Run(p *Program) error {
	err := sh.notingUnused(p, sh.runProgram)
	if errors.Is(err, errQuit) {
		return nil
	}
	return err
}

// Check finds a program's mistakes, and runs nothing.
func (sh *Shell) Check(p *Program) error { return sh.notingUnused(p, sh.checkProgram) }

func (sh *Shell) runProgram(p *Program) error {
	if len(p.steps) < 2 {
		return sh.runSteps(p.steps)
	}
	sh.rejects = new(arrowio.RejectsLog)
	defer func() { sh.rejects = nil }()
	err := sh.runSteps(p.steps)
	return cmp.Or(err, sh.rejects.Close())
}

// runSteps stops at the first that fails.
func (sh *Shell) runSteps(steps []step) (err error) {
	sh.keepsResults = sh.keepsResults || slices.ContainsFunc(steps, func(s step) bool { return s.command == ".plot" || s.command == ".read" })
	checked := 0
	for i, s := range steps {
		if s.statements != nil && i >= checked && (s.hasInto || sh.output != nil) {
			ahead, err := sh.checkAhead(steps[i:])
			if err != nil {
				return err
			}
			checked = i + ahead
		}
		if s.statements == nil {
			err = diag.At(s.span, s.run(sh))
		} else {
			err = sh.runJob(s.statements, s.count == 1 && !s.hasInto)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runJob runs statements. If they only print one result, leaving the pager cancels them.
func (sh *Shell) runJob(job pql.Job, onlyPrints bool) error {
	start := time.Now()
	var took time.Duration
	err := exit.UntilSignal(func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(arrowio.WithRejectsLog(ctx, sh.rejects))
		defer cancel(nil)
		options := []pql.RunOption{sh.params, sh.results(sh.config.Options.Stdout)}
		if sh.needsReports() {
			options = append(options, pql.OnReport(func(report pql.Report) {
				took += report.Elapsed
				if err := sh.endStatement(report); err != nil {
					cancel(err)
				}
			}))
		}
		sh.startPaging(ctx, onlyPrints)
		err := sh.session.Run(ctx, job, options...)
		return cmp.Or(sh.stopPaging(), context.Cause(ctx), err)
	})
	if errors.Is(err, errPagerClosed) {
		return nil
	}
	if err == nil {
		sh.tellTime(start, took)
	}
	return err
}
