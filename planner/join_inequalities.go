package planner

import (
	"strings"

	"github.com/pql/pql/internal/expr"
)

// Inequality is a part of a join's condition that compares a value of each side. Each reads its side's own columns.
type Inequality struct {
	Left, Right *expr.Expr
	// RightBelow is set if Right is at most Left, and else it is at least that.
	RightBelow bool
}

// Inequalities returns those that every pair meets, and that have no effect if they are computed once more.
func (n *Join) Inequalities() (all []Inequality) {
	for _, condition := range n.Condition.Conjuncts() {
		if left, right, operator := across(condition, len(n.Left.Columns())); strings.ContainsAny(operator, "<>") && !condition.CallsUser() {
			all = append(all, Inequality{left, right, operator[0] == '>'})
		}
	}
	return all
}
