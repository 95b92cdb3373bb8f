package session

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner"
)

// Sandbox is pql.Sandbox, which describes the fields.
type Sandbox struct {
	FS                             fs.FS
	Timeout                        time.Duration
	Memory, TempBytes, ResultBytes int64
}

// sandbox is one run's.
type sandbox struct {
	Sandbox
	limits   *expr.Limits
	results  atomic.Int64 // bytes
	defaults int64        // bytes
}

// SetSandbox confines the call.
func (c *Call) SetSandbox(s Sandbox) error {
	switch {
	case c.sandbox != nil:
		return diag.New(diag.ErrQuery, "a run can have only one sandbox")
	case c.engine.config.Spark != nil:
		return notOnCluster("a job in a sandbox")
	case s.Timeout < 0 || s.TempBytes < 0 || s.ResultBytes < 0:
		return diag.New(diag.ErrQuery, "the limits of a sandbox cannot be negative")
	case s.Memory != 0 && s.Memory < mem.LeastLimit:
		return diag.New(diag.ErrQuery, "the memory of a sandbox must be at least %s", mem.FormatSize(mem.LeastLimit))
	}
	s.Timeout = cmp.Or(s.Timeout, 30*time.Second)
	s.Memory = min(cmp.Or(s.Memory, 128*mem.MiB), c.engine.Memory())
	s.TempBytes = cmp.Or(s.TempBytes, mem.GiB)
	s.ResultBytes = cmp.Or(s.ResultBytes, 64*mem.MiB)
	s.FS = cmp.Or[fs.FS](s.FS, noFiles{})
	c.sandbox = &sandbox{Sandbox: s}
	return nil
}

type noFiles struct{}

func (noFiles) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

func notInSandbox(span diag.Span, format string, args ...any) *diag.Error {
	return diag.Query(span, format+" is not allowed in a sandbox", args...)
}

// enterSandbox follows the options, so that the sources among them stay the host's. It returns the run's context.
func (c *Call) enterSandbox(ctx context.Context) (_ context.Context, leave func()) {
	s := c.sandbox
	if s == nil {
		return ctx, func() {}
	}
	ctx, stopTimer := context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("the sandbox's time limit of %s has passed: %w", s.Timeout, context.DeadlineExceeded))
	ctx, stop := context.WithCancelCause(ctx)
	s.limits = expr.NewLimits(ctx, stop, s.Memory/2)
	c.scope.Sandbox = s.FS
	return ctx, func() {
		c.scope.Sandbox = nil
		stop(nil)
		stopTimer()
	}
}

// checkSize comes before parsing, whose trees and the plans made of them are many times the size of the text.
func (s *sandbox) checkSize(job JobName) error {
	if s == nil {
		return nil
	}
	var size int64
	for _, part := range job.Texts {
		size += int64(len(part.Text))
	}
	if most := s.mostScriptBytes(); size > most {
		return diag.New(diag.ErrBudget, "the script is longer than the sandbox's limit of %s", mem.FormatSize(most))
	}
	return nil
}

func (s *sandbox) mostScriptBytes() int64 { return s.Memory / 1024 }

// countDefault holds the values of DEFAULT to the size of a script. Each copies all parameters, and a source keeps its copy.
func (s *sandbox) countDefault(value constant) error {
	if s == nil {
		return nil
	}
	const overhead = 512
	s.defaults += int64(len(value.Packed)) + overhead
	if most := s.mostScriptBytes(); s.defaults > most {
		return diag.New(diag.ErrBudget, "the script's defaults take more than the sandbox's limit of %s", mem.FormatSize(most))
	}
	return nil
}

// runInSandbox runs only the kinds of statement that are known to be harmless.
func (c *Call) runInSandbox(ctx context.Context, statement dsl.Statement) error {
	if err := cmp.Or(context.Cause(ctx), c.checkAllowed(statement)); err != nil {
		return err
	}
	err := c.runStatement(ctx, statement)
	return cmp.Or(context.Cause(ctx), err) // a limit may have caused any other error
}

func (c *Call) checkAllowed(statement dsl.Statement) error {
	switch statement := statement.(type) {
	case *dsl.Describe, *dsl.Assert, *dsl.Default:
		return nil
	case *dsl.Run:
		if statement.Explain { // which shows the paths, conditions and row counts behind the host's sources
			return notInSandbox(diag.Span{}, "EXPLAIN")
		}
		return nil
	case *dsl.Set:
		if !statement.Name.Is("timezone") {
			return notInSandbox(statement.Name.Span, "SET %s", statement.Name.Text)
		}
		return nil
	case *dsl.Source:
		return c.checkNotHosts(statement.Name)
	case *dsl.Create:
		return c.checkNotHosts(statement.Name)
	case *dsl.Drop:
		return c.checkNotHosts(statement.Name)
	}
	return notInSandbox(diag.Span{}, "this statement")
}

// checkNotHosts keeps a job from changing a table that the host's views or later runs rely on.
func (c *Call) checkNotHosts(name dsl.Name) error {
	if c.scope.IsTrusted(name) {
		return notInSandbox(name.Span, "replacing or dropping %s", name.Text)
	}
	return nil
}

// openConfined opens files that were named in a sandbox.
func (a *attempt) openConfined(spec table.Spec) (*arrowio.Table, error) {
	if _, hasNone := spec.Sandbox.(noFiles); hasNone {
		return nil, notInSandbox(spec.Span, "reading a path").WithHint("use the names of the tables that it was given")
	}
	spec.Paths = slices.Clone(spec.Paths)
	for i, given := range spec.Paths {
		path := files.FolderName(strings.TrimPrefix(given, "./"))
		if given == "" || path == files.Standard || !files.IsPlainPath(path) {
			return nil, notInSandbox(spec.Span, "reading %s", diag.Quote(files.Shown(given))).WithHint("write a path within its files, with no .. and no / at its start")
		}
		spec.Paths[i] = path
		if path == "." { // under which each name would start with ./
			spec.Paths[i] = "*"
		}
	}
	return arrowio.Open(a.ctx, a.envOn(files.Confined(spec.Sandbox)), &a.sandboxSnapshot, spec, nil)
}

// checkWrites refuses a query in a sandbox that would write anything but its result.
func (a *attempt) checkWrites(plan *planner.Plan) error {
	if a.sandbox == nil {
		return nil
	}
	for _, output := range plan.Outputs {
		if output.Target != nil {
			return notInSandbox(output.Target.Span, "INTO")
		}
	}
	if a.rejects() != nil {
		return notInSandbox(diag.Span{}, "writing rejects")
	}
	return nil
}

// limitResult returns a sink that refuses more than the results of the run may have.
func (s *sandbox) limitResult(next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*vector.Batch] {
		return func(ctx context.Context, batch *vector.Batch) error {
			if err := s.limits.Err(); err != nil { // which an expression may have taken for a NULL
				return err
			}
			if s.results.Add(int64(batch.Bytes())) > s.ResultBytes {
				return diag.New(diag.ErrBudget, "the result is larger than the sandbox's limit of %s", mem.FormatSize(s.ResultBytes)).WithHint("add a LIMIT")
			}
			return next.Write(ctx, batch)
		}
	})
}
