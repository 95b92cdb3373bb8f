package physical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/planner/internal/logical"
)

var hashAggregates = fastpath.New("hash aggregates")

// orderFinder finds the groupings whose order cannot show in the result, and makes those hash aggregates. All others are
// sorted by their keys, so that a query gives its rows in one order however threads and hashes fall.
//
// It passes that down from the root. In SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY k), max takes its rows
// in any order, so the grouping by k is hashed. Were max a list(n), it would be sorted.
type orderFinder struct {
	// anyOrder counts the uses of each shared subplan that take its rows in any order.
	anyOrder map[*Shared]int
}

func (p *Plan) chooseHashAggregates() {
	f := orderFinder{map[*Shared]int{}}
	f.visit(p.Root, false)
	for _, scalar := range p.Scalars {
		f.visit(scalar.Root, true)
	}
	for _, shared := range slices.Backward(p.Shared) { // each comes after those that it uses
		f.visit(shared.Root, f.anyOrder[shared] == shared.Uses)
	}
}

// visit is told whether a node's rows may come in any order.
func (f orderFinder) visit(node Node, anyOrder bool) {
	inputs := node.Head().Inputs
	inAnyOrder := make([]bool, len(inputs))
	switch node := node.(type) {
	case *SharedScan:
		if anyOrder && isPure(node.Condition) {
			f.anyOrder[node.Shared]++
		}
	case *Filter:
		inAnyOrder[0] = anyOrder && isPure(node.Condition)
	case *Project:
		inAnyOrder[0] = anyOrder && isPure(node.Exprs...)
	case *Unnest:
		inAnyOrder[0] = anyOrder && isPure(node.List)
	case *Union, *Repartition, *TopN:
		for i := range inAnyOrder {
			inAnyOrder[i] = anyOrder
		}
	case *PartialAggregate:
		inAnyOrder[0] = !node.KeepsOrder() && isPure(node.Exprs()...)
	case *CoGroup:
		if anyOrder && node.Finals != nil && hashAggregates.On() {
			inputs[0].(*PartialAggregate).IsFinal = true
			node.title.Operator = "HashAggregate"
		}
		if node.title != nil {
			inAnyOrder[0] = !node.Presorted[0] && (node.ignoresOrder || node.isSort && anyOrder && !node.IsSmall) && isPure(logical.At(node.InputExprs(0))...)
		}
	case *Join:
		if isPure(slices.Concat(node.ProbeKeys, node.BuildKeys, []*expr.Expr{node.Condition})...) {
			buildOrderIsHidden := node.BuildYields == NoRows && (!node.Pairs || node.matchesOnce)
			inAnyOrder[0] = anyOrder && !node.Merge.Presorted[1]
			inAnyOrder[1] = (anyOrder || buildOrderIsHidden) && !node.Merge.Presorted[0]
		}
	}
	for i, input := range inputs {
		f.visit(input, inAnyOrder[i])
	}
}

func isPure(exprs ...*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e != nil && e.IsVolatile() })
}
