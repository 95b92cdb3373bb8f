package join

import (
	"context"
	"math"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// HashTable is a hash join's build side.
type HashTable struct {
	plan  *physical.Join
	keys  *hashing.Table
	build side
}

// NewHashTable indexes the build side's rows. It returns nil if they and their index do not fit in memory.
func NewHashTable(ctx context.Context, plan *physical.Join, space *rowstore.Space, rows *rowstore.Store) (*HashTable, error) {
	indexBytesPerRow, hasRanges := int64(48), plan.Inequalities != nil
	if hasRanges {
		indexBytesPerRow += rangeBytesPerRow
	}
	if !rows.InMemory() || rows.Bytes() > math.MaxInt32 || !space.TryHold(rows.Bytes()+int64(rows.Len())*indexBytesPerRow) {
		return nil, nil
	}
	t := &HashTable{plan: plan, keys: hashing.New(expr.Classes(plan.BuildKeys)), build: side{rows: tuple.NewBatch(plan.Inputs[1].Head().Fields)}}
	keysOnly := plan.NeedsOnlyKeys()
	groups, err := t.addKeys(ctx, rows, keysOnly)
	if t.build.unique = groups == nil; err != nil || keysOnly {
		return t, err
	}
	if groups != nil {
		t.build.starts = make([]int32, t.keys.Len()+1)
		if placeByGroup(t.build.starts, groups); hasRanges {
			if t.build.ranges, err = sortedRanges(ctx, plan, rows, t.build.starts, groups); err != nil {
				return nil, err
			}
		}
	}
	return t, t.layOut(ctx, rows, groups)
}

// ValuesOf returns a table of the values that one key has, or nil if they are too many to be worth one more table.
func (t *HashTable) ValuesOf(key int) *hashing.Table {
	const most = 1 << 18
	if t.keys.Width() == 1 {
		return t.keys
	}
	if t.keys.Len() > most || t.keys.TextBytes() > mem.MiB {
		return nil
	}
	values, keys := hashing.New(expr.Classes(t.plan.BuildKeys[key:key+1])), make([]*vector.Vector, t.keys.Width())
	for i := range keys {
		keys[i] = new(vector.Vector)
	}
	var probe hashing.Probe
	for from := 0; from < t.keys.Len(); from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, t.keys.Len())
		t.keys.Keys(&probe, from, to, keys)
		values.Add(&probe, keys[key:key+1], to-from)
	}
	return values
}

// addKeys returns the group of each row, or nil if each is its own or only the keys are wanted.
func (t *HashTable) addKeys(ctx context.Context, rows *rowstore.Store, keysOnly bool) (groups []int32, err error) {
	keys, probe := expr.NewList(t.plan.BuildKeys), new(hashing.Probe)
	t.keys.Expect(rows.Len())
	err = rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		if err := keys.EvalBatch(batch); err != nil {
			return err
		}
		if added := t.keys.Add(probe, keys.Values, batch.Len); !keysOnly && t.keys.Len() < start+batch.Len {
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
func (t *HashTable) layOut(ctx context.Context, rows *rowstore.Store, places []int32) error {
	build := t.build.rows
	build.Len = rows.Len()
	for _, i := range t.plan.BuildColumnsRead() {
		column, codes := build.Columns[i], coder{}
		column.Ints, column.Floats = scattered[int64](column, build.Len), scattered[float64](column, build.Len)
		column.Wides, column.Strings = scattered[vector.Int128](column, build.Len), scattered[string](column, build.Len)
		var at []int32
		err := rows.Each(ctx, func(batch *tuple.Batch, start int) error {
			if places != nil {
				at = places[start : start+batch.Len]
			} else {
				at = countFrom(vector.Resized(at, batch.Len), start)
			}
			codes.add(batch.Columns[i], at, build.Len)
			column.Put(batch.Columns[i], at)
			return nil
		})
		if err != nil {
			return err
		}
		if codes.codes != nil {
			build.Codings = append(build.Codings, tuple.Coding{Column: column, Dictionary: &tuple.Dictionary{Size: len(codes.first)}, Codes: codes.codes})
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
