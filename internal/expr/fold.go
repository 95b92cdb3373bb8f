package expr

import (
	"slices"

	"github.com/pql/pql/tuple/vector"
)

// Fold computes the parts of e that read no column, and drops those that a constant condition rules out.
// A part that fails is left to fail on a row.
func Fold(e *Expr) *Expr {
	if len(e.Args) == 0 {
		return e
	}
	if e = e.mapArgs(Fold); e.identity != nil || slices.ContainsFunc(e.Args, isVariable) {
		return decided(e)
	}
	value, err := NewEvaluator(e).Eval(&Batch{Len: 1}, nil)
	if err != nil {
		return e
	}
	folded := Constant(e.Type, new(vector.Vector))
	folded.Value.Save(value, 0)
	return folded
}

func isVariable(e *Expr) bool { return e.Op != OpConstant }

// decided returns what is left of a CASE with one condition that is constant, or of an AND with one that is false.
func decided(e *Expr) *Expr {
	if e.Op == OpCase && len(e.Args) == 3 && !isVariable(e.Args[0]) {
		if taken := e.Args[2-bit(e.Args[0].IsTrue())]; !taken.loose && taken.Type.Equal(e.Type) {
			return taken
		}
	}
	for i := 0; e.Op == OpAnd && i < len(e.Args) && !e.Args[i].CanFail(); i++ {
		if arg := e.Args[i]; !isVariable(arg) && !arg.IsNull() && !arg.IsTrue() {
			return arg
		}
	}
	return e
}
