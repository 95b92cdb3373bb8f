package bind

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
)

// Constant computes an expression that reads no table, and is the same however often it is computed.
func (s Scope) Constant(syntax *dsl.Expr) (*expr.Expr, error) {
	bound, err := s.constant(syntax)
	if err != nil {
		return nil, err
	}
	e := expr.Fold(expr.Settled(bound))
	switch {
	case e.IsConstant():
		return e, nil
	case e.IsVolatile():
		return nil, diag.Query(syntax.Span, "expected a constant, but this may have another value each time")
	}
	value, err := expr.NewEvaluator(e).Eval(&expr.Batch{Len: 1}, nil) // folding leaves what fails
	if err != nil {
		return nil, diag.At(syntax.Span, err)
	}
	return expr.ConstantAt(e.Type, value, 0), nil
}
