package bind

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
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

// constantResolver is the resolver of a constant.
type constantResolver struct{}

func (constantResolver) name(path []dsl.Name) (value, []dsl.Name, error) {
	err := diag.Query(path[0].Span, "expected a constant, not the name %s", path[0].Text)
	err.Err = table.ErrNoField
	return value{}, nil, err.WithHint("write a string in 'single quotes'")
}

func (constantResolver) overRows(e *dsl.Expr) (value, error) {
	return value{}, diag.Query(e.Span, "expected a constant, not %s", describe(e))
}

func (s Scope) constant(e *dsl.Expr) (*expr.Expr, error) {
	bound, err := s.bind(constantResolver{}, e)
	return bound.Expr, err
}

// count returns a constant that is a whole number and not negative.
func (s Scope) count(e *dsl.Expr, what string, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	value, err := s.constant(e)
	if err == nil {
		value, err = expr.Coerce(value, types.Long)
	}
	if err != nil {
		return 0, diag.At(e.Span, err)
	}
	if value = expr.Fold(value); !value.IsConstant() || value.IsNull() || value.Value.Ints[0] < 0 {
		return 0, diag.Query(e.Span, "%s takes a whole number from 0 up", what)
	}
	return value.Value.Ints[0], nil
}
