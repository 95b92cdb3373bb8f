package pql

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// execute runs a statement that reads files. Types are first inferred from the start of each file. If
// that leads to an error that all the rows might not, it starts again with types from all of them.
func (s *Session) execute(ctx context.Context, statement dsl.Statement) error {
	first := s.newAttempt(ctx, false)
	err := first.run(statement)
	var failure *diag.Error
	if errors.As(err, &failure) && failure.Provisional && first.canRepeat() {
		return s.newAttempt(ctx, true).run(statement)
	}
	return err
}

// attempt is one try at a statement. It is the planner's catalog.
type attempt struct {
	*Session
	ctx     context.Context
	env     format.Env
	tables  map[*dsl.Files]*arrowio.Table
	targets arrowio.Targets
}

func (s *Session) newAttempt(ctx context.Context, inferWhole bool) *attempt {
	e := s.engine
	a := &attempt{Session: s, ctx: ctx, tables: map[*dsl.Files]*arrowio.Table{}}
	a.env = format.Env{
		System: e.options.FS, Stdin: e.options.Stdin, Notice: e.options.Notice, InferWhole: inferWhole,
		Workers: int(min(int64(s.threads), e.budget.Limit()/mem.LeastLimit)), PieceBytes: e.pieceBytes, MaxRow: e.budget.MaxRow(),
	}
	a.targets = arrowio.Targets{Env: &a.env, Stdout: e.options.Stdout}
	return a
}

func (a *attempt) Open(syntax *dsl.Files, spec table.Spec) (table.Table, error) {
	if opened := a.tables[syntax]; opened != nil {
		return opened, nil
	}
	isStdin := func(entry files.Entry) bool { return entry.Info == nil }
	if slices.Contains(spec.Paths, files.Standard) && slices.ContainsFunc(a.targets.Inputs, isStdin) {
		return nil, diag.Query(spec.Span, "standard input can be read only once").WithHint("write it to a file first")
	}
	opened, err := arrowio.Open(a.ctx, &a.env, spec)
	if opened != nil {
		a.tables[syntax], a.targets.Inputs = opened, append(a.targets.Inputs, opened.Entries...)
	}
	return opened, err
}

func (a *attempt) canRepeat() bool {
	return !a.targets.Started() && !slices.ContainsFunc(a.targets.Inputs, func(entry files.Entry) bool { return !entry.IsRegular() })
}

func (a *attempt) run(statement dsl.Statement) (err error) {
	defer func() {
		for _, opened := range a.tables {
			err = cmp.Or(err, opened.Close())
		}
		err = cmp.Or(err, a.targets.Close())
	}()
	switch statement := statement.(type) {
	case *dsl.Describe:
		err = a.describe(statement.Table)
	case *dsl.Run:
		err = a.query(statement)
	}
	if err != nil {
		return err
	}
	return a.targets.Commit(a.ctx)
}

func (a *attempt) query(statement *dsl.Run) error {
	plan, err := planner.Bind(a, a.scope, statement.Query, statement.Analyze)
	if err != nil {
		return err
	}
	query := exec.Lower(plan, exec.Config{
		Budget: a.engine.budget, Threads: a.threads, Analyze: statement.Analyze, Tune: a.engine.tune,
		Scratch: func() (shuffle.Scratch, error) { return a.env.System.Scratch(a.tempDir) },
	})
	if !statement.Explain || statement.Analyze {
		sinks := make([]table.Sink, len(plan.Outputs))
		for i, output := range plan.Outputs {
			if statement.Explain { // it measures the query, and changes no file
				sinks[i] = flow.Each[*tuple.Batch](func(context.Context, *tuple.Batch) error { return nil })
			} else if sinks[i], err = a.sink(output.Target, table.Schema(output.Columns)); err != nil {
				return err
			}
		}
		if err := query.Run(a.ctx, sinks); err != nil || !statement.Explain {
			return err
		}
	}
	text := plan.Explain().String() + query.Explain().String()
	return files.Stream("standard output", a.targets.Stdout).Write(a.ctx, []byte(text))
}

// sink starts a target, or the result if spec is nil.
func (a *attempt) sink(spec *table.Spec, schema tuple.Schema) (table.Sink, error) {
	if spec == nil {
		spec = &table.Spec{Paths: []string{files.Standard}}
	}
	return a.targets.Add(a.ctx, *spec, schema)
}

func (a *attempt) describe(t *dsl.Table) error {
	// Its types should be those that a query over all the rows would end up with.
	a.env.InferWhole = true
	schema, err := planner.Describe(a, a.scope, t)
	if err != nil {
		return err
	}
	types := make([]string, len(schema))
	for i, field := range schema {
		types[i] = field.Type.String()
	}
	sink, err := a.sink(nil, tuple.Schema{{Name: "name", Type: tuple.String}, {Name: "type", Type: tuple.String}})
	if err != nil {
		return err
	}
	return flow.Send(a.ctx, sink, &tuple.Batch{Len: len(schema), Columns: []*vector.Vector{vector.Of(schema.Names()...), vector.Of(types...)}})
}
