package join

import (
	"math"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// reach is a row's side of each inequality, as numbers. A pair can match only if the build row's are at least the probe row's.
type reach [2]int64

func (r reach) covers(other reach) bool { return r[0] >= other[0] && r[1] >= other[1] }

// greatest is the reach of a build row that is not known.
var greatest = reach{math.MaxInt64, math.MaxInt64}

// reacher computes the reaches of one side's rows.
type reacher struct {
	inequalities []physical.Inequality
	values       expr.List
	null         int64 // the reach that matches least
	numbers      []int64
	reaches      []reach
	ranges       ranges
}

// newReacher returns nil if the join has no inequality.
func newReacher(plan *physical.Join, ofProbe bool) *reacher {
	r := &reacher{inequalities: plan.Inequalities, null: math.MinInt64}
	if r.inequalities = r.inequalities[:min(len(r.inequalities), len(reach{}))]; r.inequalities == nil {
		return nil
	}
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

// of returns the reach of each row, until its next call. It returns nil if r is, or if a value fails: whether that
// fails the query is for the condition to say.
func (r *reacher) of(rows *vector.Batch) []reach {
	if r == nil || rows.Len == 0 || r.values.EvalBatch(rows) != nil {
		return nil
	}
	r.numbers, r.reaches = vector.Resized(r.numbers, rows.Len), vector.Resized(r.reaches, rows.Len)
	reaches := r.reaches
	for k, values := range r.values.Values {
		var flip int64
		sortkey.Roughly(r.numbers, values)
		if r.inequalities[k].BuildBelow {
			flip = -1
		}
		for i, number := range r.numbers {
			reaches[i][k] = number ^ flip
			if values.IsNull(i) {
				reaches[i][k] = r.null
			}
		}
	}
	return reaches
}

// index is [reacher.of] that returns the ranges of the rows.
func (r *reacher) index(rows *vector.Batch) *ranges {
	reaches := r.of(rows)
	if reaches == nil {
		return nil
	}
	r.ranges.build(reaches)
	return &r.ranges
}
