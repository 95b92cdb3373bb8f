package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/wire"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
)

// taskVariable is set in a task's environment, to the descriptor that takes its results.
const taskVariable = "PQL_TASK"

// IsTask reports whether Spark started this process.
func IsTask() bool { return os.Getenv(taskVariable) != "" }

// RunTask does the work that Spark started this process for.
func (e *Engine) RunTask(ctx context.Context) error {
	descriptor, err := strconv.ParseUint(os.Getenv(taskVariable), 10, 31)
	if err != nil {
		return diag.New(diag.ErrQuery, "this process is no task of Spark's")
	}
	return e.serveTask(ctx, os.Stdin, os.NewFile(uintptr(descriptor), "results"), true)
}

// recipe is how a task rebuilds a query.
type recipe struct {
	// Statements declare the session's sources, but for the last, which is the query.
	Statements []statementRef
	Tables     []arrowio.Frozen   // as the planner opens them
	Statistics []table.Statistics // as it asks for them
	Plan       [sha256.Size]byte

	Folder, TempDir string
	Home            string
	Memory          int64
	Started         time.Time
	Zone            *zone.Zone
}

func (e *Engine) serveTask(ctx context.Context, in io.Reader, out io.Writer, ownsProcess bool) error {
	return spark.Serve(ctx, in, out, func(ctx context.Context, task *spark.Task) error {
		r, err := wire.Decode[recipe](task.Recipe())
		if err != nil {
			return err
		}
		if ownsProcess {
			_ = os.Chdir(r.Folder) // only relative paths need it, and each file is checked to be the same
		}
		sparkFolder, _, _ := strings.Cut(os.Getenv("SPARK_LOCAL_DIRS"), ",")
		s := &Session{engine: e, scope: e.scope, threads: 1, tempDir: cmp.Or(r.TempDir, sparkFolder), zone: r.Zone}
		c := &Call{Session: s, started: r.Started, task: task, recipe: r}
		c.scope.Home = func() string { return r.Home }
		query, err := c.replay(r.Statements)
		if err != nil {
			return err
		}
		if err := e.budget.SetLimit(r.Memory); err != nil {
			return err
		}
		a := c.newAttempt(ctx, false)
		if err := a.run(query); err != nil {
			return err
		}
		return a.sendTally()
	})
}

// replay declares the sources among some statements, and returns the last of those.
func (c *Call) replay(refs []statementRef) (last dsl.Statement, err error) {
	var parsed []dsl.Statement
	for i, s := range refs {
		if i == 0 || s.Job.Registered != refs[i-1].Job.Registered || !slices.Equal(s.Job.Texts, refs[i-1].Job.Texts) {
			if parsed, err = c.engine.statementsOf(s.Job); err != nil {
				return nil, err
			}
		}
		c.setParams(s.Params)
		last = parsed[s.Statement]
		switch statement := last.(type) {
		case *dsl.Source:
			c.scope = c.scope.With(statement)
		case *dsl.Create:
			c.scope = c.scope.With(statement.Source)
		case *dsl.Assert:
			last = statement.Run
		}
	}
	return last, nil
}

var errOtherPlan = diag.New(diag.ErrUser, "a task made another plan of the query than the process that submitted it").
	WithHint("a registered job must be the same in every process, which has no arguments there: use parameters")

// runTask does this process's part of a plan.
func (a *attempt) runTask(plan *planner.Plan, query *exec.Query) error {
	if plan.Digest() != a.recipe.Plan {
		return errOtherPlan
	}
	var outputs []exec.Output
	for i, each := range plan.Outputs {
		folder, sink := a.task.Output(i)
		added := arrowio.Added{Sink: sink}
		if folder != nil {
			number, count := a.task.Share()
			var err error
			if added, err = a.targets.AddParts(a.ctx, *each.Target, each.Fields, folder, number, count); err != nil {
				return err
			}
			added = a.countOutput(each.Target, added)
		}
		outputs = append(outputs, exec.Output{Sink: added.Sink, SortBy: added.SortBy})
	}
	for i, rejects := range a.rejects() {
		_, sink := a.task.Output(len(outputs) + i)
		rejects.SendTo(sink)
	}
	return a.task.Run(a.ctx, query, outputs)
}
