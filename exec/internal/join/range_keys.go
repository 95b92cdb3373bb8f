package join

import (
	"math"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// rangeKey is a row's side of each inequality, as numbers. A pair can match only if the build row's are at least the probe row's.
type rangeKey [2]int64

func (r rangeKey) covers(other rangeKey) bool { return r[0] >= other[0] && r[1] >= other[1] }

// greatest is the range key of a build row that is not known.
var greatest = rangeKey{math.MaxInt64, math.MaxInt64}

// rangeCoder computes the range keys of one side's rows.
type rangeCoder struct {
	inequalities []physical.Inequality
	values       expr.List
	null         int64 // the range key that matches least
	numbers      []int64
	rangeKeys    []rangeKey
	rangeIndex   rangeIndex
}

// newRangeCoder returns nil if the join has no inequality.
func newRangeCoder(plan *physical.Join, ofProbe bool) *rangeCoder {
	if plan.Inequalities == nil {
		return nil
	}
	r := &rangeCoder{inequalities: plan.Inequalities[:min(len(plan.Inequalities), len(rangeKey{}))], null: math.MinInt64}
	var values []*expr.Expr
	for _, each := range r.inequalities {
		values = append(values, each.Build)
		if ofProbe {
			values[len(values)-1] = each.Probe
			r.null = math.MaxInt64
		}
	}
	r.values = expr.NewList(values)
	return r
}

// of returns the range key of each row, until its next call. It returns nil if r is, or if a value fails: whether that
// fails the query is for the condition to say.
func (r *rangeCoder) of(rows *vector.Batch) []rangeKey {
	if r == nil || rows.Len == 0 || r.values.EvalBatch(rows) != nil {
		return nil
	}
	r.numbers, r.rangeKeys = vector.Resized(r.numbers, rows.Len), vector.Resized(r.rangeKeys, rows.Len)
	rangeKeys := r.rangeKeys
	for k, values := range r.values.Values {
		var flip int64
		sortkey.Roughly(r.numbers, values)
		if r.inequalities[k].BuildBelow {
			flip = -1
		}
		for i, number := range r.numbers {
			rangeKeys[i][k] = number ^ flip
			if values.IsNull(i) {
				rangeKeys[i][k] = r.null
			}
		}
	}
	return rangeKeys
}

// index is [rangeCoder.of] that returns an index of the rows.
func (r *rangeCoder) index(rows *vector.Batch) *rangeIndex {
	rangeKeys := r.of(rows)
	if rangeKeys == nil {
		return nil
	}
	r.rangeIndex.build(rangeKeys)
	return &r.rangeIndex
}
