package optimize

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	outerToInnerRule = optional("outer join to inner")
	markToSemiRule   = optional("mark join to semi")
)

func (p *pusher) pushIntoJoin(join *logical.Join, conditions []*expr.Expr) logical.Node {
	if simpler := p.simplifyJoin(join, conditions); simpler != nil {
		return p.push(simpler, conditions)
	}
	sides := join.Sides()
	var toLeft, toRight, more []*expr.Expr
	switch join.Kind {
	case logical.Inner:
		more, conditions = p.split(conditions, true, always)
		join.Conditions = logical.Each(append(join.Conditions, more...), withoutOverflow)
	case logical.Full:
	default:
		toLeft, conditions = p.split(conditions, join.Kind == logical.Left || join.Kind == logical.Mark, sides.Left.Covers)
	}
	if join.Kind == logical.Inner || join.Kind == logical.Semi {
		more, join.Conditions = p.split(join.Conditions, false, sides.Left.Covers)
		toLeft = slices.Concat(more, toLeft, p.implied(join.Conditions, sides.Left))
	}
	if join.Kind != logical.Full {
		toRight, join.Conditions = p.split(join.Conditions, false, sides.Right.Covers)
		toLeft, toRight = p.inferTransitive(join, sides, toLeft, append(toRight, p.implied(join.Conditions, sides.Right)...))
	}
	p.pushInto(&join.Left, toLeft)
	if join.Dependent {
		outer := p.outer
		defer func() { p.outer = outer }()
		p.outer = sides.Left
		maps.Copy(p.outer, outer)
	}
	p.pushInto(&join.Right, toRight)
	return logical.Filtered(join, conditions...)
}

// simplifyJoin returns a join of a kind that yields fewer rows, if the conditions on it would drop the others, or else nil.
//
//	Filter b.x > 1   →   Filter b.x > 1
//	  Join (left)          Join (inner)
func (p *pusher) simplifyJoin(join *logical.Join, conditions []*expr.Expr) logical.Node {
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
		join.Kind = logical.Left
		join.Left, join.Right = join.Right, join.Left
	default:
		return nil
	}
	return join
}

// semiJoin returns a mark join as a semi join if its mark must be true, or as an anti join if that must be false.
//
//	Filter NOT m         →   Filter NOT m
//	  Join (mark AS m)         Project false AS m
//	                             Join (anti)
func (p *pusher) semiJoin(join *logical.Join, conditions []*expr.Expr) logical.Node {
	mark := join.Mark
	isTrue := slices.ContainsFunc(conditions, mark.Equal)
	if !isTrue && !slices.ContainsFunc(conditions, expr.Not(mark).Equal) || !p.applies(markToSemiRule) {
		return nil
	}
	join.Kind = logical.Anti
	join.Mark = nil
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
