package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	pushDownRule  = optional("push down filters")
	dropEmptyRule = optional("propagate empty inputs")
)

// pushDownFilters moves each condition as near to the scans as it can go.
//
//	Filter a.x > 1, a.k = b.k        Join on a.k = b.k
//	  Join                      →      Filter a.x > 1
//	    Scan a                           Scan a
//	    Scan b                         Scan b
func pushDownFilters(o *optimizer) { (&pusher{optimizer: o}).pushAll() }

type pusher struct {
	*optimizer
	// derives is set in the one pass that adds conditions which follow from others.
	derives bool
	// outer has the columns of the dependent joins around the node. Conditions on them stay, for decorrelation.
	outer logical.ColumnSet
	// asked has, for each use of a shared subplan, the conditions on its columns.
	asked map[*logical.Shared][][]*expr.Expr
}

func (p *pusher) pushAll() {
	if pushDownRule.isOff() {
		return
	}
	p.asked = map[*logical.Shared][][]*expr.Expr{}
	shared := p.plan.Shared()
	for _, root := range p.plan.Roots()[:1+len(p.plan.Scalars)] {
		*root = p.push(*root, nil)
	}
	for _, each := range shared {
		each.Root = p.push(each.Root, p.commonFilters(p.asked[each]))
	}
}

// split returns the conditions that move below a node, and those that stay. One that can fail must meet no more rows
// than before: it moves only if the node drops none, which keepsRows says, and all the conditions before it move too.
func (p *pusher) split(conditions []*expr.Expr, keepsRows bool, canMove func(*expr.Expr) bool) (moved, kept []*expr.Expr) {
	for _, condition := range conditions {
		isSafe := !condition.CanFail() || keepsRows && kept == nil && !condition.IsVolatile()
		if isSafe && !p.outer.Overlaps(condition) && canMove(condition) {
			moved = append(moved, condition)
		} else {
			kept = append(kept, condition)
		}
	}
	return moved, kept
}

func always(*expr.Expr) bool { return true }

func notOn(columns ...logical.Column) func(*expr.Expr) bool {
	set := logical.SetOf(columns...)
	return func(condition *expr.Expr) bool { return !set.Overlaps(condition) }
}

// push returns a node that yields the rows of another that meet some conditions.
func (p *pusher) push(node logical.Node, conditions []*expr.Expr) logical.Node {
	for filter, ok := node.(*logical.Filter); ok; filter, ok = node.(*logical.Filter) {
		node = filter.Input
		conditions = slices.Concat(filter.Conditions, conditions)
	}
	conditions = p.conjuncts(conditions...)
	// Those that are always true are gone, so a constant one is never true.
	if slices.ContainsFunc(conditions, (*expr.Expr).IsConstant) && !logical.HasEffects(node) && p.applies(dropEmptyRule) {
		return &logical.Values{Own: node.Columns()}
	}
	var moved []*expr.Expr
	switch node := node.(type) {
	case *logical.Join:
		return p.pushIntoJoin(node, conditions)
	case *logical.Union:
		return p.pushIntoUnion(node, conditions)
	case *logical.CoGroup:
		return p.pushIntoCoGroup(node, conditions)
	case *logical.SharedScan:
		p.asked[node.Shared] = append(p.asked[node.Shared], logical.Each(conditions, logical.Substituting(node.Own, node.Sources).In))
	case *logical.Sort:
		moved, conditions = p.split(conditions, true, always)
	case *logical.Unnest:
		moved, conditions = p.split(conditions, false, notOn(node.Element))
	case *logical.Project:
		moved, conditions = p.splitThrough(conditions, logical.Inlining(node.Definitions), always)
	case *logical.Aggregate:
		if len(node.Keys) > 0 {
			moved, conditions = p.splitThrough(conditions, logical.Inlining(node.Keys), logical.SetOf(node.KeyColumns()...).Covers)
		}
	case *logical.Window:
		partition := slices.DeleteFunc(slices.Clone(node.Partition), func(e *expr.Expr) bool { return !e.IsColumn() || expr.HasVariants(e.Type) })
		moved, conditions = p.split(conditions, true, logical.SetOf(partition...).Covers)
	}
	for _, input := range node.Inputs() {
		p.pushInto(input, moved)
	}
	return logical.Filtered(node, conditions...)
}

func (p *pusher) pushInto(place *logical.Node, conditions []*expr.Expr) {
	if _, isFilter := (*place).(*logical.Filter); len(conditions) > 0 && !isFilter {
		p.applies(pushDownRule)
	}
	*place = p.push(*place, conditions)
}

// splitThrough is split for a node that computes some columns, which the conditions that move compute for themselves.
func (p *pusher) splitThrough(conditions []*expr.Expr, definitions logical.Substitution, canMove func(*expr.Expr) bool) (moved, kept []*expr.Expr) {
	moved, kept = p.split(conditions, true, func(condition *expr.Expr) bool { return canMove(condition) && !definitions.In(condition).IsVolatile() })
	return logical.Each(moved, definitions.In), kept
}

func (p *pusher) pushIntoUnion(union *logical.Union, conditions []*expr.Expr) logical.Node {
	moved, kept := p.split(conditions, true, always)
	for i := range union.Branches {
		branch := &union.Branches[i]
		p.pushInto(&branch.Input, logical.Each(moved, logical.Substituting(union.Own, branch.Exprs).In))
	}
	union.Branches = slices.DeleteFunc(union.Branches, func(branch logical.Branch) bool {
		values, ok := branch.Input.(*logical.Values)
		return ok && len(values.Rows) == 0
	})
	var node logical.Node = union
	switch len(union.Branches) {
	case 0:
		node = &logical.Values{Own: union.Own}
	case 1:
		node = logical.Projected(union.Branches[0].Input, logical.Defining(union.Own, union.Branches[0].Exprs)...)
	}
	return logical.Filtered(node, kept...)
}
