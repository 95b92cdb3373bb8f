package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/physical"
)

// errInferFirst ends an attempt whose mapper could not be run a second time after a late misfit.
var errInferFirst = &diag.Error{Cause: diag.ErrInternal, Message: "types must be inferred first", Provisional: true}

// executeAttempts first infers types from the start of each file. If that leads to an error that all
// the rows might not, it starts again with types from all of them.
func (c *Call) executeAttempts(ctx context.Context, statement dsl.Statement) (err error) {
	defer func() { err = cmp.Or(err, c.pipes.EndStatement()) }()
	// DESCRIBE shows the types that a query over all the rows would end up with.
	_, describes := statement.(*dsl.Describe)
	c.started = time.Now()
	if err := c.chooseCluster(statement); err != nil {
		return err
	}
	first := c.newAttempt(ctx, describes && c.dry == nil)
	return first.conclude(statement, first.run(statement))
}

// attempt is one try at a statement. It is the planner's catalog.
type attempt struct {
	*Call
	ctx     context.Context
	env     arrowio.Env
	system  files.System // the engine's
	tables  map[*dsl.Files]*arrowio.Table
	opened  []*arrowio.Table // the same, in order
	targets arrowio.Targets
	counts  counts
	query   atomic.Pointer[exec.Query]
	phase   atomic.Pointer[Progress] // on a cluster
	// inputBytes is the size of all files, or negative if one has none.
	inputBytes atomic.Int64
	readBefore int64         // the query started
	plan       *planner.Plan // once it is made
	// spent is set once a stream has been opened or rows have been delivered.
	spent    atomic.Bool
	snapshot arrowio.Snapshot
	// sandboxSnapshot is of other files, which may have the same names.
	sandboxSnapshot arrowio.Snapshot
	// pipeUses counts how often each pipe is scanned.
	pipeUses   map[string]int
	statistics []table.Statistics // as the planner asked for them
	buffers    files.Buffers
	reserved   *mem.Account    // for those, or nil
	holdback   *files.Holdback // or nil
}

func (c *Call) newAttempt(ctx context.Context, inferWhole bool) *attempt {
	const budgetPerWorker = 32 * mem.MiB
	e := c.engine
	a := &attempt{Call: c, ctx: ctx, tables: map[*dsl.Files]*arrowio.Table{}, pipeUses: map[string]int{}}
	memory := c.memory()
	a.buffers = files.BuffersFor(memory)
	a.system = files.WithContext(files.WithBuffers(ctx, a.buffers), e.config.FS)
	a.env = arrowio.Env{
		System: a.system, Shared: c.onCluster || c.task != nil, Stdin: e.stdin, Pipes: &c.pipes, Notice: e.config.Notice, Custom: e.config.Formats, InferWhole: inferWhole, Started: c.started, Zone: c.zone,
		Workers: int(min(int64(c.threads), memory/budgetPerWorker)), MorselBytes: e.Hooks.MorselBytes, MaxRow: mem.MaxRowOf(memory),
		Memory: memory, Scratch: c.scratch,
	}
	if c.sandbox != nil { // only the host's sources are given more
		a.env.System = files.Confined(noFiles{})
	}
	if c.task != nil {
		a.env.Notice = c.task.Notice
	}
	if c.dry != nil && c.dry.isQuiet {
		a.env.Notice = func(string) {}
	}
	a.targets = arrowio.Targets{Env: &a.env, Stdout: c.Stdout, Snapshot: &a.snapshot, Log: cmp.Or(arrowio.SharedRejectsLog(ctx), &c.rejectsLog)}
	c.latest = a
	return a
}

// memory returns the most that a statement can have.
func (c *Call) memory() int64 {
	if c.sandbox != nil {
		return c.sandbox.Memory
	}
	return c.engine.Memory()
}

func (c *Call) scratch() (files.Scratch, error) {
	create := func() (files.Scratch, error) { return c.engine.config.FS.Scratch(c.tempDir) }
	if c.sandbox != nil {
		return c.tempQuota.Scratch(c.sandbox.TempBytes, create)
	}
	return create()
}

