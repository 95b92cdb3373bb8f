package bind

import (
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// asOf returns the node in which each left row of a join meets only its nearest match, and what stands there for the join's columns.
func (b *binder) asOf(join *logical.Join, kind dsl.JoinKind) (logical.Node, logical.Substitution, error) {
	if kind != dsl.Right && kind != dsl.Full {
		return b.latestRight(join)
	}
	// The right rows are numbered, and joined once more by their numbers, to keep those that were no row's nearest.
	columns := join.Right.Columns()
	numbered, number := b.plan.Numbered(join.Right, nil, nil)
	use := b.plan.Share("right side", numbered, append(slices.Clip(columns), number))
	matched, inPairs := use()
	all, inAll := use()
	join.Kind = logical.Left
	join.Right = matched
	inPairs.InNode(join)
	if kind == dsl.Right {
		join.Kind = logical.Inner
	}
	pairs, renamed, err := b.latestRight(join)
	if err != nil {
		return nil, nil, err
	}
	outer := &logical.Join{Kind: logical.Full, Left: all, Right: pairs, Conditions: []*expr.Expr{expr.Equality.Of(inAll.In(number), renamed.In(inPairs.In(number)))}}
	if kind == dsl.Right {
		outer.Kind = logical.Left
	}
	maps.Copy(renamed, inAll)
	return outer, renamed, nil
}

// latestRight turns a join into the co-group in which each left row reads the latest right one. For
// a.k = b.k AND a.t >= b.t, that is FROM b JOIN a GROUP BY k ORDER BY t, SCHEMA EMIT a.*, b.* FOR EACH a.
func (b *binder) latestRight(join *logical.Join) (logical.Node, logical.Substitution, error) {
	sides := join.Sides()
	node := &logical.CoGroup{Plan: b.plan}
	left, right := logical.Source{Name: "left"}, logical.Source{Name: "right"}
	var ofLeft, ofRight []*expr.Expr
	var hasResidual, strict bool
	for _, condition := range join.Conditions {
		predicate, ok := sides.Predicate(condition)
		field := func() logical.SortField {
			return logical.SortField{Name: predicate.Left.String(), Type: predicate.Left.Type, Descending: predicate.Below}
		}
		switch {
		case ok && predicate.Comparison == expr.Equality && !predicate.NullsEqual:
			node.Keys = append(node.Keys, field())
			left.Keys = append(left.Keys, predicate.Left)
			right.Keys = append(right.Keys, predicate.Right)
		case ok && predicate.IsInequality() && node.Common != nil:
			return nil, nil, diag.New(diag.ErrQuery, "an ASOF JOIN has one inequality between its sides, not two")
		case ok && predicate.IsInequality():
			// NULL comes first, where a left row finds nothing, and right rows with it are dropped.
			node.Common = []logical.SortField{field()}
			strict = !predicate.Equal
			left.Common, right.Common = []*expr.Expr{predicate.Left}, []*expr.Expr{predicate.Right}
			ofRight = append(ofRight, expr.IsNotNull(predicate.Right))
		case !sides.Right.Overlaps(condition):
			ofLeft = append(ofLeft, condition)
		case !sides.Left.Overlaps(condition):
			ofRight = append(ofRight, condition)
		default:
			hasResidual = true
		}
	}
	if node.Common == nil {
		return nil, nil, diag.New(diag.ErrQuery, "an ASOF JOIN needs an inequality between its sides, such as a.time >= b.time")
	}
	if hasResidual {
		return b.nearestPair(join, logical.SortKey{Expr: right.Common[0], Descending: !node.Common[0].Descending}), logical.Substitution{}, nil
	}
	node.Sources = []logical.Source{right, left}
	node.Nodes = []logical.Node{logical.Filtered(join.Right, ofRight...), join.Left}
	leftInput, rightInput := 1, 0
	if strict { // at equal times, the left row must not see the right
		leftInput, rightInput = 0, 1
		slices.Reverse(node.Sources)
		slices.Reverse(node.Nodes)
	}
	reads := logical.Substitution{}
	for input, each := range node.Nodes {
		for _, column := range each.Columns() {
			reads[column.Index] = node.ReadValue(input, column)
		}
	}
	matched := append([]*expr.Expr{expr.IsNotNull(node.ReadValue(rightInput, right.Common[0]))}, logical.Each(ofLeft, reads.In)...)
	columns := join.Columns()
	emit := logical.Emit{Input: leftInput, Level: logical.OwnGroup, Exprs: logical.Each(columns, reads.In), Having: matched}
	switch join.Kind {
	case logical.Anti:
		emit.Having = []*expr.Expr{expr.IsNotTrue(expr.All(matched))}
	case logical.Left:
		for i := len(sides.Left); i < len(columns) && ofLeft != nil; i++ {
			emit.Exprs[i] = expr.When(expr.All(matched), emit.Exprs[i])
		}
		emit.Having = nil
	default:
	}
	node.Emits = []logical.Emit{emit}
	node.Outputs = [][]logical.Column{b.plan.NewColumns(columns)}
	return node, logical.Substituting(columns, node.Outputs[0]), nil
}

// nearestPair computes an as-of join with any condition: it ranks all the pairs of each left row, and keeps the first.
func (b *binder) nearestPair(join *logical.Join, nearest logical.SortKey) logical.Node {
	if !join.Kind.YieldsPairs() {
		return join
	}
	var left, right logical.Column
	join.Left, left = b.plan.Numbered(join.Left, nil, nil)
	join.Right, right = b.plan.Numbered(join.Right, nil, nil)
	return b.plan.FirstOfEach(join, []*expr.Expr{left}, []logical.SortKey{nearest, {Expr: right, Order: types.Order{Descending: true}}})
}
