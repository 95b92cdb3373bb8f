package pql

import (
	"cmp"
	"io"
	"io/fs"
	"time"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/session"
)

// RunOption is a [Params] or a [Sandbox], or is made by [Source], [To] or [OnReport].
type RunOption interface {
	apply(*session.Call) error
}

type runOption session.Option

func (o runOption) apply(c *session.Call) error { return o(c) }

// applying returns the option that applies them all, even after a failure, which an OnReport is then told of.
func applying(options []RunOption) session.Option {
	return func(c *session.Call) (err error) {
		for _, option := range options {
			err = cmp.Or(err, option.apply(c))
		}
		return err
	}
}

// Params gives parameters their values, which are as for [Lit].
type Params map[string]any

func (p Params) apply(c *session.Call) error { return c.AddParams(p) }

// Source gives a table a name, as SOURCE does.
func Source(name string, t Table) RunOption {
	return runOption(func(c *session.Call) error {
		return cmp.Or(c.AddSource(&dsl.Source{Name: dsl.Name{Text: name}, Table: t.whole()}), t.err)
	})
}

// To sends the result to w, as CSV unless the options name another format. It stands for '-' too.
func To(w io.Writer, options ...FileOption) RunOption {
	return runOption(func(c *session.Call) error {
		files, err := newFiles(nil, options)
		c.Stdout = w
		c.ResultOptions = files.Options
		return err
	})
}

// OnReport has the report of each statement given to take as soon as it ends. A run may have several.
func OnReport(take func(Report)) RunOption {
	return runOption(func(c *session.Call) error {
		if take != nil {
			c.OnReport = append(c.OnReport, func(r session.Report) { take(reportOf(r)) })
		}
		return nil
	})
}

// Sandbox is the [RunOption] for SQL from a caller who is not trusted. The job can read FS, the run's [Source] options
// and the sources that the session was given outside a sandbox. It can read nothing else, and write only its result.
//
// A refusal is an [ErrQuery], a limit on size an [ErrBudget], and the one on time a context.DeadlineExceeded.
type Sandbox struct {
	// FS is where the job's paths lead. Symbolic links in it are refused. If it is nil, so is every path.
	FS fs.FS
	// Timeout is for the whole run, with the reading of its result. The default is 30 seconds.
	Timeout time.Duration
	// Memory is the most bytes that a statement holds of the engine's budget. The default is 128 MiB.
	Memory int64
	// TempBytes is the most that spills and created tables take on disk, with those of earlier sandboxes in the session.
	// The default is 1 GiB.
	TempBytes int64
	// ResultBytes is about the most that the run's results would take in memory. The default is 64 MiB.
	ResultBytes int64
}

func (s Sandbox) apply(c *session.Call) error { return c.SetSandbox(session.Sandbox(s)) }
