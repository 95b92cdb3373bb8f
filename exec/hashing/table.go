// Package hashing numbers the distinct keys among rows.
package hashing

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/tuple/vector"
)

// Table gives each distinct key a slot: 0, 1, 2 and so on. Keys are equal as they are in a sort key,
// so NULL is a key like any other.
//
// A key is packed as for sorting. One of up to shortKey bytes lies in its entry, so that finding it
// touches one place in memory. A longer one has its hash there instead, and is compared on a match.
type Table struct {
	fields  []sortkey.Field
	seed    maphash.Seed
	salt    [2]uint64
	entries []entry
	keys    []byte   // of all slots, end to end
	starts  []uint32 // by slot, and one more
}

const shortKey = 12

type entry struct {
	head uint64
	tail uint32
	slot uint32 // plus one, so that an empty entry is zero
}

// isLong is the head of a long key, in its first byte: no packed value starts with it.
const isLong = 0x01

// New returns an empty table for keys of the given classes.
func New(classes []vector.Class) *Table {
	t := &Table{seed: maphash.MakeSeed(), salt: [2]uint64{rand.Uint64(), rand.Uint64()}, entries: make([]entry, 256), starts: []uint32{0}}
	for _, class := range classes {
		t.fields = append(t.fields, sortkey.Field{Class: class})
	}
	return t
}

// Len returns the number of slots.
func (t *Table) Len() int { return len(t.starts) - 1 }

// Bytes returns about the memory in use.
func (t *Table) Bytes() int { return 16*len(t.entries) + len(t.keys) + 4*len(t.starts) }

// Reset forgets all keys, and keeps the memory.
func (t *Table) Reset() {
	clear(t.entries)
	t.keys, t.starts = t.keys[:0], t.starts[:1]
}

// Probe holds one goroutine's working memory.
type Probe struct {
	packed     []byte
	starts, at []uint32
	escaped    []vector.Vector
	columns    []*vector.Vector
	wanted     []entry // with the key's hash in slot
	slots      []int32
	rest       []int32 // the rows whose slots are still to be searched for
}

func (t *Table) hash(e entry) uint32 {
	high, low := bits.Mul64(e.head^t.salt[0], uint64(e.tail)^t.salt[1])
	return uint32((high ^ low) * 0x9E3779B97F4A7C15 >> 32)
}

func (t *Table) prepare(p *Probe, keys []*vector.Vector, n int) {
	p.escaped, p.columns = vector.Resized(p.escaped, len(keys)), append(p.columns[:0], keys...)
	p.starts, p.wanted, p.slots = vector.Resized(p.starts, n), vector.Resized(p.wanted, n), vector.Resized(p.slots, n)
	fixed := uint32(sortkey.Slack)
	for _, field := range t.fields {
		fixed += uint32(sortkey.MaxFixed(field.Class))
	}
	for i := range p.starts {
		p.starts[i] = fixed
	}
	for i := range keys {
		if p.columns[i] = sortkey.Prepare(keys[i], &p.escaped[i]); keys[i].Class() == vector.String {
			for row, text := range p.columns[i].Strings[:n] {
				p.starts[row] += uint32(len(text))
			}
		}
	}
	var total uint32
	for i, size := range p.starts {
		p.starts[i], total = total, total+size
	}
	p.packed, p.at = vector.Resized(p.packed, int(total)), append(p.at[:0], p.starts...)
	for i, field := range t.fields {
		field.Write(p.packed, p.at, p.columns[i])
	}

	entries, mask := t.entries, uint32(len(t.entries)-1)
	for i, start := range p.starts {
		var e entry
		if size := p.at[i] - start; size <= shortKey {
			key := (*[shortKey]byte)(p.packed[start:])
			e.head = binary.LittleEndian.Uint64(key[:]) & (1<<(8*size) - 1)
			e.tail = binary.LittleEndian.Uint32(key[8:]) & uint32(uint64(1)<<(8*max(size, 8)-64)-1)
		} else {
			e.head, e.tail = maphash.Bytes(t.seed, p.packed[start:p.at[i]])<<8|isLong, size
		}
		e.slot = t.hash(e)
		p.wanted[i] = e
	}
	// Most keys are short and lie in their first entry. Finding those takes no branch, so the cache
	// misses of many rows overlap. Those of a search would not.
	slots, rest, count := p.slots[:n], vector.Resized(p.rest, n), 0
	for i, wanted := range p.wanted[:n] {
		e := &entries[wanted.slot&mask]
		differs := (e.head ^ wanted.head) | uint64(e.tail^wanted.tail) | ((wanted.head&0xFF^isLong)-1)>>63 | (uint64(e.slot)-1)>>63
		slots[i] = (int32(e.slot) - 1) | int32(int64(differs|-differs)>>63)
	}
	for i, slot := range slots {
		rest[count] = int32(i)
		count += int(uint32(slot) >> 31)
	}
	p.rest = rest[:count]
}

// locate returns the entry that has row i's key, or the empty one where it belongs.
func (t *Table) locate(p *Probe, i int32) *entry {
	wanted, mask := p.wanted[i], uint32(len(t.entries)-1)
	for at := wanted.slot; ; at++ {
		e := &t.entries[at&mask]
		if e.slot == 0 || e.head == wanted.head && e.tail == wanted.tail &&
			(byte(e.head) != isLong || string(t.keys[t.starts[e.slot-1]:t.starts[e.slot]]) == string(p.packed[p.starts[i]:p.at[i]])) {
			return e
		}
	}
}

// Add returns the slot of each of n rows, making slots for new keys.
func (t *Table) Add(p *Probe, keys []*vector.Vector, n int) []int32 {
	t.Expect(n)
	t.prepare(p, keys, n)
	for _, i := range p.rest {
		e := t.locate(p, i)
		if e.slot == 0 {
			t.keys = append(t.keys, p.packed[p.starts[i]:p.at[i]]...)
			t.starts = append(t.starts, uint32(len(t.keys)))
			*e = entry{p.wanted[i].head, p.wanted[i].tail, uint32(t.Len())}
		}
		p.slots[i] = int32(e.slot) - 1
	}
	return p.slots
}

// Find returns the slot of each of n rows, or -1. Several goroutines may call it at once.
func (t *Table) Find(p *Probe, keys []*vector.Vector, n int) []int32 {
	t.prepare(p, keys, n)
	for _, i := range p.rest {
		p.slots[i] = int32(t.locate(p, i).slot) - 1
	}
	return p.slots
}

// Expect makes room for n more keys.
func (t *Table) Expect(n int) {
	old := t.entries
	if 2*(t.Len()+n) <= len(old) {
		return
	}
	t.entries = mem.MakeScattered[entry](1 << bits.Len(uint(2*(t.Len()+n)-1)))
	mask := uint32(len(t.entries) - 1)
	for _, e := range old {
		if e.slot != 0 {
			at := t.hash(e)
			for t.entries[at&mask].slot != 0 {
				at++
			}
			t.entries[at&mask] = e
		}
	}
}

// Keys makes out the keys of the slots from from to to. Their strings point into the table.
func (t *Table) Keys(p *Probe, from, to int, out []*vector.Vector) {
	padded := vector.Resized(t.keys, len(t.keys)+sortkey.Slack)
	t.keys, p.at = padded[:len(t.keys)], append(p.at[:0], t.starts[from:to]...)
	for i, field := range t.fields {
		field.Read(padded, p.at, out[i])
	}
}
