package join

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// rangeIndex finds the build rows that may meet a join's first two inequalities, as those of BETWEEN are.
// It only spares the condition some pairs, so it may be rough, and may give up.
//
// It is an augmented interval tree, kept in arrays. A node has the greatest range key of eight rows, or of eight nodes. A search
// skips each node that falls short, which is most of them if each group's rows are sorted by the first inequality.
//
// For x BETWEEN low AND high, a build row's range key is (-low, high), and a probe row's (-x, x). With two rows to a node:
//
//	rows    20..25  12..30 | 5..9  1..3
//	nodes   12..30         | 1..9          x = 14 skips the second node, and finds 12..30 under the first
type rangeIndex struct {
	levels [][]rangeKey
	// edges, if the rows are sorted so, has the first range key of each, and the greatest second one from there to the
	// end of its group. Both can be searched by halves, which leaves the tree only rows that overlap others.
	edges []rangeKey
}

const (
	fanBits = 3
	// rangeBytesPerRow is for a row's range key in the edges and in the tree, and for sorting it.
	rangeBytesPerRow = 48
)

// newSortedRangeIndex changes the places of rows within their groups. It returns nil if it gives up.
func newSortedRangeIndex(ctx context.Context, plan *physical.Join, rows *rowstore.Store, starts, places []int32) (*rangeIndex, error) {
	rangeCoder := newRangeCoder(plan, false)
	byRow := make([]rangeKey, 0, rows.Len())
	err := rows.Each(ctx, func(batch *vector.Batch, _ int) error {
		byRow = append(byRow, rangeCoder.of(batch)...)
		return nil
	})
	if err != nil || len(byRow) < rows.Len() {
		return nil, err
	}
	type entry struct {
		first int64
		row   int
	}
	entries, level := make([]entry, len(places)), make([]rangeKey, len(places))
	for row, place := range places {
		entries[place] = entry{byRow[row][0], row}
	}
	for group := 1; group < len(starts) && ctx.Err() == nil; group++ {
		slices.SortFunc(entries[starts[group-1]:starts[group]], func(a, b entry) int { return cmp.Or(cmp.Compare(a.first, b.first), a.row-b.row) })
	}
	for place, e := range entries {
		places[e.row], level[place] = int32(place), byRow[e.row]
	}
	r := &rangeIndex{edges: byRow}
	copy(r.edges, level)
	for group := 1; group < len(starts); group++ {
		for place := starts[group] - 2; place >= starts[group-1]; place-- {
			r.edges[place][1] = max(r.edges[place][1], r.edges[place+1][1])
		}
	}
	r.build(level)
	return r, ctx.Err()
}

// build makes the tree above some rows, of which there must be one. It reuses its memory.
func (r *rangeIndex) build(level []rangeKey) {
	r.levels = append(r.levels[:0], level)
	for len(level) > 1 {
		r.levels = vector.Resized(r.levels, len(r.levels)+1)
		above := r.levels[len(r.levels)-1][:0]
		for part := range slices.Chunk(level, 1<<fanBits) {
			most := part[0]
			for _, each := range part {
				most = rangeKey{max(most[0], each[0]), max(most[1], each[1])}
			}
			above = append(above, most)
		}
		level = above
		r.levels[len(r.levels)-1] = level
	}
}

// top returns a range key that covers whatever any row does. r may be nil.
func (r *rangeIndex) top() rangeKey {
	if r == nil {
		return greatest
	}
	return r.levels[len(r.levels)-1][0]
}

// narrow returns the part of a group outside which no row covers a probe row. Its two searches take no branch.
func (r *rangeIndex) narrow(probe rangeKey, from, to int32) (start, end int32) {
	edges := r.edges[from:to]
	short := 0
	long := 0
	if edges[len(edges)-1][0] < probe[0] || edges[0][1] < probe[1] {
		return from, from
	}
	for n := len(edges); n > 1; n -= n / 2 {
		short += n / 2 & -int(simd.Bit(edges[short+n/2-1][0] < probe[0]))
		long += n / 2 & -int(simd.Bit(edges[long+n/2][1] >= probe[1]))
	}
	return from + int32(short+int(simd.Bit(edges[short][0] < probe[0]))), from + int32(long+int(simd.Bit(edges[long][1] >= probe[1])))
}

// next returns the first run of places from from to to whose rows cover a probe row. It is empty if there is none.
func (r *rangeIndex) next(probe rangeKey, from, to int32) (start, end int32) {
	at, rows := uint(from), r.levels[0]
	for level := r.climb(at); at < uint(to); {
		shift := uint(level*fanBits) & 63
		nodes, i := r.levels[level], at>>shift
		last := min(i|(1<<fanBits-1), uint(len(nodes)-1))
		for i <= last && !nodes[i].covers(probe) {
			i++
		}
		at = i << shift
		if i > last {
			level = r.climb(at)
			continue
		}
		level--
		if level < 0 {
			break
		}
	}
	start = int32(min(at, uint(to)))
	for end = start; end < min(to, start+vector.BatchRows) && rows[end].covers(probe); {
		end++
	}
	return start, end
}

// climb returns the highest level at which a node starts at a place.
func (r *rangeIndex) climb(place uint) int {
	return min(bits.TrailingZeros(place)/fanBits, len(r.levels)-1)
}
