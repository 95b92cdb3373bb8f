package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var distinctRule = optional("distinct aggregate to grouping")

// splitDistinctAggregates groups by the arguments of DISTINCT first, if all such calls have the same. No state then holds values.
//
//	Aggregate count(DISTINCT x), sum(y) by k   →   Aggregate count(x), sum(part) by k
//	  rows                                           Aggregate sum(y) AS part by k, x
//	                                                   rows
func splitDistinctAggregates(o *optimizer) {
	rewrite(o, func(_ *logical.Node, node *logical.Aggregate) {
		first := slices.IndexFunc(node.Calls, func(call logical.AggregateCall) bool { return call.Distinct })
		if first < 0 {
			return
		}
		values := node.Calls[first].Args
		isOther := func(arg *expr.Expr) bool { return !slices.ContainsFunc(values, arg.Equal) || arg.IsVolatile() }
		isUnfit := func(call logical.AggregateCall) bool {
			if !call.Distinct {
				return !call.IsMergeable()
			}
			return call.OverDistinctRows() == nil || len(call.Args) != len(values) || slices.ContainsFunc(call.Args, isOther) || len(logical.ColumnsOf(call.Args...)) == 0
		}
		if slices.ContainsFunc(node.Calls, isUnfit) || !o.applies(distinctRule) {
			return
		}
		inner := o.plan.Distinct(node.Input, slices.Concat(node.KeyExprs(), logical.Each(values, expr.Normalized)))
		keys := inner.KeyColumns()
		for i, call := range node.Calls {
			if !call.Distinct {
				node.Calls[i].Aggregate = call.Merging(inner.Add(o.plan, call.Aggregate))
				continue
			}
			node.Calls[i].Aggregate = call.With(logical.Each(call.Args, func(arg *expr.Expr) *expr.Expr {
				return keys[len(node.Keys)+slices.IndexFunc(values, arg.Equal)]
			})).OverDistinctRows()
		}
		node.Input = inner
		node.Keys = logical.Defining(node.KeyColumns(), keys)
	})
}
