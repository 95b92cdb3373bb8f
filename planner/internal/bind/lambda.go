package bind

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/diag"
)

// bindWithLambda binds a call of a function that takes a list and a lambda.
func (s Scope) bindWithLambda(_ resolver, function *expr.Function, e *dsl.Expr) (value, error) {
	// x -> x + 1 is the operator of JSON, so it too gets this hint.
	return value{}, diag.Query(e.Span, "%s takes a list and a lambda", e.Text).WithHint("write it as in %s(xs, lambda x: x > 1)", function.Name)
}
