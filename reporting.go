package pql

import (
	"context"
	"time"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// isReported reports whether anyone takes the call's reports. A task cannot tell, so it always counts.
func (c *call) isReported() bool {
	return c.onReport != nil || c.engine.options.OnReport != nil || c.task != nil
}

// report delivers that of a statement which has ended with err. The statement is nil if the job could not start.
func (c *call) report(ctx context.Context, statement dsl.Statement, start time.Time, err error) (hookErr error) {
	latest := c.latest
	c.latest = nil
	if !c.isReported() {
		return nil
	}
	hideSecrets(err)
	r := Report{Job: c.step.Job.label(), Elapsed: time.Since(start), Err: err}
	if statement != nil {
		r.Statement = c.step.Statement + 1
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
	for _, take := range c.onReport {
		take(r)
	}
	if hook := c.engine.options.OnReport; hook != nil {
		hook(ctx, r)
	}
	return nil
}

func (n jobName) label() string {
	if len(n.Texts) > 0 {
		return files.Shown(n.Texts[0].Name)
	}
	return n.Registered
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
