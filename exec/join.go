package exec

import (
	"fmt"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/join"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// mostLookupBytes is the size of input beyond which a hash table misses the cache so often that sorting is faster.
const mostLookupBytes = 128 * mem.MiB

// lowerJoin returns a join's operator, and the operators of its inputs.
func (q *Query) lowerJoin(plan *planner.Join) (operator, []operator) {
	shared := q.shared
	small := planner.InputBytes(plan.Right) <= min(mostLookupBytes, q.config.Budget.Limit()/16) && (!shared || canRepeatEverywhere(plan.Right))
	if plan.Kind != dsl.Full && (small || !shared && !plan.SharesKeys && q.mayShrink(plan.Right)) {
		inputs := []operator{q.lower(plan.Left)}
		q.shared = false // each task has all of the right side
		inputs, q.shared = append(inputs, q.lower(plan.Right)), shared
		l := &lookup{over: over{plan, inputs}, query: q, join: plan, knownSmall: small}
		l.merge = q.newMergeJoin([]*planner.Join{plan}, []operator{heldRows{l}, inputs[0]})
		return l, inputs
	}
	joins := []*planner.Join{plan}
	for left, ok := plan.Left.(*planner.Join); ok && joins[0].SharesKeys; left, ok = left.Left.(*planner.Join) {
		joins = slices.Insert(joins, 0, left)
	}
	var inputs []operator
	for _, each := range joins {
		inputs = append(inputs, q.lower(each.Right))
	}
	inputs = append(inputs, q.lower(joins[0].Left))
	return q.newMergeJoin(joins, inputs), inputs
}

// mayShrink reports whether it is worth holding a node's rows, to see if they are far fewer than those that it reads.
func (q *Query) mayShrink(node planner.Node) bool {
	switch node := node.(type) {
	case *planner.Filter: // if it keeps most rows, they should not go to disk twice
		return planner.InputBytes(node) <= q.config.Budget.Limit()/4
	case *planner.Join:
		return node.Kind == dsl.Semi && planner.InputBytes(node.Left) <= q.config.Budget.Limit()/4
	case *planner.Limit:
		return true
	case *planner.CoGroup:
		return len(node.Emits) > 0 && (node.Emits[0].Input == planner.AtEnd || node.Emits[0].Having != nil)
	case *planner.Project:
		return q.mayShrink(node.Input)
	}
	return false
}

func (q *Query) newMergeJoin(joins []*planner.Join, inputs []operator) *coGroup {
	var streams []planner.Stream
	for i, each := range joins {
		streams = append(streams, planner.Stream{Name: "right", Keys: each.RightKeys, Values: planner.Refs(each.Right)})
		if len(joins) > 1 {
			streams[i].Name = fmt.Sprint("right ", i+1)
		}
	}
	c := q.newCoGroup(planner.StreamOf(append(streams, planner.Stream{Name: "left", Keys: joins[0].LeftKeys, Values: planner.Refs(joins[0].Left)})...), inputs)
	for _, each := range joins {
		c.titles = append(c.titles, planner.Title(each))
	}
	c.consumer = func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		return &join.Merge{Joins: joins, Program: c.program, Space: space, Output: output}
	}
	return c
}
