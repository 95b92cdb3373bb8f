package join

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// HashTable is a hash join's build side.
type HashTable struct {
	plan  *physical.Join
	keys  index
	build buildSide
	// sets has the values of each key that a dynamic filter wants, or nil.
	sets []hashing.Set
}

// index numbers the distinct keys of the build side.
type index interface {
	Len() int
	Find(p *hashing.Probe, keys []*vector.Vector, n int) []int32
}

// NewHashTable indexes the build side's rows. It returns nil if they and their index do not fit in memory.
func NewHashTable(ctx context.Context, plan *physical.Join, space *rowstore.Space, rows *rowstore.Store) (*HashTable, error) {
	indexBytesPerRow := int64(48)
	hasRanges := plan.Inequalities != nil
	if hasRanges {
		indexBytesPerRow += rangeBytesPerRow
	}
	if !rows.InMemory() || rows.Bytes() > math.MaxInt32 || !space.TryHold(rows.Bytes()+int64(rows.Len())*indexBytesPerRow) {
		return nil, nil
	}
	t := &HashTable{plan: plan, build: buildSide{rows: vector.NewBatch(plan.Inputs[1].Head().Fields)}}
	keysOnly := plan.NeedsOnlyKeys()
	groups, err := t.indexKeys(ctx, rows, keysOnly)
	if err != nil {
		return nil, err
	}
	if keysOnly {
		t.build.unique = true
		return t, nil
	}
	if !t.build.unique {
		t.build.starts = make([]int32, t.keys.Len()+1)
		placeByGroup(t.build.starts, groups)
		if hasRanges {
			if t.build.rangeIndex, err = newSortedRangeIndex(ctx, plan, rows, t.build.starts, groups); err != nil {
				return nil, err
			}
		}
	}
	return t, t.layOut(ctx, rows, groups)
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
	read := t.plan.BuildColumnsRead()
	build.Len = rows.Len()
	if len(read) == 0 {
		return nil
	}
	shared := make([]buildColumn, len(build.Columns))
	for _, i := range read {
		column := build.Columns[i]
		column.Ints, column.Floats = scattered[int64](column, build.Len), scattered[float64](column, build.Len)
		column.Wides, column.Strings = scattered[vector.Int128](column, build.Len), scattered[string](column, build.Len)
		shared[i].Vector = column
	}
	err := rows.EachInParallel(ctx, func() func(*vector.Batch, int) error {
		var at []int32
		return func(batch *vector.Batch, start int) error {
			if places != nil {
				at = places[start : start+batch.Len]
			} else {
				at = countFrom(vector.Resized(at, batch.Len), start)
			}
			for _, i := range read {
				shared[i].put(batch.Columns[i], at)
			}
			return nil
		}
	})
	for _, i := range read {
		if c := &shared[i]; c.codes != nil && err == nil {
			c.SetCodes(vector.NewDictionary(&c.entries), c.codes)
		}
	}
	return err
}

// buildColumn is one that several workers fill.
type buildColumn struct {
	*vector.Vector
	mu sync.Mutex // guards the NULLs and the coder
	dictionaryCoder
}

func (c *buildColumn) put(from *vector.Vector, places []int32) {
	if from.HasNulls() || from.Class() == vector.String {
		c.mu.Lock()
		c.add(from, places, c.Len())
		from.EachNull(func(row int) { c.SetNull(int(places[row])) })
		c.mu.Unlock()
	}
	c.PutValues(from, places)
}

func scattered[T vector.Element](column *vector.Vector, rows int) []T {
	if column.Class() != vector.ClassOf[T]() {
		return nil
	}
	return mem.MakeScattered[T](rows)
}

// dictionaryCoder gives a column's strings dictionary codes, while they are few. It also makes equal ones the same in
// memory, so that they stay in cache.
type dictionaryCoder struct {
	values  *hashing.Table
	probe   hashing.Probe
	entries vector.Vector
	codes   []int32 // by row, or nil if the strings are many
}

func (c *dictionaryCoder) add(column *vector.Vector, places []int32, rows int) {
	const few, fewBytes = 4096, 256 * mem.KiB
	if c.values == nil && column.Class() == vector.String && codeBuildSide.On() {
		c.values = hashing.New([]vector.Class{vector.String})
		c.codes = make([]int32, rows)
		c.entries.Reset(vector.String, 0)
	}
	if c.codes == nil {
		return
	}
	for i, code := range c.values.Add(&c.probe, []*vector.Vector{column}, len(places)) {
		if int(code) == c.entries.Len() {
			c.entries.Resize(int(code) + 1)
			c.entries.Set(int(code), column, i)
		}
		column.Strings[i], c.codes[places[i]] = c.entries.Strings[code], code
	}
	if c.entries.Len() > few || c.values.TextBytes() > fewBytes {
		c.codes = nil
	}
}

var codeBuildSide = fastpath.New("code a hash join's strings")
