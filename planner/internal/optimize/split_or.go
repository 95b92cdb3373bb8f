package optimize

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var splitOrRule = optional("split a join on OR")

// splitOrJoins turns a join on one key or another, which would try every pair, into a hash join on each.
// The left rows that have no match are those that pass an anti join on each.
//
//	Join on a OR b   →   Union
//	                       Join on a
//	                       Join on b, a IS NOT TRUE
func splitOrJoins(o *optimizer) {
	rewrite(o, func(place *logical.Node, join *logical.Join) {
		if join.Kind == logical.Full || join.Kind == logical.Mark || o.onCluster && logical.HasEffects(join) {
			return
		}
		sides, conditions := join.Sides(), join.Conditions
		lacksKey := func(condition *expr.Expr) bool {
			keys, _ := sides.Keys(condition.Conjuncts())
			return keys == nil
		}
		at := slices.IndexFunc(conditions, func(condition *expr.Expr) bool {
			const mostArms = 8
			return condition.Op == expr.OpOr && !condition.IsVolatile() && len(condition.Disjuncts()) <= mostArms && !slices.ContainsFunc(condition.Disjuncts(), lacksKey)
		})
		if at < 0 || !lacksKey(expr.All(conditions)) || conditions[at].Risk() > expr.Overflows || join.Kind != logical.Inner && expr.All(conditions).IsVolatile() {
			return
		}
		if !o.applies(splitOrRule) {
			return
		}
		s := orSplit{union: &logical.Union{Own: join.Columns()}}
		for _, arm := range conditions[at].Disjuncts() {
			s.arms = append(s.arms, slices.Concat(conditions[:at], arm.Conjuncts(), conditions[at+1:]))
		}
		s.useLeft, s.useRight = o.share("the left side", &join.Left), o.share("the right side", &join.Right)
		var earlierFail []*expr.Expr // so that no pair comes twice
		for i, arm := range conditions[at].Disjuncts() {
			switch join.Kind {
			case logical.Inner, logical.Left:
				left, renamed := s.useLeft()
				s.add(s.join(logical.Inner, left, renamed, slices.Concat(s.arms[i], earlierFail)), renamed)
				earlierFail = append(earlierFail, expr.IsNotTrue(arm))
			case logical.Semi:
				left, renamed := s.unmatched(i)
				s.add(s.join(logical.Semi, left, renamed, s.arms[i]), renamed)
			default:
			}
		}
		if join.Kind == logical.Left || join.Kind == logical.Anti {
			left, renamed := s.unmatched(len(s.arms))
			for _, column := range join.Right.Columns() {
				renamed[column.Index] = expr.Null(column.Type)
			}
			s.add(left, renamed)
		}
		*place = s.union
	})
}

type orSplit struct {
	union             *logical.Union
	arms              [][]*expr.Expr // the conditions of each
	useLeft, useRight logical.Use
}

// join adds the right side's columns to those that are renamed.
func (s *orSplit) join(kind logical.JoinKind, left logical.Node, renamed logical.Substitution, conditions []*expr.Expr) logical.Node {
	right, more := s.useRight()
	maps.Copy(renamed, more)
	return &logical.Join{Kind: kind, Left: left, Right: right, Conditions: logical.Each(conditions, renamed.In)}
}

// unmatched returns the left rows that meet none of the first few arms.
func (s *orSplit) unmatched(arms int) (logical.Node, logical.Substitution) {
	left, renamed := s.useLeft()
	for _, conditions := range s.arms[:arms] {
		left = s.join(logical.Anti, left, renamed, conditions)
	}
	return left, renamed
}

func (s *orSplit) add(node logical.Node, renamed logical.Substitution) {
	s.union.Branches = append(s.union.Branches, logical.Branch{Input: node, Exprs: logical.Each(s.union.Own, renamed.In)})
}
