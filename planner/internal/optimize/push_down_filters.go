package optimize

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var pushDownRule, dropEmptyRule = optional("push down filters"), optional("drop empty inputs")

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
		each.Root = p.push(each.Root, p.askedByAll(p.asked[each]))
	}
}

// split returns the conditions that move, and those that stay. One that can fail moves only if those before it do,
// and if it then meets no more rows, as it does not when the node that it passes keepsRows.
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
		node, conditions = filter.Input, slices.Concat(filter.Conditions, conditions)
	}
	conditions = p.conjuncts(conditions...)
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

var outerToInnerRule, markToSemiRule = optional("outer join to inner"), optional("mark join to semi")

func (p *pusher) pushIntoJoin(join *logical.Join, conditions []*expr.Expr) logical.Node {
	if narrowed := p.narrowed(join, conditions); narrowed != nil {
		return p.push(narrowed, conditions)
	}
	sides := join.Sides()
	onlyLeft := func(condition *expr.Expr) bool { return sides.Left.Covers(condition) }
	onlyRight := func(condition *expr.Expr) bool { return sides.Right.Covers(condition) }
	var toLeft, toRight, more []*expr.Expr
	switch join.Kind {
	case logical.Inner:
		more, conditions = p.split(conditions, true, always)
		join.Conditions = logical.Each(append(join.Conditions, more...), withoutOverflow)
	case logical.Full:
	default:
		toLeft, conditions = p.split(conditions, join.Kind == logical.Left || join.Kind == logical.Mark, onlyLeft)
	}
	if join.Kind == logical.Inner || join.Kind == logical.Semi {
		more, join.Conditions = p.split(join.Conditions, false, onlyLeft)
		toLeft = slices.Concat(more, toLeft, p.implied(join.Conditions, sides.Left))
	}
	if join.Kind != logical.Full {
		toRight, join.Conditions = p.split(join.Conditions, false, onlyRight)
		toLeft, toRight = p.passEqualities(join, sides, toLeft, append(toRight, p.implied(join.Conditions, sides.Right)...))
	}
	p.pushInto(&join.Left, toLeft)
	if outer := p.outer; join.Dependent {
		defer func() { p.outer = outer }()
		p.outer = sides.Left
		maps.Copy(p.outer, outer)
	}
	p.pushInto(&join.Right, toRight)
	return logical.Filtered(join, conditions...)
}

// narrowed returns a join of a kind that yields fewer rows, if the conditions on it would drop the others, or else nil.
func (p *pusher) narrowed(join *logical.Join, conditions []*expr.Expr) logical.Node {
	rejectsNulls := func(side logical.Node) bool {
		nulls := logical.SetOf(side.Columns()...)
		return slices.ContainsFunc(conditions, func(condition *expr.Expr) bool { return logical.RejectsNulls(condition, nulls) }) && p.applies(outerToInnerRule)
	}
	switch {
	case join.Kind == logical.Mark:
		return p.semiJoin(join, conditions)
	case join.Kind == logical.Left && rejectsNulls(join.Right):
		join.Kind = logical.Inner
	case join.Kind == logical.Full && rejectsNulls(join.Left):
		join.Kind = logical.Left
	case join.Kind == logical.Full && rejectsNulls(join.Right):
		join.Kind, join.Left, join.Right = logical.Left, join.Right, join.Left
	default:
		return nil
	}
	return join
}

// semiJoin returns a mark join as a semi join if its mark must be true, or as an anti join if that must be false.
func (p *pusher) semiJoin(join *logical.Join, conditions []*expr.Expr) logical.Node {
	mark, isTrue := join.Mark, slices.ContainsFunc(conditions, join.Mark.Equal)
	if !isTrue && !slices.ContainsFunc(conditions, expr.Not(mark).Equal) || !p.applies(markToSemiRule) {
		return nil
	}
	join.Kind, join.Mark = logical.Anti, nil
	if isTrue {
		join.Kind = logical.Semi
		join.Conditions = append(join.Conditions, join.Tests...)
		join.Tests = nil
	}
	return logical.Projected(join, logical.Definition{Column: mark, Expr: expr.Bool(isTrue)})
}

// withoutOverflow lets an equality between columns be a key anywhere: a value that is too large for its type equals none.
func withoutOverflow(condition *expr.Expr) *expr.Expr {
	sides, nullsEqual := condition.Equated()
	if sides == nil || nullsEqual || condition.Risk() != expr.Overflows || logical.ColumnsOf(sides[1]) == nil {
		return condition
	}
	return condition.WithArgs(logical.Each(sides, expr.Try))
}
