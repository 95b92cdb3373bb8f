package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
)

// filterEarly moves conditions toward the scans, so that fewer rows are shuffled. A condition that
// can fail stays, because further down it would meet rows that the query never shows it.
func filterEarly(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		for filter, ok := (*place).(*Filter); ok; filter, ok = (*place).(*Filter) {
			for inner, ok := filter.Input.(*Filter); ok; inner, ok = filter.Input.(*Filter) {
				filter.Input, filter.Condition = inner.Input, expr.All(append(inner.Condition.Conjuncts(), filter.Condition.Conjuncts()...))
			}
			kept := slices.DeleteFunc(filter.Condition.Conjuncts(), func(condition *expr.Expr) bool {
				moved := moveInto(filter.Input, condition)
				changed = changed || moved
				return moved
			})
			if filter.Condition = expr.All(kept); len(kept) > 0 {
				break
			}
			*place = filter.Input
		}
		if join, ok := (*place).(*Join); ok {
			changed = join.moveConditionToSides() || changed
		}
		if coGroup, ok := (*place).(*CoGroup); ok {
			changed = coGroup.moveHavingToInputs() || changed
		}
	})
	return changed
}

// addFilter applies a condition to the rows of the node at place.
func addFilter(place *Node, condition *expr.Expr) {
	if !moveInto(*place, condition) {
		*place = &Filter{Input: *place, Condition: condition}
	}
}

// moveInto makes a node apply a condition over its columns, if it can.
func moveInto(node Node, condition *expr.Expr) bool {
	through := func(exprs []*expr.Expr) *expr.Expr {
		if moved := substitute(condition, func(index int) *expr.Expr { return exprs[index] }); moved != nil && !moved.CanFail() {
			return moved
		}
		return nil
	}
	switch node := node.(type) {
	case *Filter:
		node.Condition = expr.All(append(node.Condition.Conjuncts(), condition))
		return true
	case *Join:
		return node.takeCondition(condition)
	case *Union:
		for i := range node.Inputs {
			addFilter(&node.Inputs[i], condition)
		}
		return true
	case *Project:
		moved := through(node.Exprs)
		if moved != nil {
			addFilter(&node.Input, moved)
		}
		return moved != nil
	case *CoGroup:
		if node.Reducer != nil || node.Top > 0 {
			return false
		}
		moved := make([]*expr.Expr, len(node.Emits))
		for i, emit := range node.Emits {
			if moved[i] = through(emit.Exprs); moved[i] == nil {
				return false
			}
		}
		for i, emit := range node.Emits {
			emit.Having = expr.All(append(emit.Having.Conjuncts(), moved[i]))
		}
		return true
	}
	return false
}

// takeCondition applies a condition over a join's columns, which are still those of its sides.
func (n *Join) takeCondition(condition *expr.Expr) bool {
	width := len(n.Left.Columns())
	switch _, right := sides(condition, width); {
	case n.Kind == dsl.Inner:
		n.Condition = expr.All(append(n.Condition.Conjuncts(), condition))
	case condition.CanFail():
		return false
	case !right && n.Kind != dsl.Right && n.Kind != dsl.Full:
		addFilter(&n.Left, condition)
	default:
		if left, _ := sides(condition, width); left || n.Kind != dsl.Right {
			return false
		}
		addFilter(&n.Right, shifted(condition, -width))
	}
	return true
}

// moveConditionToSides filters a side by the parts of the condition that read only it, unless its
// unmatched rows are kept. Parts that span the tables of an inner join on the left go to that.
func (n *Join) moveConditionToSides() (changed bool) {
	width := len(n.Left.Columns())
	conditions := n.Condition.Conjuncts()
	for i := 0; i < len(conditions) && n.Kind == dsl.Inner; i++ {
		if left, right := sides(conditions[i], width); left && right && conditions[i].Op == expr.OpOr {
			conditions = slices.Concat(conditions, implied(conditions[i], width, true), implied(conditions[i], width, false))
		}
	}
	n.Condition = expr.All(slices.DeleteFunc(conditions, func(condition *expr.Expr) bool {
		switch left, right := sides(condition, width); {
		case !right && (n.Kind == dsl.Inner || n.Kind == dsl.Right || n.Kind == dsl.Semi) && (!condition.CanFail() || isKeyWithin(n.Left, condition)):
			addFilter(&n.Left, condition)
		case !left && n.Kind != dsl.Right && n.Kind != dsl.Full && !condition.CanFail():
			addFilter(&n.Right, shifted(condition, -width))
		default:
			return false
		}
		changed = true
		return true
	}))
	return changed
}

// implied returns what an OR over both sides of a join asks of one, if each of its choices asks something.
func implied(or *expr.Expr, width int, ofLeft bool) []*expr.Expr {
	var choices []*expr.Expr
	for _, choice := range or.Args {
		asked := slices.DeleteFunc(choice.Conjuncts(), func(part *expr.Expr) bool {
			left, right := sides(part, width)
			return left != ofLeft || right == ofLeft || part.CanFail()
		})
		if len(asked) == 0 {
			return nil
		}
		choices = append(choices, expr.All(asked))
	}
	if either, err := expr.Call("or", choices...); err == nil {
		return []*expr.Expr{either}
	}
	return nil
}

// isKeyWithin reports whether a condition is an equality that can key an inner join.
func isKeyWithin(node Node, condition *expr.Expr) bool {
	join, ok := node.(*Join)
	return ok && join.Kind == dsl.Inner && (hasKey([]*expr.Expr{condition}, len(join.Left.Columns())) || isKeyWithin(join.Left, condition))
}

// moveHavingToInputs drops rows before the shuffle where no emit would miss them.
func (n *CoGroup) moveHavingToInputs() (changed bool) {
	if n.Reducer != nil || slices.ContainsFunc(n.Emits, func(emit *Emit) bool { return emit.Level != OwnGroup }) {
		return false
	}
	first := n.Emits[0]
	for _, condition := range first.Having.Conjuncts() {
		lacks := func(emit *Emit) bool { return !slices.ContainsFunc(emit.Having.Conjuncts(), condition.Equal) }
		if condition.CanFail() || slices.ContainsFunc(n.Emits[1:], lacks) || !n.filterGroups(condition) && !n.filterRows(condition) {
			continue
		}
		for _, emit := range n.Emits {
			emit.Having = expr.All(slices.DeleteFunc(emit.Having.Conjuncts(), condition.Equal))
		}
		changed = true
	}
	return changed
}

// filterGroups applies a condition on the keys alone to every input.
func (n *CoGroup) filterGroups(condition *expr.Expr) bool {
	moved := make([]*expr.Expr, len(n.Inputs))
	for rank := range n.Inputs {
		if moved[rank] = n.overInput(condition, rank, false); moved[rank] == nil || moved[rank].CanFail() {
			return false
		}
	}
	for rank, input := range n.Inputs {
		addFilter(&input.Node, moved[rank])
	}
	return true
}

// filterRows applies a condition to the input that fires the only emit, unless anything else sees its rows.
func (n *CoGroup) filterRows(condition *expr.Expr) bool {
	rank := n.Emits[0].Input
	if len(n.Emits) > 1 || rank == AtEnd {
		return false
	}
	for i, read := range n.Reads {
		// With common fields, an aggregate of an earlier input may read this one.
		if read.Aggregate != nil && (read.Input >= rank || len(n.Common) > 0) && !slices.Contains(n.Census, i) {
			return false
		}
	}
	moved := n.overInput(condition, rank, true)
	if moved == nil || moved.CanFail() {
		return false
	}
	addFilter(&n.Inputs[rank].Node, moved)
	return true
}
