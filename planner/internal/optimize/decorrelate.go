package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	decorrelateRule = required("decorrelate")
	pullUpRule      = optional("pull up correlated conditions")
)

// decorrelate removes every dependent join, as in Neumann and Kemper, "Unnesting Arbitrary Queries".
//
// The domain is the distinct values of the left columns that the right side reads. The right side is computed for
// all of them at once, and then joined on those columns.
//
//	DependentJoin                      Join on a.k = d.k
//	  a                                  a
//	  Aggregate sum(x)            →      Aggregate sum(x) by d.k
//	    Filter b.k = a.k                   Join on b.k = d.k
//	      b                                  b
//	                                         d: the distinct a.k
//
// No domain is needed if all that reads the left side can move up into the join, or above it.
func decorrelate(o *optimizer) {
	for _, root := range o.plan.Roots() {
		o.decorrelate(root)
	}
}

// decorrelate works from the top down, so that the left side of a join reads nothing from outside when its turn comes.
func (o *optimizer) decorrelate(place *logical.Node) {
	if join, ok := (*place).(*logical.Join); ok && join.Dependent && o.applies(decorrelateRule) {
		o.decorrelate(&join.Left)
		if outer := logical.SetOf(join.Left.Columns()...); !o.hoist(place, join, outer) {
			if !o.pullUp(join, outer) {
				o.joinDomain(join)
			}
			join.Dependent = false
			o.decorrelate(&join.Right)
			return
		}
	}
	for _, input := range (*place).Inputs() {
		o.decorrelate(input)
	}
}

// reads reports whether a node's own expressions read any of some columns.
func reads(node logical.Node, columns logical.ColumnSet) bool {
	return slices.ContainsFunc(logical.At(node.Exprs()), columns.Overlaps)
}

func dependsOn(root logical.Node, columns logical.ColumnSet) bool {
	return reads(root, columns) || slices.ContainsFunc(root.Inputs(), func(input *logical.Node) bool { return dependsOn(*input, columns) })
}

// hoist replaces a join whose right side only makes rows out of one empty row, as unnest in FROM does, by those nodes over the left side.
//
//	DependentJoin      →   Unnest a.xs
//	  a                      a
//	  Unnest a.xs
//	    Values
func (o *optimizer) hoist(place *logical.Node, join *logical.Join, outer logical.ColumnSet) bool {
	bottom := &join.Right
	for isRowByRow(*bottom) {
		bottom = (*bottom).Inputs()[0]
	}
	values, ok := (*bottom).(*logical.Values)
	isInner := join.Kind == logical.Inner || join.Kind == logical.Left && len(join.Conditions) == 0 && logical.HasOneRow(join.Right)
	if !ok || len(values.Own) > 0 || len(values.Rows) != 1 || !isInner || !dependsOn(join.Right, outer) || !o.applies(pullUpRule) {
		return false
	}
	*bottom = join.Left
	*place = logical.Filtered(join.Right, join.Conditions...)
	return true
}

func isRowByRow(node logical.Node) bool {
	switch node.(type) {
	case *logical.Project, *logical.Filter, *logical.Unnest:
		return true
	}
	return false
}

// pullUp moves the conditions that read the left side into the join, if nothing else does.
//
//	DependentJoin (semi)   →   Join (semi) on b.k = a.k
//	  a                          a
//	  Filter b.k = a.k           b
//	    b
func (o *optimizer) pullUp(join *logical.Join, outer logical.ColumnSet) bool {
	if !dependsOn(join.Right, outer) {
		return true
	}
	if !canPullUp(join.Right, outer) || !o.applies(pullUpRule) {
		return false
	}
	var pulled []*expr.Expr
	take := func(conditions []*expr.Expr) []*expr.Expr {
		return slices.DeleteFunc(conditions, func(condition *expr.Expr) bool {
			moves := outer.Overlaps(condition) || pulled != nil && condition.CanFail()
			if moves {
				pulled = append(pulled, condition)
			}
			return moves
		})
	}
	var visit func(place *logical.Node)
	visit = func(place *logical.Node) {
		if !dependsOn(*place, outer) {
			return
		}
		for _, input := range (*place).Inputs() {
			visit(input)
		}
		switch node := (*place).(type) {
		case *logical.Filter:
			*place = logical.Filtered(node.Input, take(node.Conditions)...)
		case *logical.Join:
			if node.Kind == logical.Inner {
				node.Conditions = take(node.Conditions)
			}
		}
	}
	visit(&join.Right)
	join.Conditions = append(pulled, join.Conditions...)
	return true
}

// canPullUp reports whether only conditions read the outer columns, and the nodes above those could as well see the rows that they drop.
func canPullUp(node logical.Node, outer logical.ColumnSet) bool {
	if !dependsOn(node, outer) {
		return true
	}
	switch node := node.(type) {
	case *logical.Filter:
		return canPullUp(node.Input, outer)
	case *logical.Project, *logical.Sort:
		return !reads(node, outer) && !logical.CanFail(node) && canPullUp(*node.Inputs()[0], outer)
	case *logical.Join:
		if node.Kind == logical.Inner && !node.Dependent {
			return canPullUp(node.Left, outer) && canPullUp(node.Right, outer)
		}
		canFail := logical.CanFail(node) || node.Dependent && logical.Any(node.Right, logical.CanFail)
		return node.Kind != logical.Full && !canFail && !reads(node, outer) && !dependsOn(node.Right, outer) && canPullUp(node.Left, outer)
	}
	return false
}
