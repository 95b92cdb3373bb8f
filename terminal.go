package pql

import (
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// IsTerminal reports whether results are drawn as a table that must fit a screen.
// On a cluster they never count as such, since a task has no screen and must make the same plan.
func (a *attempt) IsTerminal() bool {
	result, err := a.scope.Spec(&dsl.Files{Options: a.resultOptions})
	return err == nil && !a.env.Shared && a.deliver == nil && option.NewReader(result.Options).Has("width")
}

// showToViewer lets standard output see the rows that go to it, if it is the shell's.
func (a *attempt) showToViewer(spec table.Spec, schema tuple.Schema, sink table.Sink) table.Sink {
	viewer, ok := a.stdout.(table.Viewer)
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
