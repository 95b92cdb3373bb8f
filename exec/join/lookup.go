package join

import (
	"context"
	"math"
	"slices"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Lookup computes a join from a hash table of its right side.
type Lookup struct {
	plan  *planner.Join
	keys  *hashing.Table
	right side
}

// NewLookup indexes the right side's rows. It returns nil if they and their index do not fit in memory.
func NewLookup(ctx context.Context, plan *planner.Join, space *hold.Space, rows *hold.Store) (*Lookup, error) {
	indexBytesPerRow, hasRanges := int64(64), plan.Inequalities() != nil
	if hasRanges {
		indexBytesPerRow += rangeBytesPerRow
	}
	if !rows.InMemory() || rows.Bytes() > math.MaxInt32 || !space.TryHold(rows.Bytes()+int64(rows.Len())*indexBytesPerRow) {
		return nil, nil
	}
	l := &Lookup{plan: plan, keys: hashing.New(expr.Classes(plan.RightKeys)), right: side{rows: tuple.NewBatch(table.Schema(plan.Right.Columns()))}}
	keysOnly := plan.NeedsOnlyKeys()
	groups, err := l.addKeys(ctx, rows, keysOnly)
	if l.right.unique = groups == nil; err != nil || keysOnly {
		return l, err
	}
	if groups != nil {
		l.right.starts = make([]int32, l.keys.Len()+1)
		if placeByGroup(l.right.starts, groups); hasRanges {
			if l.right.ranges, err = sortedRanges(ctx, plan, rows, l.right.starts, groups); err != nil {
				return nil, err
			}
		}
	}
	return l, l.layOut(ctx, rows, groups)
}

// Extent returns the least and the greatest key, if there is one key and it is a whole number.
func (l *Lookup) Extent() (least, most int64, ok bool) { return l.keys.Extent() }

// addKeys returns the group of each row, or nil if each is its own or only the keys are wanted.
func (l *Lookup) addKeys(ctx context.Context, rows *hold.Store, keysOnly bool) (groups []int32, err error) {
	keys, probe := expr.NewList(l.plan.RightKeys), new(hashing.Probe)
	l.keys.Expect(rows.Len())
	err = rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		if err := keys.EvalBatch(batch); err != nil {
			return err
		}
		if added := l.keys.Add(probe, keys.Values, batch.Len); !keysOnly && l.keys.Len() < start+batch.Len {
			if groups == nil {
				groups = countFrom(make([]int32, start, rows.Len()), 0)
			}
			groups = append(groups, added...)
		}
		return nil
	})
	return groups, err
}

func countFrom(numbers []int32, first int) []int32 {
	for i := range numbers {
		numbers[i] = int32(first + i)
	}
	return numbers
}

// placeByGroup sets where each group starts, and replaces each row's group with its place.
func placeByGroup(starts, groups []int32) {
	countStarts(starts, groups)
	next := slices.Clone(starts)
	for i, group := range groups {
		groups[i] = next[group]
		next[group]++
	}
}

// layOut copies the columns that the join reads, with each row at its place or, if there are none, at its number.
func (l *Lookup) layOut(ctx context.Context, rows *hold.Store, places []int32) error {
	right := l.right.rows
	right.Len = rows.Len()
	for _, i := range l.plan.RightColumnsRead() {
		column, codes := right.Columns[i], coder{}
		column.Ints, column.Floats = scattered[int64](column, right.Len), scattered[float64](column, right.Len)
		column.Wides, column.Strings = scattered[vector.Int128](column, right.Len), scattered[string](column, right.Len)
		var at []int32
		err := rows.Each(ctx, func(batch *tuple.Batch, start int) error {
			if places != nil {
				at = places[start : start+batch.Len]
			} else {
				at = countFrom(vector.Resized(at, batch.Len), start)
			}
			codes.add(batch.Columns[i], at, right.Len)
			column.Put(batch.Columns[i], at)
			return nil
		})
		if err != nil {
			return err
		}
		if codes.codes != nil {
			right.Codings = append(right.Codings, tuple.Coding{Column: column, Dictionary: &tuple.Dictionary{Size: len(codes.first)}, Codes: codes.codes})
		}
	}
	return nil
}

func scattered[T vector.Element](column *vector.Vector, rows int) []T {
	if column.Class() != vector.ClassOf[T]() {
		return nil
	}
	return mem.MakeScattered[T](rows)
}

// coder gives a column's strings dictionary codes, while they are few. It also makes equal ones the same in
// memory, so that they stay in cache.
type coder struct {
	values *hashing.Table
	probe  hashing.Probe
	first  []string // by code
	codes  []int32  // by row, or nil if the strings are many
}

func (c *coder) add(column *vector.Vector, places []int32, rows int) {
	const few, fewBytes = 4096, 256 * mem.KiB
	if c.values == nil && column.Class() == vector.String && codeBuildSide.On() {
		c.values, c.codes = hashing.New([]vector.Class{vector.String}), make([]int32, rows)
	}
	if c.codes == nil {
		return
	}
	for i, code := range c.values.Add(&c.probe, []*vector.Vector{column}, len(places)) {
		if int(code) == len(c.first) {
			c.first = append(c.first, column.Strings[i])
		}
		column.Strings[i], c.codes[places[i]] = c.first[code], code
	}
	if len(c.first) > few || c.values.TextBytes() > fewBytes {
		c.codes = nil
	}
}

var codeBuildSide = fastpath.New("code a hash join's strings")
