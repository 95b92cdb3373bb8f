package expr

import (
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
)

// longestShown is the size of the largest argument that is written out.
const longestShown = 1000

func (e *Expr) String() string {
	switch {
	case e.Func == nil && (e.Name != "" || e.Op != OpConstant):
		return e.Name
	case e.Op == OpConstant:
		return scalar.Show(e.Type, e.Value, 0)
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		switch {
		case arg.size > longestShown:
			args[i] = "…"
		case e.isOperator() && arg.isOperator():
			args[i] = "(" + arg.String() + ")"
		default:
			args[i] = arg.String()
		}
	}
	switch {
	case e.Func.Spell != nil:
		return e.Func.Spell(e, args)
	case !e.isOperator():
		return e.Func.Name + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1:
		return e.title() + " " + args[0]
	}
	return strings.Join(args, " "+e.title()+" ")
}

func (e *Expr) isOperator() bool { return e.Func != nil && e.Func.Has(Operator) }

func (e *Expr) title() string {
	if e.isOperator() || e.Func == caseFunc {
		return strings.ToUpper(e.Func.Name)
	}
	return e.Func.Name
}

func brief(e *Expr) string { return diag.Clip(e.String(), 60) }
