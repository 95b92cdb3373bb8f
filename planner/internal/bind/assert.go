package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
)

const assertClause = "ASSERT"

var assertedComparisons = []string{"=", "<>", "<", "<=", ">", ">=", "between"}

// assertion binds an assertion's condition, and the subqueries that it compares, which are computed only once.
func (b *binder) assertion(scope Scope, condition *dsl.Expr) (result, error) {
	s := newBlock(scope, nil)
	s.clause = assertClause
	holds, err := s.condition(s, condition)
	if err != nil {
		return result{}, err
	}
	values := []value{{Expr: holds, name: "holds"}}
	isComparison := condition.Kind == dsl.ExprCall && slices.Contains(assertedComparisons, condition.Text)
	for _, arg := range condition.Args {
		if !isComparison || arg.Kind != dsl.ExprSubquery {
			continue
		}
		compared, err := s.bind(s, arg)
		if err != nil {
			return result{}, err
		}
		values = append(values, value{Expr: compared.Expr, name: "compared"})
	}
	return scope.written(b.project(s.node, values), nil)
}
