package session

import (
	"context"
	"errors"
	"time"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// Report is pql.Report, which describes the fields.
type Report struct {
	Job, Kind           string
	Statement           int
	Inputs              []InputReport
	Outputs             []OutputReport
	Counters            map[string]int64
	Spilled, PeakMemory int64
	Elapsed             time.Duration
	Err                 error
}

// InputReport is pql.InputReport.
type InputReport struct {
	Name                  string
	Paths                 []string
	Rows, Bytes, Rejected int64
}

// OutputReport is pql.OutputReport.
type OutputReport struct {
	Name        string
	Rows, Bytes int64
}

// isReported reports whether anyone takes the call's reports. A task cannot tell, so it always counts.
func (c *Call) isReported() bool {
	return c.OnReport != nil || c.engine.config.OnReport != nil || c.task != nil
}

// report delivers that of a statement which has ended with err. The statement is nil if the job could not start.
func (c *Call) report(ctx context.Context, statement dsl.Statement, start time.Time, err error) (hookErr error) {
	latest := c.latest
	c.latest = nil
	if !c.isReported() {
		return nil
	}
	hideSecrets(err)
	r := Report{Job: c.current.Job.label(), Elapsed: time.Since(start), Err: err}
	if statement != nil {
		r.Statement = c.current.Statement + 1
		r.Kind = kindOf(statement)
	}
	if latest != nil {
		latest.counts.fill(&r)
	}
	if create, ok := statement.(*dsl.Create); ok && len(r.Outputs) > 0 {
		r.Outputs[0].Name = create.Name.Text
	}
	if _, ok := statement.(*dsl.Assert); ok { // its rows go only to its error
		r.Outputs = r.Outputs[:0]
	}
	defer diag.Recover(diag.ErrUser, &hookErr)
	for _, take := range c.OnReport {
		take(r)
	}
	if hook := c.engine.config.OnReport; hook != nil {
		hook(ctx, r)
	}
	return nil
}

func kindOf(statement dsl.Statement) string {
	switch statement := statement.(type) {
	case *dsl.Source:
		return "source"
	case *dsl.Create:
		return "create"
	case *dsl.Drop:
		return "drop"
	case *dsl.Set:
		return "set"
	case *dsl.Assert:
		return "assert"
	case *dsl.Default:
		return "default"
	case *dsl.Describe:
		return "describe"
	case *dsl.Run:
		if statement.Explain {
			return "explain"
		}
	}
	return "query"
}

// hideSecrets masks the passwords and queries of web addresses in an error, and in the script that it quotes.
func hideSecrets(err error) {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return
	}
	// Nothing is set that would stay the same, since some errors are shared.
	if script := failure.Span.Script; script != nil {
		if masked := files.Masked(script.Text); masked != script.Text {
			failure.Span.Script = &diag.Script{Name: script.Name, Text: masked}
		}
	}
	// An error about rows quotes cells, which are shown as they are.
	if masked := files.Masked(failure.Message); masked != failure.Message && failure.Cause != diag.ErrData {
		failure.Message = masked
	}
}
