package logical

import (
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// Recurrence is the part of a stream that is computed row after row: where a key's rows are split, and its variables.
// Its expressions are over the reads.
type Recurrence struct {
	// SplitWhen, if it is not nil, is tested at the rows of SplitInput.
	SplitWhen  *expr.Expr
	SplitInput int
	Variables  types.Schema
	Updates    []Update
}

// Update sets variables at each row of an input.
type Update struct {
	Input       int
	When        *expr.Expr // or nil
	Assignments []Assignment
}

// Assignment gives a variable a value of its type.
type Assignment struct {
	Variable int
	Value    *expr.Expr
}

// Recurs reports whether there is anything to compute.
func (r *Recurrence) Recurs() bool { return r.SplitWhen != nil || r.Variables != nil }

// RecurrenceExprs returns the places of its expressions.
func (r *Recurrence) RecurrenceExprs() (all []**expr.Expr) {
	if r.SplitWhen != nil {
		all = append(all, &r.SplitWhen)
	}
	for i := range r.Updates {
		update := &r.Updates[i]
		if update.When != nil {
			all = append(all, &update.When)
		}
		all = append(all, placesIn(update.Assignments, func(a *Assignment) **expr.Expr { return &a.Value })...)
	}
	return all
}

func (s *Stream) explainRecurrence() (details []string) {
	if s.SplitWhen != nil {
		details = append(details, "split when: "+s.SplitWhen.String())
	}
	if s.Variables != nil {
		details = append(details, "state: "+s.Variables.String())
	}
	for _, update := range s.Updates {
		assignments := Each(update.Assignments, func(a Assignment) string { return diag.Name(s.Variables[a.Variable].Name) + " = " + a.Value.String() })
		text := "set: " + strings.Join(assignments, ", ") + " FOR EACH " + s.Sources[update.Input].Name
		if update.When != nil {
			text += " WHEN " + update.When.String()
		}
		details = append(details, text)
	}
	return details
}
