package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

// pushIntoCoGroup makes conditions part of each emit's HAVING, and drops rows before the shuffle where no emit would miss them.
//
//	Filter k > 1, n > 5                  →   CoGroup by k: k, count(*) AS n HAVING n > 5
//	  CoGroup by k: k, count(*) AS n           Filter k > 1
//	    rows                                     rows
func (p *pusher) pushIntoCoGroup(node *logical.CoGroup, conditions []*expr.Expr) logical.Node {
	toInputs := make([][]*expr.Expr, len(node.Nodes))
	if node.Reducer == nil && !node.HasLimits() {
		over := func(emit logical.Emit) logical.Substitution {
			return logical.Substituting(node.Outputs[emit.Output], emit.Exprs)
		}
		var moved []*expr.Expr
		moved, conditions = p.split(conditions, false, func(condition *expr.Expr) bool {
			return !slices.ContainsFunc(node.Emits, func(emit logical.Emit) bool { return over(emit).In(condition).CanFail() })
		})
		for i, emit := range node.Emits {
			node.Emits[i].Having = p.conjuncts(append(emit.Having, logical.Each(moved, over(emit).In)...)...)
		}
		moveHaving(node, toInputs)
	}
	for i := range node.Nodes {
		p.pushInto(&node.Nodes[i], toInputs[i])
	}
	return logical.Filtered(node, conditions...)
}

// moveHaving moves the conditions that all emits have to the inputs, where it can.
func moveHaving(node *logical.CoGroup, toInputs [][]*expr.Expr) {
	if node.HasRollups() {
		return
	}
	for _, condition := range slices.Clone(node.Emits[0].Having) {
		lacks := func(emit logical.Emit) bool { return !slices.ContainsFunc(emit.Having, condition.Equal) }
		if slices.ContainsFunc(node.Emits, lacks) || !filterGroups(node, condition, toInputs) && !filterRows(node, condition, toInputs) {
			continue
		}
		for i := range node.Emits {
			node.Emits[i].Having = slices.DeleteFunc(node.Emits[i].Having, condition.Equal)
		}
	}
}

// filterGroups applies a condition on the keys alone to every input.
func filterGroups(node *logical.CoGroup, condition *expr.Expr, toInputs [][]*expr.Expr) bool {
	moved := make([]*expr.Expr, len(toInputs))
	for input := range moved {
		moved[input] = node.OverInput(input, false)(condition)
		if moved[input] == nil || moved[input].CanFail() {
			return false
		}
	}
	for input, each := range moved {
		toInputs[input] = append(toInputs[input], each)
	}
	return true
}

// filterRows applies a condition to the input that fires the only emit, unless anything else sees its rows.
func filterRows(node *logical.CoGroup, condition *expr.Expr, toInputs [][]*expr.Expr) bool {
	input := node.Emits[0].Input
	// With common fields, an aggregate of an earlier input may read this one.
	seesRows := func(read logical.Read) bool {
		return read.Aggregate != nil && (read.Input >= input || len(node.Common) > 0)
	}
	if len(node.Emits) > 1 || input == logical.AtEnd || node.SeesOtherRows() || slices.ContainsFunc(node.Reads, seesRows) {
		return false
	}
	moved := node.OverInput(input, true)(condition)
	if moved == nil || moved.CanFail() {
		return false
	}
	toInputs[input] = append(toInputs[input], moved)
	return true
}
