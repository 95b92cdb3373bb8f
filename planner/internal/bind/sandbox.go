package bind

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/vector"
)

// mostCopies is how many aggregates in a sandbox may read the same string or list. Each may copy it before memory is next checked.
const mostCopies = 32

// countCopies leaves out an aggregate with a filter, whose arguments are counted as they are computed.
func (s Scope) countCopies(call aggregate.Call) error {
	if s.Sandbox == nil || s.binder == nil || call.Filter != nil && !expr.Fold(call.Filter).IsConstant() {
		return nil
	}
	const short = 256 // as a separator is
	for _, arg := range slices.Concat(call.Args, call.SortKeys) {
		if arg.Type.Class() != vector.String || arg.IsConstant() && arg.Value.TextBound() < short {
			continue
		}
		s.binder.copies.Add(arg, new(int))
		copies, _ := s.binder.copies.Get(arg)
		*copies++
		if *copies > mostCopies {
			return diag.New(diag.ErrBudget, "more aggregates read the same string or list than the sandbox's limit of %d", mostCopies)
		}
	}
	return nil
}
