// Package hashing has the hash tables of joins and groupings, which number the distinct keys among rows.
package hashing

import (
	"bytes"
	"math/bits"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Table gives each distinct key a slot: 0, 1, 2 and so on. Keys are equal as they are in a sort key,
// so NULL is a key like any other.
//
// It uses open addressing with linear probing. A batch is looked up a column at a time, with no branch that depends
// on the data: hash the keys, guess each row's slot from the entries at its hash, and compare the keys of those slots.
// Only the rows whose guess fails are searched for one by one.
type Table struct {
	hasher
	// An entry has its slot plus one in the bits that index entries, and bits of its hash in the others.
	entries     []uint32
	dense       *dense // in place of entries, or nil
	extent      extent
	keys        []column
	count, room int
	indexed     int // the room for which entries or dense was made
}

// bucket is the number of entries that a guess looks at in one go. Searches start at a multiple of it.
const bucket = 4

// New returns an empty table for keys of the given classes.
func New(classes []vector.Class) *Table {
	t := &Table{hasher: newHasher(), extent: noKeys}
	for _, class := range classes {
		t.keys = append(t.keys, newColumn(class))
	}
	t.Expect(1)
	t.index()
	return t
}

// Len returns the number of slots.
func (t *Table) Len() int { return t.count }

// Width returns the number of columns in a key.
func (t *Table) Width() int { return len(t.keys) }

// Bytes returns about the memory in use.
func (t *Table) Bytes() int {
	size := 4 * len(t.entries)
	if t.dense != nil {
		size = 4 * len(t.dense.slots)
	}
	for _, key := range t.keys {
		size += key.bytes()
	}
	return size
}

// TextBytes returns the size of the keys' strings, which depends on nothing but the keys.
func (t *Table) TextBytes() (size int) {
	for _, key := range t.keys {
		if texts, ok := key.(*texts); ok {
			size += len(texts.text)
		}
	}
	return size
}

// Reset forgets all keys, and keeps the memory.
func (t *Table) Reset() {
	clear(t.entries)
	if t.dense != nil {
		clear(t.dense.slots)
	}
	for _, key := range t.keys {
		key.reset()
	}
	t.count, t.extent = 0, noKeys
}

// Keys makes out the keys of the slots from from to to. Their strings point into the table.
func (t *Table) Keys(p *Probe, from, to int, out []*vector.Vector) {
	p.slots = vector.Resized(p.slots, to-from)
	for i := range p.slots {
		p.slots[i] = int32(from + i)
	}
	t.KeysOf(p, p.slots, out)
}

// KeysOf is [Table.Keys] for listed slots.
func (t *Table) KeysOf(p *Probe, slots []int32, out []*vector.Vector) {
	for i, key := range t.keys {
		key.take(p, out[i], slots)
	}
}

// Add returns the slot of each of n rows, making slots for new keys.
func (t *Table) Add(p *Probe, keys []*vector.Vector, n int) []int32 {
	t.Expect(n)
	if len(keys) == 1 && keys[0].Class() == vector.Int {
		t.extent.add(keys[0], n)
	}
	if t.dense == nil && t.indexed < t.room || t.dense != nil && !t.dense.covers(t.extent) {
		t.index()
	}
	if t.dense != nil {
		return t.addDense(p, keys[0], n)
	}
	for _, row := range t.guess(p, keys, n, true) {
		entry, slot := t.search(p, keys, row)
		if slot < 0 {
			slot = t.newSlot(keys, int(row))
			*entry = t.tag(p.hashes[row]) | uint32(slot+1)
		}
		p.slots[row] = slot
	}
	return p.slots
}

func (t *Table) newSlot(keys []*vector.Vector, row int) int32 {
	for i, key := range keys {
		t.keys[i].add(t.count, key, row)
	}
	t.count++
	return int32(t.count - 1)
}

// Find returns the slot of each of n rows, or -1. Several goroutines may call it at once.
func (t *Table) Find(p *Probe, keys []*vector.Vector, n int) []int32 {
	if t.dense != nil {
		t.dense.find(p, keys[0], n)
		return p.slots
	}
	for _, row := range t.guess(p, keys, n, false) {
		_, p.slots[row] = t.search(p, keys, row)
	}
	return p.slots
}

func (t *Table) mask() uint32           { return uint32(len(t.entries) - 1) }
func (t *Table) tag(hash uint64) uint32 { return uint32(hash) &^ t.mask() }

// guess sets the slots of most rows, and returns the other rows. A row whose tag is in no entry has no slot.
// It is returned if it is to be added.
func (t *Table) guess(p *Probe, keys []*vector.Vector, n int, adding bool) []int32 {
	t.place(p, keys, n)
	p.slots, p.rest = vector.Resized(p.slots, n), vector.Resized(p.rest, n)
	slots, rest := p.slots[:n], p.rest[:n]
	allTagged := findTags(p.slots, t.entries, p.hashes, p.places) < t.mask()
	for i := 0; i < n && !allTagged; i++ {
		// Until the keys are compared, rest is -1 where there is no tag, and any slot will do there.
		rest[i] = -int32(simd.Bit(uint32(slots[i]) >= t.mask()))
		slots[i] &^= rest[i]
	}
	differs := t.compare(p, keys, n)
	count := 0
	always := int32(simd.Bit(adding))
	if allTagged {
		if bytes.IndexByte(differs, 1) < 0 {
			return nil
		}
		clear(rest)
	}
	for i, absent := range rest {
		slots[i], rest[count] = slots[i]|absent, int32(i)
		count += int(int32(differs[i])&^absent | always&absent)
	}
	return rest[:count]
}

// findTags sets each row's slot from the entry with its tag, or else to a number from the mask up, and
// returns the greatest. It is a function of its own so that its loop stays in registers.
//
//go:noinline
func findTags(slots []int32, entries []uint32, hashes []uint64, places []uint32) (greatest uint32) {
	mask := uint32(len(entries) - 1)
	hashes, places = hashes[:len(slots)], places[:len(slots)]
	for i := range slots {
		tag, at := uint32(hashes[i])&^mask, int(places[i])
		b := entries[at : at+bucket : len(entries)]
		found := min(b[0]^tag-1, b[1]^tag-1, b[2]^tag-1, b[3]^tag-1)
		for last := b[bucket-1]; byte(simd.Bit(found >= mask))&byte(simd.Bit(last != 0)) != 0; at++ {
			last = entries[(at+bucket)&int(mask)]
			found = last ^ tag - 1
		}
		slots[i], greatest = int32(found), max(greatest, found)
	}
	return greatest
}

// search returns the entry and slot of a row's key, or the empty entry where it belongs and -1.
func (t *Table) search(p *Probe, keys []*vector.Vector, row int32) (entry *uint32, slot int32) {
	tag, mask := t.tag(p.hashes[row]), t.mask()
	for at := p.places[row]; ; at++ {
		entry = &t.entries[at&mask]
		if *entry == 0 {
			return entry, -1
		}
		slot = int32(*entry&mask) - 1
		if *entry^tag <= mask && t.equals(int(slot), keys, int(row)) {
			return entry, slot
		}
	}
}

func (t *Table) equals(slot int, keys []*vector.Vector, row int) bool {
	for i, key := range keys {
		if !t.keys[i].equals(slot, key, row) {
			return false
		}
	}
	return true
}

// Expect makes room for n more keys.
func (t *Table) Expect(n int) {
	if t.count+n > t.room {
		t.room = 1 << bits.Len(uint(t.count+n-1))
		for _, key := range t.keys {
			key.grow(t.room)
		}
	}
}

// index makes new entries, or a dense index, and enters the keys.
func (t *Table) index() {
	t.indexed = t.room
	t.entries = nil
	t.dense = newDense(t.extent.least, t.extent.most, t.room, t.dense)
	if t.dense == nil {
		// The emptier the entries, the fewer guesses fail. That is worth more while they stay in cache.
		const few = 16 << 10
		t.entries = mem.MakeScattered[uint32](max(2*t.room, bucket*min(t.room, few)))
		clear(t.entries) // a fresh page that is read before it is written faults twice
	}
	p := new(Probe)
	held := make([]*vector.Vector, len(t.keys))
	for i := range held {
		held[i] = new(vector.Vector)
	}
	for from := 0; from < t.count; from += vector.BatchRows {
		n := min(vector.BatchRows, t.count-from)
		t.Keys(p, from, from+n, held)
		if t.dense != nil {
			for i, at := range t.dense.place(p, held[0], n) {
				t.dense.slots[at] = int32(from + i + 1)
			}
			continue
		}
		t.place(p, held, n)
		for i, at := range p.places {
			for t.entries[at] != 0 {
				at = (at + 1) & t.mask()
			}
			t.entries[at] = t.tag(p.hashes[i]) | uint32(from+i+1)
		}
	}
}
