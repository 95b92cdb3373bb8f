package expr

import "slices"

// Fold is constant folding. It computes the parts of e that read no column, and drops those that a constant rules out.
// A part that fails is left to fail on a row.
func Fold(e *Expr) *Expr { return e.Transform(nil, foldCall) }

// foldCall is [Fold] for a call whose arguments are folded.
func foldCall(e *Expr) *Expr {
	if e.IsVolatile() || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.IsConstant() }) {
		return shortCircuit(e)
	}
	evaluator := NewEvaluator(e)
	value, err := evaluator.Eval(&Batch{Len: 1}, nil)
	if err != nil || e.limits.holdFolded(value, evaluator.program) != nil {
		return e
	}
	return ConstantAt(e.Type, value, 0)
}

// shortCircuit returns what is left of a call that has some constant arguments.
func shortCircuit(e *Expr) *Expr {
	switch e.Op {
	case OpCase:
		return shortCircuitCase(e)
	case OpAnd, OpOr:
		return shortCircuitLogic(e)
	case OpCoalesce:
		args := slices.DeleteFunc(slices.Clone(e.Args), (*Expr).IsNull)
		if len(args) == 1 || len(args) > 1 && args[0].IsConstant() {
			return args[0]
		}
	case OpCall:
		if !e.Func.Has(SeesNulls) && !e.IsVolatile() && slices.ContainsFunc(e.Args, (*Expr).IsNull) && !AnyCanFail(e.Args) {
			return Null(e.Type)
		}
	default:
	}
	return e
}

func shortCircuitCase(e *Expr) *Expr {
	var arms []*Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		if e.Args[i].IsTrue() {
			otherwise = e.Args[i+1]
			break
		}
		if !e.Args[i].IsConstant() {
			arms = append(arms, e.Args[i], e.Args[i+1])
		}
	}
	if arms == nil {
		return otherwise
	}
	return e.WithArgs(append(arms, otherwise))
}

func shortCircuitLogic(e *Expr) *Expr {
	var args []*Expr
	for _, arg := range e.Args {
		switch {
		case !arg.IsConstant() || arg.IsNull():
			args = append(args, arg)
		case arg.IsTrue() == (e.Op == OpOr) && !AnyCanFail(args):
			return arg
		case arg.IsTrue() == (e.Op == OpOr):
			return e.WithArgs(append(args, arg))
		}
	}
	if len(args) == 1 {
		return args[0]
	}
	return e.WithArgs(args)
}
