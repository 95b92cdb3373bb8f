package session

import (
	"slices"
	"strings"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// openOutputs starts all targets, or for a run that is only measured, none.
func (a *attempt) openOutputs(plan *planner.Plan, discard bool) (outputs []exec.Output, err error) {
	for _, each := range plan.Outputs {
		added := arrowio.Added{Sink: flow.Discard[*vector.Batch]()}
		if !discard && len(each.Fields) > 0 && err == nil {
			added, err = a.output(each.Target, each.Fields)
		}
		outputs = append(outputs, exec.Output{Sink: added.Sink, SortBy: added.SortBy})
	}
	for _, rejects := range a.rejects() {
		if !discard && err == nil {
			err = a.targets.AddRejects(a.ctx, rejects)
		}
	}
	return outputs, err
}

// output starts a target, or the result if spec is nil.
func (a *attempt) output(spec *table.Spec, schema tuple.Schema) (arrowio.Added, error) {
	added, err := a.startTarget(spec, schema)
	if err != nil {
		return added, err
	}
	added = a.countOutput(spec, added)
	if a.sandbox != nil && !a.keepsRows {
		added.Sink = a.sandbox.limitResult(added.Sink)
	}
	return added, nil
}

func (a *attempt) startTarget(spec *table.Spec, schema tuple.Schema) (out arrowio.Added, err error) {
	switch {
	case spec != nil:
		if spec, err = a.withResultFormat(*spec); err != nil {
			return out, err
		}
	case a.deliver != nil:
		target, err := a.deliver(a, schema)
		if err == nil {
			a.targets.AddResult(target)
		}
		return arrowio.Added{Sink: target}, err
	default:
		if spec, err = a.scope.Spec(&dsl.Files{Paths: []*dsl.Expr{{Kind: dsl.ExprString, Text: files.Standard}}, Options: a.ResultOptions}); err != nil {
			return out, err
		}
	}
	out, err = a.targets.Add(a.ctx, *spec, schema, a.onCluster)
	if err == nil && spec.Paths[0] == files.Standard {
		out.Sink = a.showToViewer(*spec, schema, out.Sink)
	}
	return out, err
}

// resultFormat returns that of standard output, or "".
func (a *attempt) resultFormat() (string, error) {
	result, err := a.scope.Spec(&dsl.Files{Options: a.ResultOptions})
	if err != nil {
		return "", err
	}
	return option.NewReader(result.Options).String("format", ""), nil
}

// withResultFormat gives a target on standard output the format of the results there, unless it has its own.
func (a *attempt) withResultFormat(spec table.Spec) (*table.Spec, error) {
	if spec.Paths[0] != files.Standard {
		return &spec, nil
	}
	name, err := a.resultFormat()
	if err != nil {
		return nil, err
	}
	// A table is only a terminal's default, which options for a file overrule.
	if name != "" && !option.NewReader(spec.Options).Has("format") && (name != "table" || spec.Options == nil) {
		spec.Options = append(slices.Clip(spec.Options), option.Option{Name: "format", Values: []string{name}})
	}
	return &spec, nil
}

func (a *attempt) explain(logical, physical *explain.Tree, asJSON bool) error {
	format, err := a.resultFormat()
	text := logical.String() + physical.String()
	if err == nil && (asJSON || format == "json" || format == "jsonl") {
		text, err = explain.JSON(logical, physical)
	}
	switch {
	case err != nil:
		return err
	case a.deliver != nil:
		return a.showTexts([]string{"plan"}, strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
	}
	return files.Printing(a.Stdout, nil).Write(a.ctx, []byte(text))
}

func (a *attempt) describe(t *dsl.Table) error {
	schema, err := planner.Describe(a, a.scope, t)
	if err != nil || a.dry != nil {
		return err
	}
	types := make([]string, len(schema))
	for i, field := range schema {
		types[i] = field.Type.String()
	}
	a.env.Describes = true
	return a.showTexts([]string{"name", "type"}, schema.Names(), types)
}

// showTexts makes the result some columns of strings.
func (a *attempt) showTexts(names []string, columns ...[]string) error {
	var schema tuple.Schema
	batch := &vector.Batch{Len: len(columns[0])}
	for i, name := range names {
		schema = append(schema, tuple.Field{Name: name, Type: tuple.String})
		batch.Columns = append(batch.Columns, vector.Of(columns[i]...))
	}
	out, err := a.output(nil, schema)
	if err != nil || batch.Len == 0 {
		return err
	}
	writer := out.Sink.NewWriter()
	return flow.OneMorsel(a.ctx, writer, 0, func() error { return writer.Write(a.ctx, batch) })
}

// IsTerminal reports whether results are drawn as a table that must fit a screen.
// On a cluster they never count as such, since a task has no screen and must make the same plan.
func (a *attempt) IsTerminal() bool {
	result, err := a.scope.Spec(&dsl.Files{Options: a.ResultOptions})
	return err == nil && !a.env.Shared && a.deliver == nil && option.NewReader(result.Options).Has("width")
}

// showToViewer lets standard output see the rows that go to it, if it is the shell's.
func (a *attempt) showToViewer(spec table.Spec, schema tuple.Schema, sink table.Sink) table.Sink {
	viewer, ok := a.Stdout.(table.Viewer)
	if !ok {
		return sink
	}
	format := strings.ToLower(option.NewReader(spec.Options).String("format", ""))
	observe := viewer.View(table.Result{Schema: schema, Zone: a.zone, Format: format, IsDescription: a.env.Describes})
	if observe == nil {
		return sink
	}
	return table.Observing(observe, sink)
}
