package hashing

import (
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/vector"
)

// Dense does what a [Table] does, for one key of whole numbers that lie close together, as ids do.
// It is an array indexed by the key, an eighth of a table's size, and so far more often in cache.
type Dense struct {
	least int64
	slots []int32 // plus one; the last two are for NULL and for keys out of range
	count int32
}

// NewDense returns an empty index for so many rows with keys from least to most, or nil if those are too far apart.
func NewDense(least, most int64, rows int) *Dense {
	if most < least || uint64(most-least)/8 > uint64(rows) {
		return nil
	}
	return &Dense{least: least, slots: mem.MakeScattered[int32](int(most-least) + 3)}
}

// Len returns the number of slots.
func (d *Dense) Len() int { return int(d.count) }

// Add is [Table.Add], for keys within the range.
func (d *Dense) Add(p *Probe, keys []*vector.Vector, n int) []int32 {
	p.slots = vector.Resized(p.slots, n)
	for i, key := range keys[0].Ints[:n] {
		at := int(key - d.least)
		if keys[0].IsNull(i) {
			at = len(d.slots) - 2
		}
		if d.slots[at] == 0 {
			d.count++
			d.slots[at] = d.count
		}
		p.slots[i] = d.slots[at] - 1
	}
	return p.slots
}

// Find is [Table.Find], but its result for NULL is arbitrary.
func (d *Dense) Find(p *Probe, keys []*vector.Vector, n int) []int32 {
	p.slots = vector.Resized(p.slots, n)
	size := uint64(len(d.slots) - 2)
	for i, key := range keys[0].Ints[:n] {
		at := uint64(key - d.least)
		if at >= size {
			at = size + 1
		}
		p.slots[i] = d.slots[at] - 1
	}
	return p.slots
}
