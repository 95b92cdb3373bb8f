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
	free := make([]bool, len(inputs))
	switch node := node.(type) {
	case *SharedScan:
		if anyOrder && isPure(node.Condition) {
			f.anyOrder[node.Shared]++
		}
	case *Filter:
		free[0] = anyOrder && isPure(node.Condition)
	case *Project:
		free[0] = anyOrder && isPure(node.Exprs...)
	case *Unnest:
		free[0] = anyOrder && isPure(node.List)
	case *Union, *Repartition, *TopN:
		for i := range free {
			free[i] = anyOrder
		}
	case *PartialAggregate:
		free[0] = !node.KeepsOrder() && isPure(node.Exprs()...)
	case *CoGroup:
		if anyOrder && node.Finals != nil && hashAggregates.On() {
			inputs[0].(*PartialAggregate).IsFinal = true
			node.title.Operator = "HashAggregate"
		}
		if node.title != nil {
			free[0] = !node.Presorted[0] && (node.ignoresOrder || node.isSort && anyOrder && !node.IsSmall) && isPure(logical.At(node.InputExprs(0))...)
		}
	case *Join:
		if isPure(slices.Concat(node.ProbeKeys, node.BuildKeys, []*expr.Expr{node.Condition})...) {
			inOneOrder := node.BuildYields == NoRows && (!node.Pairs || isUniqueBy(inputs[1], node.BuildKeys))
			free[0] = anyOrder && !node.Merge.Presorted[1]
			free[1] = (anyOrder || inOneOrder) && !node.Merge.Presorted[0]
		}
	}
	for i, input := range inputs {
		f.visit(input, free[i])
	}
}

func isPure(exprs ...*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e != nil && e.IsVolatile() })
}

// isUniqueBy reports whether no two of a node's rows are equal in some values, as far as a grouping shows that.
func isUniqueBy(node Node, values []*expr.Expr) bool {
	through := func(column func(index int) *expr.Expr) (inner []*expr.Expr) {
		for _, value := range values {
			if value = value.Unwidened(); value.IsColumn() {
				inner = append(inner, column(value.Index))
			}
		}
		return inner
	}
	kept := func(s *Selection, from Node) bool {
		return isUniqueBy(from, through(func(i int) *expr.Expr { return expr.Column(s.Keep[i], "", from.Head().Fields[s.Keep[i]].Type) }))
	}
	switch node := node.(type) {
	case *Project:
		return isUniqueBy(node.Inputs[0], through(func(i int) *expr.Expr { return node.Exprs[i] }))
	case *Filter:
		return kept(&node.Selection, node.Inputs[0])
	case *SharedScan:
		return kept(&node.Selection, node.Shared.Root)
	case *CoGroup:
		for key := range node.Keys {
			if !slices.ContainsFunc(values, func(value *expr.Expr) bool { return value.Unwidened().IsColumn() && value.Unwidened().Index == key }) {
				return false
			}
		}
		return node.Finals != nil
	}
	return false
}

// tieBreakers returns the keys of the grouping that a sort's rows come from, if the sort does not have them all. Its groups
// would come in their order, so to sort by them too changes nothing, and frees the grouping to hash. ok is set if there is one.
func tieBreakers(sort *logical.Sort) (keys []SortKey, ok bool) {
	for node := sort.Input; ; {
		switch n := node.(type) {
		case *logical.Project:
			node = n.Input
		case *logical.Filter:
			node = n.Input
		case *logical.Aggregate:
			visible := logical.SetOf(sort.Input.Columns()...)
			for _, key := range n.KeyColumns() {
				if !visible.Has(key) || key.Type.IsNested() {
					return nil, false
				}
				if !slices.ContainsFunc(sort.Keys, func(sorted SortKey) bool { return sorted.Expr.Equal(key) }) {
					keys = append(keys, SortKey{Expr: key})
				}
			}
			return keys, true
		default:
			return nil, false
		}
	}
}