// rejects returns where the bad rows of tables go.
func (a *attempt) rejects() (all []*arrowio.Rejects) {
	for _, opened := range a.opened {
		if opened.Rejects != nil {
			all = append(all, opened.Rejects)
		}
	}
	return all
}

func (a *attempt) canRepeat() bool {
	query := a.query.Load()
	return !a.env.InferWhole && !a.spent.Load() && !a.targets.Started() && (query == nil || query.CanRepeat())
}

// mayLearn reports whether all the rows could show that a provisional failure is none.
func (a *attempt) mayLearn(failure *diag.Error) bool {
	return !errors.Is(failure, table.ErrNoField) || slices.ContainsFunc(a.opened, func(t *arrowio.Table) bool { return t.Info().MayGainFields })
}

func (a *attempt) hasGuessedTypes() bool {
	return slices.ContainsFunc(a.opened, func(t *arrowio.Table) bool { return t.Info().Guessed })
}

// mayGoBack reports whether a pipe may have to be read again, once the query has been bound.
func (a *attempt) mayGoBack() bool {
	return a.hasGuessedTypes() && a.canRepeat() || slices.ContainsFunc(slices.Collect(maps.Values(a.pipeUses)), func(uses int) bool { return uses > 1 })
}

func (a *attempt) run(statement dsl.Statement) (err error) {
	defer a.reportProgress()()
	defer func() { err = cmp.Or(err, a.targets.Close(), a.releaseBuffers()) }()
	if err := a.produce(statement); err != nil {
		return err
	}
	return a.targets.Commit(a.ctx)
}

// produce writes all rows, and closes the inputs.
func (a *attempt) produce(statement dsl.Statement) (err error) {
	defer func() {
		for _, opened := range a.opened {
			err = cmp.Or(err, opened.Close())
		}
	}()
	if describe, ok := statement.(*dsl.Describe); ok {
		return a.describe(describe.Table)
	}
	return a.runQuery(statement.(*dsl.Run))
}

func (a *attempt) settings(analyze bool) physical.Settings {
	return physical.Settings{Memory: a.env.Memory, OnCluster: a.env.Shared, Analyze: analyze}
}

func (a *attempt) newQuery(plan *planner.Plan, analyze bool) *exec.Query {
	config := exec.Config{Budget: a.engine.budget, Threads: a.threads, Analyze: analyze, Tune: a.engine.Hooks.Tune, Cluster: a.env.Shared, Scratch: a.env.Scratch}
	if a.sandbox != nil {
		config.MostMemory = a.sandbox.Memory
	}
	query := exec.New(plan.Plan, config)
	a.counts.queries = append(a.counts.queries, query)
	return query
}

func (a *attempt) runQuery(statement *dsl.Run) error {
	plan, err := planner.Make(a.ctx, a, a.scope, statement.Query, a.settings(statement.Analyze))
	if err != nil {
		return err
	}
	if err := a.checkWrites(plan); err != nil {
		return err
	}
	if a.dry != nil {
		if statement.Explain {
			return nil
		}
		return a.foreseeOutputs(plan)
	}
	if plan.HasMapper() && !a.env.Shared && a.hasGuessedTypes() && a.canRepeat() { // on a cluster, code may run again anyway
		return errInferFirst
	}
	a.countPipeUses(plan)
	if !a.mayGoBack() {
		a.pipes.StopKeeping()
	}
	a.holdBack()
	a.env.GroupColumns = plan.GroupColumns
	a.plan = plan
	query := a.newQuery(plan, statement.Analyze)
	if !statement.Explain || statement.Analyze {
		if err := a.reserveBuffers(plan); err != nil {
			return err
		}
	}
	switch {
	case a.task != nil:
		return a.runTask(plan, query)
	case a.onCluster:
		return a.runOnCluster(plan, query)
	case !statement.Explain || statement.Analyze:
		outputs, err := a.openOutputs(plan, statement.Explain)
		if err != nil {
			return err
		}
		a.readBefore = a.bytesRead()
		a.query.Store(query)
		if err := query.Run(a.ctx, outputs); err != nil || !statement.Explain {
			return err
		}
	}
	return a.explain(plan.ExplainLogical(), query.Explain(), statement.JSON)
}
