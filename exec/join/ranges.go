package join

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// ranges finds the right rows that may meet a join's first two inequalities, as those of BETWEEN are.
// It only spares the condition some pairs, so it may be rough, and may give up.
//
// A tree above the rows has the greatest reach of every eight, and of every eight of those, and so on. A search skips
// each part that falls short, which is most of them if each group's rows are sorted by the first inequality.
type ranges struct{ levels [][]reach }

// reach is a row's side of each inequality, as numbers. A pair can match only if the right's are at least the left's.
type reach [2]int64

const (
	fanBits = 3
	// rangeBytesPerRow is for a row's reach, first by its number and then in the tree, and for sorting it.
	rangeBytesPerRow = 48
)

func (r reach) covers(other reach) bool { return r[0] >= other[0] && r[1] >= other[1] }

// greatest is the reach of a right row that is not known.
var greatest = reach{math.MaxInt64, math.MaxInt64}

// reacher computes the reaches of one side's rows.
type reacher struct {
	inequalities []planner.Inequality
	values       expr.List
	null         int64 // the reach that matches least
	numbers      []int64
	reaches      []reach
	ranges       ranges
}

// newReacher returns nil if the join has no inequality.
func newReacher(plan *planner.Join, left bool) *reacher {
	r := &reacher{inequalities: plan.Inequalities(), null: math.MinInt64}
	if r.inequalities = r.inequalities[:min(len(r.inequalities), len(reach{}))]; r.inequalities == nil {
		return nil
	}
	var values []*expr.Expr
	for _, each := range r.inequalities {
		if values = append(values, each.Right); left {
			values[len(values)-1], r.null = each.Left, math.MaxInt64
		}
	}
	r.values = expr.NewList(values)
	return r
}

// of returns the reach of each row, until its next call. It returns nil if r is, or if a value fails: whether that
// fails the query is for the condition to say.
func (r *reacher) of(rows *tuple.Batch) []reach {
	if r == nil || rows.Len == 0 || r.values.EvalBatch(rows) != nil {
		return nil
	}
	r.numbers, r.reaches = vector.Resized(r.numbers, rows.Len), vector.Resized(r.reaches, rows.Len)
	reaches := r.reaches
	for k, values := range r.values.Values {
		var flip int64
		if sortkey.Roughly(r.numbers, values); r.inequalities[k].RightBelow {
			flip = -1
		}
		for i, number := range r.numbers {
			if reaches[i][k] = number ^ flip; values.IsNull(i) {
				reaches[i][k] = r.null
			}
		}
	}
	return reaches
}

// index is [reacher.of] that returns the ranges of the rows.
func (r *reacher) index(rows *tuple.Batch) *ranges {
	reaches := r.of(rows)
	if reaches == nil {
		return nil
	}
	r.ranges.build(reaches)
	return &r.ranges
}

// sortedRanges changes the places of rows within their groups. It returns nil if it gives up.
func sortedRanges(ctx context.Context, plan *planner.Join, rows *hold.Store, starts, places []int32) (*ranges, error) {
	reacher, byRow := newReacher(plan, false), make([]reach, 0, rows.Len())
	err := rows.Each(ctx, func(batch *tuple.Batch, _ int) error {
		byRow = append(byRow, reacher.of(batch)...)
		return nil
	})
	if err != nil || len(byRow) < rows.Len() {
		return nil, err
	}
	type entry struct {
		first int64
		row   int
	}
	entries, level := make([]entry, len(places)), make([]reach, len(places))
	for row, place := range places {
		entries[place] = entry{byRow[row][0], row}
	}
	for group := 1; group < len(starts) && ctx.Err() == nil; group++ {
		slices.SortFunc(entries[starts[group-1]:starts[group]], func(a, b entry) int { return cmp.Or(cmp.Compare(a.first, b.first), a.row-b.row) })
	}
	for place, e := range entries {
		places[e.row], level[place] = int32(place), byRow[e.row]
	}
	r := new(ranges)
	r.build(level)
	return r, ctx.Err()
}

// build makes the tree above some rows, of which there must be one. It reuses its memory.
func (r *ranges) build(level []reach) {
	for r.levels = append(r.levels[:0], level); len(level) > 1; r.levels[len(r.levels)-1] = level {
		r.levels = vector.Resized(r.levels, len(r.levels)+1)
		above := r.levels[len(r.levels)-1][:0]
		for part := range slices.Chunk(level, 1<<fanBits) {
			most := part[0]
			for _, each := range part {
				most = reach{max(most[0], each[0]), max(most[1], each[1])}
			}
			above = append(above, most)
		}
		level = above
	}
}

// top returns a reach that covers whatever any row does. r may be nil.
func (r *ranges) top() reach {
	if r == nil {
		return greatest
	}
	return r.levels[len(r.levels)-1][0]
}

// next returns the first run of places from from to to whose rows cover a left row. It is empty if there is none.
func (r *ranges) next(left reach, from, to int32) (start, end int32) {
	at, rows := uint(from), r.levels[0]
	for level := r.climb(at); at < uint(to); {
		shift := uint(level*fanBits) & 63
		nodes, i := r.levels[level], at>>shift
		last := min(i|(1<<fanBits-1), uint(len(nodes)-1))
		for i <= last && !nodes[i].covers(left) {
			i++
		}
		if at = i << shift; i > last {
			level = r.climb(at)
		} else if level--; level < 0 {
			break
		}
	}
	start = int32(min(at, uint(to)))
	for end = start; end < min(to, start+tuple.BatchRows) && rows[end].covers(left); {
		end++
	}
	return start, end
}

// climb returns the highest level at which a node starts at a place.
func (r *ranges) climb(place uint) int {
	return min(bits.TrailingZeros(place)/fanBits, len(r.levels)-1)
}
