package session

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/tuple"
)

// Call is one run of a job. Its exported fields and methods are for an [Option].
type Call struct {
	*Session
	// Stdout takes results, in the format that ResultOptions give, and whatever is written to '-'.
	Stdout        io.Writer
	ResultOptions []dsl.Option
	OnReport      []func(Report)

	// deliver, unless it is nil, takes results in the place of Stdout.
	deliver   deliverFunc
	keepsRows bool     // deliver fills a table
	sandbox   *sandbox // or nil

	pipes      files.Pipes
	rejectsLog arrowio.RejectsLog
	cluster    *spark.Cluster // once it has been started

	// These are of the statement that is running.
	current   statementRef
	started   time.Time // its now()
	latest    *attempt
	onCluster bool // it is for Spark to run

	// task is set if the call is this process's part in another's, which sent it a recipe.
	task   *spark.Task
	recipe recipe
}

// deliverFunc starts the target for a result with the given fields. It is called for each attempt.
type deliverFunc func(*attempt, tuple.Schema) (arrowio.Target, error)

// Option sets up a call before its first statement.
type Option func(*Call) error

// AddSource declares a source that the program has built.
func (c *Call) AddSource(source *dsl.Source) error {
	if c.engine.config.Spark != nil {
		return notOnCluster("a job with a Source option").WithHint("declare the source in the script, or build the job from the table")
	}
	c.scope = c.scope.Declare(source)
	return nil
}

// Run runs a job's statements in order, up to the first that fails. Before the first INTO, it checks the rest.
func (s *Session) Run(ctx context.Context, job Job, option Option) (err error) {
	defer func() { hideSecrets(err) }()
	defer func() { err = diag.Cancelled(ctx, err) }()
	defer diag.Recover(diag.ErrInternal, &err)
	c := &Call{Session: s, Stdout: s.engine.config.Stdout, current: statementRef{Job: job.Name, Params: map[string]constant{}}}
	defer func() { err = cmp.Or(err, c.stopCluster(), c.rejectsLog.Close()) }()
	s.scope.Params = map[string]*expr.Expr{}
	s.scope.MarkedDefaults = nil
	start := time.Now()
	statements, err := c.prepare(job, option)
	if err != nil {
		return cmp.Or(err, c.report(ctx, nil, start, err))
	}
	limited, leave := c.enterSandbox(ctx)
	defer leave()
	firstWrite := slices.IndexFunc(statements, func(s dsl.Statement) bool { return dsl.Targets(s) != nil })
	for i := 0; i < len(statements) && err == nil; i++ {
		c.current.Statement = i
		if i == firstWrite && i < len(statements)-1 && c.dry == nil && c.sandbox == nil {
			if err := c.checkAhead(ctx, statements); err != nil {
				return err
			}
		}
		c.rejectsLog.Closing = i == len(statements)-1
		start = time.Now()
		if c.sandbox != nil {
			err = c.runInSandbox(limited, statements[i])
		} else {
			err = c.runStatement(ctx, statements[i])
		}
		err = cmp.Or(err, c.report(ctx, statements[i], start, err))
	}
	return err
}

func (c *Call) prepare(job Job, option Option) ([]dsl.Statement, error) {
	if err := option(c); err != nil {
		return nil, err
	}
	if err := c.sandbox.checkSize(job.Name); err != nil {
		return nil, err
	}
	c.inheritDefaults()
	return job.Statements()
}

func (c *Call) runStatement(ctx context.Context, statement dsl.Statement) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	switch statement := statement.(type) {
	case *dsl.Source:
		c.declare(statement)
		return nil
	case *dsl.Create:
		return c.create(ctx, statement)
	case *dsl.Drop:
		return c.drop(statement)
	case *dsl.Assert:
		return c.assert(ctx, statement)
	case *dsl.Default:
		return c.setDefault(ctx, statement)
	case *dsl.Set:
		return diag.At(statement.Span, c.set(ctx, statement))
	}
	return c.execute(ctx, statement)
}

// execute runs a statement that reads files.
func (c *Call) execute(ctx context.Context, statement dsl.Statement) error {
	if c.dry != nil {
		return c.executeDry(ctx, statement)
	}
	return c.executeAttempts(ctx, statement)
}

// executeInto is execute with a result that goes to deliver.
func (c *Call) executeInto(ctx context.Context, statement dsl.Statement, deliver deliverFunc) error {
	outer := c.deliver
	defer func() { c.deliver = outer }()
	c.deliver = deliver
	return c.execute(ctx, statement)
}
