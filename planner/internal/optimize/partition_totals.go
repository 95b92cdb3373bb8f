package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var totalsRule = optional("window to join")

// joinPartitionTotals spares a window its sort, if it only aggregates whole partitions and those are few.
//
//	Window sum(x) by k   →   Join on k
//	  rows                     rows
//	                           Aggregate sum(x) by k
//	                             rows
func joinPartitionTotals(o *optimizer) {
	rewrite(o, func(place *logical.Node, window *logical.Window) {
		needsSort := func(call logical.WindowCall) bool {
			return call.Kind != logical.Aggregated || !call.Frame.IsWhole() || !call.Aggregate.IsMergeable()
		}
		if slices.ContainsFunc(window.Calls, needsSort) || slices.ContainsFunc(window.Partition, (*expr.Expr).IsVolatile) || o.onCluster && !isCheapToRepeat(window.Input) {
			return
		}
		const leastRowsEach = 4
		input := o.estimator.Of(window.Input)
		hasMany := len(window.Partition) > 0 && input.Groups(window.Partition)*leastRowsEach > input.Rows
		if hasMany || !o.applies(totalsRule) {
			return
		}
		rows, renamed := o.share("window input", &window.Input)()
		totals := o.plan.Distinct(rows, logical.Each(window.Partition, renamed.In))
		for _, call := range window.Calls {
			totals.Calls = append(totals.Calls, logical.AggregateCall{Column: call.Column, Aggregate: call.Aggregate.With(logical.Each(call.Args, renamed.In))})
		}
		*place = &logical.Join{Kind: logical.Left, Left: window.Input, Right: totals, Conditions: matching(window.Partition, totals.KeyColumns())}
		o.estimator.Forget()
	})
}
