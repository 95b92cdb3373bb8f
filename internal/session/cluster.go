package session

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/wire"
	"github.com/pql/pql/planner"
)

// Spark is pql.Spark, which describes the fields.
type Spark struct {
	Master     string
	Settings   map[string]string
	SliceBytes int64
}

// taskMemory is the default budget of a task. Several share a machine.
const taskMemory = 2 * mem.GiB

func (s *Spark) check() error {
	if s != nil && (s.Master == "" || s.SliceBytes < 0) {
		return diag.New(diag.ErrQuery, "Spark needs a master, and a size of slice that is not negative")
	}
	return nil
}

func notOnCluster(format string, args ...any) *diag.Error {
	err := diag.New(diag.ErrQuery, format, args...)
	err.Message += " cannot run on Spark"
	return err
}

// chooseCluster decides whether Spark runs a statement, and refuses one that it should run and cannot.
func (c *Call) chooseCluster(statement dsl.Statement) error {
	run, ok := statement.(*dsl.Run)
	c.onCluster = c.engine.config.Spark != nil && ok && (!run.Explain || run.Analyze)
	switch {
	case !c.onCluster:
	case IsTask():
		return diag.New(diag.ErrUser, "Spark started this process for a task, but it tried to submit a query").
			WithHint("start the program with: if pql.IsTask() { engine.RunTask(ctx); return }")
	case run.Analyze:
		return notOnCluster("EXPLAIN ANALYZE").WithHint("EXPLAIN alone shows the plan, and Spark's own pages what each stage took")
	case c.current.Job.isZero():
		return notOnCluster("a job that only this process has").WithHint("put it in the engine's Jobs, and run it as pql.Registered(name)")
	}
	return nil
}

// startCluster starts Spark at a call's first query. It serves the later ones too, unless they have
// a larger budget than its executors have room for.
func (c *Call) startCluster(ctx context.Context) error {
	if c.cluster != nil && c.engine.Memory() <= c.cluster.TaskMemory {
		return nil
	}
	if err := c.stopCluster(); err != nil {
		return err
	}
	options := c.engine.config.Spark
	scheduler, err := c.engine.Hooks.Submit(ctx, options.Master, options.Settings)
	if err != nil {
		return err
	}
	c.cluster = &spark.Cluster{Scheduler: scheduler, SliceBytes: cmp.Or(options.SliceBytes, 128*mem.MiB), TaskMemory: c.engine.Memory()}
	return c.cluster.Start(ctx, c.engine.config.Notice)
}

func (c *Call) stopCluster() error {
	if c.cluster == nil {
		return nil
	}
	scheduler := c.cluster.Scheduler
	c.cluster = nil
	return scheduler.Close()
}

// runOnCluster has Spark run a plan, and writes here the rows of any output that is no folder.
func (a *attempt) runOnCluster(plan *planner.Plan, query *exec.Query) error {
	recipe, err := a.newRecipe(plan)
	if err != nil {
		return err
	}
	shared := spark.Query{
		Query: query, MayCallFunctions: len(a.engine.config.Functions) > 0, Scratch: a.env.Scratch, Notice: a.env.Notice,
		Progress: func(phase string, done float64) { a.phase.Store(&Progress{Phase: phase, Done: done}) },
	}
	if shared.Recipe, err = wire.Encode(recipe); err != nil {
		return err
	}
	for _, each := range plan.Outputs {
		var added arrowio.Added
		if len(each.Fields) > 0 {
			if added, err = a.output(each.Target, each.Fields); err != nil {
				return err
			}
		}
		shared.Outputs = append(shared.Outputs, spark.Output{Schema: each.Fields, Folder: added.Shared, Sink: added.Sink})
	}
	for _, rejects := range a.rejects() {
		if err := a.targets.AddRejects(a.ctx, rejects); err != nil {
			return err
		}
		shared.Outputs = append(shared.Outputs, spark.Output{Schema: arrowio.RejectsReport, Sink: flow.Each[*vector.Batch](rejects.Write)})
	}
	shared.Progress("starting Spark", -1)
	if err := a.startCluster(a.ctx); err != nil {
		return err
	}
	tallies, err := a.cluster.Run(a.ctx, shared)
	return cmp.Or(err, a.addTasks(tallies))
}

// newRecipe returns all that a task needs to make the same plan.
func (a *attempt) newRecipe(plan *planner.Plan) (r recipe, err error) {
	r = recipe{Statements: append(slices.Clone(a.sources), a.current), Memory: a.engine.Memory(), TempDir: a.tempDir, Plan: plan.Digest(), Statistics: a.statistics}
	r.Started = a.started.UTC()
	r.Zone = a.zone
	r.Folder, _ = os.Getwd() // without it, a task finds no relative path, and says so
	r.Home = a.scope.Home()
	for _, opened := range a.opened {
		frozen, err := opened.Freeze()
		if err != nil {
			return r, err
		}
		r.Tables = append(r.Tables, frozen)
	}
	return r, nil
}
