package optimize

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var splitOrRule = optional("OR join to union")

// splitOrJoins turns a join on one key or another, which would try every pair, into a hash join on each.
// The left rows that have no match are those that pass an anti join on each.
//
//	Join on p OR q   →   Union
//	  a                    Join on p
//	  b                      a
//	                         b
//	                       Join on q, p IS NOT TRUE
//	                         a
//	                         b
func splitOrJoins(o *optimizer) {
	rewrite(o, func(place *logical.Node, join *logical.Join) {
		if join.Kind == logical.Full || join.Kind == logical.Mark || o.onCluster && logical.HasEffects(join) {
			return
		}
		sides := join.Sides()
		conditions := join.Conditions
		lacksKey := func(condition *expr.Expr) bool {
			keys, _ := sides.Keys(condition.Conjuncts())
			return keys == nil
		}
		at := slices.IndexFunc(conditions, func(condition *expr.Expr) bool {
			const mostArms = 8
			return condition.Op == expr.OpOr && !condition.IsVolatile() && len(condition.Disjuncts()) <= mostArms && !slices.ContainsFunc(condition.Disjuncts(), lacksKey)
		})
		if at < 0 || conditions[at].Risk() > expr.Overflows {
			return
		}
		if all := expr.All(conditions); !lacksKey(all) || join.Kind != logical.Inner && all.IsVolatile() || !o.applies(splitOrRule) {
			return
		}
		s := orSplit{union: &logical.Union{Own: join.Columns()}}
		for _, arm := range conditions[at].Disjuncts() {
			s.arms = append(s.arms, slices.Concat(conditions[:at], arm.Conjuncts(), conditions[at+1:]))
		}
		s.useLeft = o.share("left side", &join.Left)
		s.useRight = o.share("right side", &join.Right)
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
