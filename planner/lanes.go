package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// addLanes lays out a combiner's work. Its keys are so many of the group, then any tag, and each tag's value.
func (n *Combine) addLanes(medianTags []int, groupKeys int) {
	if n.Tag == nil {
		n.Lanes = []*Lane{n.lane(func(e *expr.Expr) *expr.Expr { return e })}
		return
	}
	tagged := n.Input
	for filter, ok := tagged.(*Filter); ok; filter, ok = tagged.(*Filter) {
		tagged = filter.Input
	}
	for _, variant := range tagged.(*Expand).Variants {
		within := func(e *expr.Expr) *expr.Expr {
			return expr.Fold(e.Replace(func(column *expr.Expr) *expr.Expr {
				if value := variant[column.Index]; value.Op == expr.OpConstant {
					return value
				}
				return column
			}))
		}
		tag, lane := int(variant[n.Tag.Index].Value.Ints[0]), n.lane(within)
		if slices.Contains(medianTags, tag) && !n.InOrder && len(lane.Aggregates) == 1 && lane.Aggregates[0].Name == "count" && lane.Keys > 0 {
			value := n.Keys[groupKeys+tag]
			lane.OnlyMiddle = len(lane.Inputs) == lane.Keys+1 && lane.Inputs[lane.Keys-1].Equal(value) && lane.Inputs[lane.Keys].Equal(value)
		}
		n.Lanes = append(append(n.Lanes, make([]*Lane, tag-len(n.Lanes))...), lane)
	}
}

// lane returns the work on the rows for which within rewrites an expression.
func (n *Combine) lane(within func(*expr.Expr) *expr.Expr) *Lane {
	lane, columns, next := new(Lane), n.Columns(), 0
	pass := func() {
		column := columns[len(lane.Outputs)]
		lane.Outputs, next = append(lane.Outputs, expr.Column(next, column.Name, column.Type)), next+1
	}
	for _, key := range n.Keys {
		if key = within(key); key.Op == expr.OpConstant {
			lane.Outputs = append(lane.Outputs, key)
			continue
		}
		lane.Inputs, lane.Keys = append(lane.Inputs, key), lane.Keys+1
		pass()
	}
	for _, aggregate := range n.Aggregates {
		var args []*expr.Expr
		for _, arg := range aggregate.Args {
			args = append(args, within(arg))
		}
		if idle := aggregate.With(args).IdlePartials(); idle != nil {
			lane.Outputs = append(lane.Outputs, idle...)
			continue
		}
		lane.Inputs, lane.Aggregates = append(lane.Inputs, args...), append(lane.Aggregates, aggregate)
		for range aggregate.Partials() {
			pass()
		}
	}
	return lane
}
