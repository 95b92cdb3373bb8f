package hashing

import (
	"math"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// dense takes the place of a table's entries while its one key is whole numbers that lie close together,
// as ids do. It is indexed by the key, so nothing is hashed or compared.
type dense struct {
	least int64
	slots []int32 // plus one. The last is for NULL, and the one before it stays empty for keys out of range.
}

// mostApart is how far apart keys may lie, on average, to be dense.
const mostApart = 8

// newDense returns an index for keys from least to most and some way beyond, or nil if there is room for too few of those.
// It takes the memory of an old index, which may be nil, if that is enough.
func newDense(least, most int64, room int, old *dense) *dense {
	span := uint64(most - least)
	if most < least || span/mostApart > uint64(room) || span > 1<<30 || !denseKeys.On() {
		return nil
	}
	margin := max(int64(span), int64(room))/2 + 1 // so that keys which keep rising cost linear time
	size := int(span) + int(2*margin) + 3
	if old == nil || len(old.slots) < size {
		return &dense{least - margin, mem.MakeScattered[int32](size)}
	}
	clear(old.slots)
	return &dense{least - margin, old.slots}
}

func (d *dense) size() uint64 { return uint64(len(d.slots) - 2) }

func (d *dense) covers(keys extent) bool {
	return keys == noKeys || max(uint64(keys.least-d.least), uint64(keys.most-d.least)) < d.size()
}

// place sets the index of each row, and loads those into the cache.
func (d *dense) place(p *Probe, key *vector.Vector, n int) []uint32 {
	p.places = vector.Resized(p.places, n)
	places := p.places[:n]
	least := d.least
	size := d.size()
	for i, value := range key.Ints[:n] {
		places[i] = uint32(min(uint64(value-least), size))
	}
	for i := 0; i < n && key.HasNulls(); i++ {
		if key.IsNull(i) {
			places[i] = uint32(size + 1)
		}
	}
	vector.Touch(d.slots, places)
	return places
}

// find sets the slot of each row, or -1.
func (d *dense) find(p *Probe, key *vector.Vector, n int) {
	p.slots = vector.Resized(p.slots, n)
	slots := p.slots[:n]
	for i, at := range d.place(p, key, n) {
		slots[i] = d.slots[at] - 1
	}
}

// extent is the least and the greatest of some keys.
type extent struct{ least, most int64 }

var noKeys = extent{math.MaxInt64, math.MinInt64}

// Extent returns the least and the greatest key, if a key is one whole number and any is not NULL.
func (t *Table) Extent() (least, most int64, ok bool) {
	return t.extent.least, t.extent.most, t.extent != noKeys
}

func (e *extent) add(key *vector.Vector, n int) {
	if n > 0 && !key.HasNulls() {
		least, most := simd.Extent(key.Ints[:n])
		e.least, e.most = min(e.least, least), max(e.most, most)
		return
	}
	least, most := e.least, e.most
	for i, value := range key.Ints[:n] {
		if !key.IsNull(i) {
			least, most = min(least, value), max(most, value)
		}
	}
	e.least, e.most = least, most
}

func (t *Table) addDense(p *Probe, key *vector.Vector, n int) []int32 {
	places := t.dense.place(p, key, n)
	p.slots = vector.Resized(p.slots, n)
	slots := p.slots[:n]
	index := t.dense.slots
	held := t.keys[0].(numbers).values
	for row, at := range places {
		if index[at] == 0 {
			held.Ints[t.count] = key.Ints[row]
			if key.IsNull(row) {
				held.SetNull(t.count)
			}
			t.count++
			index[at] = int32(t.count)
		}
		slots[row] = index[at] - 1
	}
	return slots
}

var denseKeys = fastpath.New("index close keys with no hash")
