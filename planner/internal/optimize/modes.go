package optimize

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var modeRule = optional("mode to grouping")

// splitModes groups by the argument of a mode first, if all other calls can be merged. That runs on all threads, and spills.
//
//	Aggregate mode(x), sum(y) by k   →   Aggregate arg_max(x, n) and of those the first, sum(part) by k
//	  rows                                 Aggregate count(*) AS n, min(position) AS first, sum(y) AS part by k, x
//	                                         rows
func splitModes(o *optimizer) {
	rewrite(o, func(place *logical.Node, node *logical.Aggregate) {
		at := slices.IndexFunc(node.Calls, func(call logical.AggregateCall) bool { return call.IsPlainMode() })
		if at < 0 {
			return
		}
		mode := node.Calls[at]
		others := slices.Delete(slices.Clone(node.Calls), at, at+1)
		isUnfit := func(call logical.AggregateCall) bool { return !call.IsMergeable() || call.SketchBytes() > 0 }
		if slices.ContainsFunc(others, isUnfit) || len(logical.ColumnsOf(mode.Args...)) == 0 || !o.applies(modeRule) {
			return
		}
		inner := o.plan.Distinct(node.Input, append(node.KeyExprs(), mode.Args[0]))
		keys := inner.KeyColumns()
		for i, call := range others {
			others[i].Aggregate = call.Merging(inner.Add(o.plan, call.Aggregate))
		}
		node.Input = inner
		node.Calls = others
		node.Keys = logical.Defining(node.KeyColumns(), keys)
		count, first := aggregate.Tally(expr.Position(o.plan.Slice), func(a *aggregate.Aggregate) *expr.Expr { return inner.Add(o.plan, a) })
		result := aggregate.ModeOfTallies(keys[len(keys)-1], count, first, func(a *aggregate.Aggregate) *expr.Expr { return node.Add(o.plan, a) })
		*place = logical.Projected(node, logical.Definition{Column: mode.Column, Expr: result})
	})
}
