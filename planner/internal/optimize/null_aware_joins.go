package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

var nullAwareRule = required("expand null-aware joins")

// expandNullAwareJoins replaces a join with tests, as IN and NOT IN make, by three that know only true and false.
// The first finds the pairs that pass. A test is NULL only if one of its values is, so the second need try only
// the right rows with a NULL, and the third only such left rows.
//
//	Join (anti) on x = y, null-aware   →   Join (anti) on x IS NULL
//	  a                                      Join (anti) on y IS NULL
//	  b                                        Join (anti) on x = y
//	                                             a
//	                                             b
//	                                           b
//	                                         Limit 1
//	                                           b
func expandNullAwareJoins(o *optimizer) {
	rewrite(o, func(place *logical.Node, join *logical.Join) {
		if len(join.Tests) == 0 || !o.applies(nullAwareRule) {
			return
		}
		hasNull := func(side int) *expr.Expr {
			return expr.Any(logical.Each(join.Tests, func(test *expr.Expr) *expr.Expr { return expr.IsNull(test.Args[side]) }))
		}
		var noneFails []*expr.Expr
		if len(join.Tests) > 1 {
			noneFails = logical.Each(join.Tests, func(test *expr.Expr) *expr.Expr { return expr.Coalesce(test, expr.Bool(true)) })
		}
		use := o.share("subquery", &join.Right)
		node := join.Left
		var marks []logical.Column
		for _, conditions := range [][]*expr.Expr{join.Tests, append(slices.Clip(noneFails), hasNull(1)), append(slices.Clip(noneFails), hasNull(0))} {
			right, renamed := use()
			each := &logical.Join{Kind: join.Kind, Left: node, Right: right, Conditions: logical.Each(slices.Concat(join.Conditions, conditions), renamed.In)}
			if !reads(each, logical.SetOf(right.Columns()...)) {
				each.Right = &logical.Limit{Input: right, Count: 1}
			}
			node = each
			if join.Kind == logical.Mark {
				each.Mark = o.plan.NewColumn([]string{"matches", "meets a NULL", "is NULL"}[len(marks)], types.Bool)
				marks = append(marks, each.Mark)
			}
		}
		*place = node
		if join.Kind == logical.Mark {
			mark := expr.When(expr.Any([]*expr.Expr{marks[0], expr.Not(expr.Any(marks[1:]))}), marks[0])
			*place = logical.Projected(node, logical.Definition{Column: join.Mark, Expr: mark})
		}
	})
}
