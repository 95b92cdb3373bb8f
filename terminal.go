package pql

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/option"
)

// IsTerminal reports whether results are drawn as a table that must fit a screen.
// On a cluster they never count as such, since a task has no screen and must make the same plan.
func (a *attempt) IsTerminal() bool {
	result, err := a.scope.Spec(&dsl.Files{Options: a.resultOptions})
	return err == nil && !a.env.Shared && a.deliver == nil && option.NewReader(result.Options).Has("width")
}
