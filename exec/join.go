package exec

import (
	"fmt"
	"math"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/join"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

const (
	// mostLookupBytes is the size of input beyond which a hash table misses the cache so often that sorting is faster.
	mostLookupBytes = 128 * mem.MiB
	// mostNumberBytes, over the threads, is that size for rows of numbers. They miss less, but one thread builds the table.
	mostNumberBytes = 512 * mem.MiB
)

// lowerJoin returns a join's operator, and the operators of its inputs.
func (q *Query) lowerJoin(plan *planner.Join) (operator, []operator) {
	if reversed := plan.Reversed(); reversed != nil && !q.shared && q.mostToLookUp(reversed) > 0 {
		return q.lowerLookup(plan, reversed)
	} else if q.mostToLookUp(plan) > 0 {
		return q.lowerLookup(plan, plan)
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

// lowerLookup looks up the right side of used, which is the plan or its reverse.
func (q *Query) lowerLookup(plan, used *planner.Join) (operator, []operator) {
	l, shared := &lookup{query: q, join: used, mostBytes: q.mostToLookUp(used)}, q.shared
	l.streamed = q.lower(used.Left)
	q.shared = false // each task has all of the right side
	l.held, q.shared = q.lower(used.Right), shared
	inputs, toMerge := []operator{l.streamed, l.held}, []operator{heldRows{l}, l.streamed}
	if used != plan {
		slices.Reverse(inputs)
		slices.Reverse(toMerge)
	}
	l.over, l.merge = over{plan, inputs}, q.newMergeJoin([]*planner.Join{plan}, toMerge)
	return l, inputs
}

// mostToLookUp returns how many bytes a join's right rows may turn out to take and still be looked up.
// It is 0 if they are not worth holding to find out.
func (q *Query) mostToLookUp(plan *planner.Join) int64 {
	share, mostNumbers := q.config.Budget.Limit()/16, mostNumberBytes/int64(q.config.Threads)
	switch {
	case !hashJoins.On():
		return 0
		// Each task of a cluster computes the right side for itself, and none knows which of its rows matched nothing.
	case q.shared && (plan.Kind == dsl.Full || !planner.HasNoEffects(plan.Right)):
		return 0
	case planner.InputBytes(plan.Right) <= min(fastpath.Threshold[int64](mostLookupBytes, 8*mem.KiB), share):
		return math.MaxInt64
	case q.shared || plan.SharesKeys:
		return 0
	// An index is many times the size of a few numbers. Ranges of that size are searched faster in a merge.
	case planner.NumberBytes(plan.Right) <= min(mostNumbers, share/2) && plan.Inequalities() == nil:
		return max(mostNumbers, mostLookupBytes)
	case q.mayShrink(plan.Right):
		return fastpath.Threshold[int64](mostLookupBytes, 8*mem.KiB)
	}
	return 0
}

// mayShrink reports whether it is worth holding a node's rows, to see if they are far fewer than those that it reads.
func (q *Query) mayShrink(node planner.Node) bool {
	switch node := node.(type) {
	case *planner.Filter: // if it keeps most rows, they should not go to disk twice
		return planner.InputBytes(node) <= q.config.Budget.Limit()/4
	case *planner.Join:
		return node.Kind == dsl.Semi && planner.InputBytes(node.Left) <= q.config.Budget.Limit()/4
	case *planner.Limit, *planner.Reused:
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
		_, order := each.Orders()
		streams = append(streams, planner.Stream{Name: "right", Keys: each.RightKeys, Order: order, Values: planner.Refs(each.Right)})
		if len(joins) > 1 {
			streams[i].Name = fmt.Sprint("right ", i+1)
		}
	}
	order, _ := joins[0].Orders()
	streams = append(streams, planner.Stream{Name: "left", Keys: joins[0].LeftKeys, Order: order, Values: planner.Refs(joins[0].Left)})
	c := q.newCoGroup(planner.StreamOf(streams...), inputs)
	for _, each := range joins {
		c.titles = append(c.titles, planner.Title(each))
	}
	c.consumer = func(space *hold.Space, output table.Sink) flow.Sink[*shuffle.Sorted] {
		return &join.Merge{Joins: joins, Program: c.program, Space: space, Output: output}
	}
	return c
}

var hashJoins = fastpath.New("hash joins")
