package physical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/internal/logical"
)

// mostTopRows is the count beyond which a heap is no faster than the sort.
const mostTopRows = 1 << 16

var (
	topNs       = fastpath.New("top-N")
	topNFilters = fastpath.New("top-N filters")
)

// findTopRanks notes a window that only ranks, under a filter that keeps its first few ranks. Which
// other rows are dropped depends on timing, so none may be able to fail on its way.
func (l *lowerer) findTopRanks(filter *logical.Filter) {
	window, ok := filter.Input.(*logical.Window)
	isOther := func(call WindowCall) bool { return call.Kind != RowNumber && call.Kind != Rank }
	if !ok || logical.CanFail(filter) || len(window.Order) == 0 || slices.ContainsFunc(window.Calls, isOther) {
		return
	}
	ranks := logical.SetOf(logical.At(window.Defines())...)
	for _, condition := range filter.Conditions {
		comparison, compares := condition.Comparison()
		if !compares || comparison.Above {
			continue
		}
		rank, most := condition.Args[0], condition.Args[1]
		if rank.IsColumn() && ranks.Has(rank) && most.IsConstant() && !most.IsNull() && most.Value.Ints[0] > 0 && most.Value.Ints[0] <= mostTopRows {
			l.topRows[window] = int(most.Value.Ints[0])
		}
	}
}

// addTopN puts a top-N over the input of a sort of which so many rows of each partition are wanted, unless that is 0.
func addTopN(count int, input rows, partition []*expr.Expr, order []SortKey, withTies bool) (_ rows, applies bool) {
	keys := logical.Each(order, func(key SortKey) *expr.Expr { return key.Expr })
	if count == 0 || slices.ContainsFunc(slices.Concat(partition, keys), (*expr.Expr).IsVolatile) || !topNs.On() {
		return input, false
	}
	top := &TopN{Partition: input.positioned(partition), Count: count, WithTies: withTies}
	for i, key := range input.positioned(keys) {
		top.Order = append(top.Order, SortKey{Expr: key, Order: order[i].Order})
	}
	r := input.then(top, input.columns)
	if len(partition) > 0 {
		return r, true
	}
	top.estimate = func() float64 { return min(float64(count), input.node.Head().estimate()) }
	if !expr.AnyCanFail(keys) {
		trace(input.node, top.Order[0].Expr, func(node Node, column int) {
			scan, ok := node.(*Scan)
			if ok && top.TopNFilter == nil && scan.TopNFilter == nil && len(scan.SortedBy) == 0 && scan.Table.Info().CanSkip && topNFilters.On() {
				top.TopNFilter = &table.TopNFilter{Field: scan.Read[column], Column: column}
				scan.TopNFilter = top.TopNFilter
			}
		})
	}
	return r, true
}
