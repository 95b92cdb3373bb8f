package planner

import (
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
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
		if left, right, operator := across(condition, len(n.Left.Columns())); strings.ContainsAny(operator, "<>") && !condition.CallsUser() && rangeJoins.On() {
			all = append(all, Inequality{left, right, operator[0] == '>'})
		}
	}
	return all
}

// Orders returns how to sort the rows of a key on each side, so that those which meet the inequalities lie together.
// That is by a column of the first, since what is computed from it may fail.
func (n *Join) Orders() (left, right []SortExpr) {
	all := n.Inequalities()
	if all == nil {
		return nil, nil
	}
	orderOn := func(side Node, value *expr.Expr) (order []SortExpr) {
		value.Columns(func(index int) {
			if column := columnRef(side.Columns(), index); order == nil && expr.CheckOrdered(column.Type) == nil {
				order = []SortExpr{{Expr: column}}
			}
		})
		return order
	}
	return orderOn(n.Left, all[0].Left), orderOn(n.Right, all[0].Right)
}

var rangeJoins = fastpath.New("range joins")
