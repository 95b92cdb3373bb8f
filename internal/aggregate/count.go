package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	counting   = &primitive{newState: inColumns(countRows), counts: true}
	countMerge = &primitive{newState: inColumns(addCounts), counts: true}
)

func init() { mergeWith("merge count", countMerge, counting) }

func countRows(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	counts := s.result().Ints
	if running == nil && (len(args) == 0 || !args[0].HasNulls()) {
		if len(counts) == 1 {
			counts[0] += int64(len(slots))
			return nil
		}
		if areFew(len(counts), slots) {
			var lanes fewLanes
			lanes.count(slots)
			for slot := range counts {
				counts[slot] += lanes.total(slot)
			}
			return nil
		}
		countEach(counts, slots)
		return nil
	}
	if running == nil {
		for i, slot := range slots {
			counts[slot] += args[0].Presence(i)
		}
		return nil
	}
	for i, slot := range slots {
		counts[slot] += simd.Bit(len(args) == 0 || !args[0].IsNull(i))
		running.Ints[i] = counts[slot]
	}
	return nil
}

// count is never NULL, even where a join has padded its primitive.
func (b *binder) count(args ...*expr.Expr) *expr.Expr {
	if len(args) == 0 && b.call.Filter != nil {
		args = append(args, b.filtered(expr.Bool(true)))
	}
	if b.call.Running && b.call.Distinct && len(args) == 1 {
		distinct := newAggregate("count distinct", types.Long, runningDistinct, expr.Canonical(expr.Settled(args[0])))
		return expr.Coalesce(b.read(distinct), expr.Long(0))
	}
	return expr.Coalesce(b.use("count", types.Long, counting, args...), expr.Long(0))
}

// countEach loads four slots before it stores anything. Many processors hold a load back until they know the addresses of
// the stores before it, so that row by row, each slot would wait for the last.
func countEach(counts []int64, slots []int32) {
	for ; len(slots) >= 4; slots = slots[4:] {
		a := &counts[slots[0]]
		b := &counts[slots[1]]
		c := &counts[slots[2]]
		d := &counts[slots[3]]
		*a++
		*b++
		*c++
		*d++
	}
	for _, slot := range slots {
		counts[slot]++
	}
}

func addCounts(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newTyped[int64](s, running)
	if running == nil && !args[0].HasNulls() {
		for i, count := range args[0].Ints[:len(slots)] {
			f.values[slots[i]] += count
		}
		return nil
	}
	for i, slot := range slots {
		if !args[0].IsNull(i) {
			f.values[slot] += args[0].Ints[i]
		}
		f.record(i, slot)
	}
	return nil
}
