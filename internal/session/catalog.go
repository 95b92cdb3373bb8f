package session

import (
	"cmp"
	"context"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
)

// Origin is rows or files that are not where the engine's are.
type Origin struct {
	Label string
	// OneShot is set if a statement cannot start again once it has opened it.
	OneShot bool
	// IsStream is set if finding its fields uses up its start.
	IsStream bool
	Open     func(context.Context, arrowio.Env, table.Spec) (*arrowio.Table, error)
}

func (o *Origin) String() string { return o.Label }

// Open opens each source once.
func (a *attempt) Open(syntax *dsl.Files, spec table.Spec) (_ table.Table, err error) {
	if a.ctx.Err() != nil {
		return nil, context.Cause(a.ctx)
	}
	if a.dry != nil {
		if future, err := a.foresee(syntax, spec); future != nil || err != nil {
			return future, err
		}
	}
	if name, isCreated := syntax.Origin.(createdTable); isCreated {
		if kept := a.created[name.key()]; kept != nil {
			a.countInput(syntax, spec, kept)
			return kept, nil
		}
		return nil, diag.Query(syntax.Span, "%s has been dropped", name)
	}
	if opened := a.tables[syntax]; opened != nil {
		return opened, nil
	}
	opened, err := a.openTable(syntax, spec)
	if err != nil {
		return nil, err
	}
	a.countInput(syntax, spec, opened)
	const unknown = -1 << 50
	a.opened = append(a.opened, opened)
	a.tables[syntax] = opened
	if opened.Info().Bytes < 0 {
		a.inputBytes.Store(unknown)
	}
	a.inputBytes.Add(opened.Info().Bytes)
	return opened, nil
}

func (a *attempt) openTable(syntax *dsl.Files, spec table.Spec) (opened *arrowio.Table, err error) {
	switch from, isOwn := syntax.Origin.(*Origin); {
	case isOwn && a.env.Shared:
		return nil, notOnCluster("a query that reads %s, which only this process has,", from).WithHint("first write the rows to a file, without Spark")
	case isOwn:
		a.spent.Store(a.spent.Load() || from.OneShot)
		return from.Open(a.ctx, a.env, spec)
	case spec.Sandbox != nil:
		return a.openConfined(spec)
	case a.task == nil:
		opened, err = arrowio.Open(a.ctx, a.envOn(a.system), &a.snapshot, spec, nil)
	case len(a.opened) == len(a.recipe.Tables):
		return nil, errOtherPlan
	default:
		opened, err = arrowio.Open(a.ctx, &a.env, nil, spec, &a.recipe.Tables[len(a.opened)])
	}
	if err == nil {
		a.targets.Inputs = append(a.targets.Inputs, opened)
	}
	return opened, err
}

func (a *attempt) envOn(system files.System) *arrowio.Env {
	env := a.env
	env.System = system
	return &env
}

// Statistics gives a task the answers that the process which submitted the query had.
func (a *attempt) Statistics(t table.Table, fields tuple.Schema) (answer table.Statistics) {
	if a.dry != nil {
		return table.Statistics{}
	}
	if a.task == nil {
		answer = table.StatisticsOf(a.ctx, t, fields)
	} else if len(a.statistics) < len(a.recipe.Statistics) { // else the plans differ, which is reported
		answer = a.recipe.Statistics[len(a.statistics)]
	}
	a.statistics = append(a.statistics, answer)
	return answer
}

// Environment is the same for every attempt at a statement, and for every task.
func (a *attempt) Environment() expr.Environment { return a.environment(a.ctx, a.started) }

func (c *Call) environment(ctx context.Context, now time.Time) expr.Environment {
	env := expr.Environment{Now: now.UnixMicro(), Zone: c.zone, Context: ctx}
	if c.sandbox != nil {
		env.Limits = c.sandbox.limits
	}
	return env
}

// Texts runs the query for a pivot's values.
func (a *attempt) Texts(scope planner.Scope, query dsl.Query) ([]string, error) {
	const hint = "list the values, as in ON field IN ('a', 'b')"
	if a.env.Shared {
		return nil, notOnCluster("a PIVOT that finds its own values").WithHint(hint)
	}
	if a.dry != nil {
		return nil, arrowio.ErrUnforeseeable
	}
	plan, err := planner.Make(a.ctx, a, scope, query, a.settings(false))
	if err != nil {
		return nil, err
	}
	a.countPipeUses(plan)
	if a.rejects() != nil || a.spent.Load() || plan.HasMapper() {
		return nil, diag.New(diag.ErrQuery, "a PIVOT that finds its own values reads its input twice, which this one cannot be").WithHint(hint)
	}
	var texts []string
	target := arrowio.NewPartTarget(&a.env, func(batch *vector.Batch) ([]string, error) {
		var own vector.Batch
		own.Copy(batch)
		return own.Columns[0].Strings, nil
	}, func(_ context.Context, part []string) error {
		texts = append(texts, part...)
		return nil
	}, func() error { return nil })
	err = a.newQuery(plan, false).Run(a.ctx, []exec.Output{{Sink: target}})
	if err == nil {
		err = target.Finish(a.ctx)
	}
	return texts, cmp.Or(err, target.Close())
}

func (a *attempt) countPipeUses(plan *planner.Plan) {
	plan.Walk(func(node physical.Node) {
		scan, isScan := node.(*physical.Scan)
		if !isScan {
			return
		}
		if opened, ok := scan.Table.(*arrowio.Table); ok {
			for _, entry := range opened.Entries {
				if !entry.IsRegular() {
					a.pipeUses[entry.Name]++
				}
			}
		}
	})
}

// CheckKeys leaves the check to the process that submitted the query, if this is a task.
func (a *attempt) CheckKeys(first table.Table, firstField string, second table.Table, secondField string) error {
	x, isFirst := first.(*arrowio.Table)
	y, isSecond := second.(*arrowio.Table)
	if a.task != nil || a.dry != nil || !isFirst || !isSecond {
		return nil
	}
	return arrowio.CheckKeys(a.ctx, a.env.Workers, arrowio.Key{Table: x, Field: firstField}, arrowio.Key{Table: y, Field: secondField})
}
