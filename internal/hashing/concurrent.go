package hashing

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Scan shows all of some rows' keys, a part at a time, with the number of each part's first row. Several goroutines may call
// visit at once, each with a probe of its own.
type Scan func(visit func(p *Probe, keys []*vector.Vector, first int)) error

// Build returns a table of the keys of so many rows, made by all of a scan's goroutines at once. Each row has the slot of its own
// number, and a key is found at that of its first row. It also returns how many keys are distinct.
func Build(classes []vector.Class, rows int, scan Scan) (t *Table, distinct int, err error) {
	t = &Table{hasher: newHasher(), extent: noKeys, count: rows, room: rows, indexed: rows}
	for _, class := range classes {
		t.keys = append(t.keys, newColumn(class))
		t.keys[len(t.keys)-1].grow(rows)
	}
	if err := t.fill(scan); err != nil {
		return nil, 0, err
	}
	t.entries = mem.MakeScattered[uint32](max(bucket, 2<<bits.Len(uint(rows))))
	var count atomic.Int64
	err = scan(func(p *Probe, keys []*vector.Vector, first int) { count.Add(int64(t.enter(p, keys, first))) })
	return t, int(count.Load()), err
}

// fill copies every row's key. The sizes of texts come first, since they tell where each goes.
func (t *Table) fill(scan Scan) error {
	var mu sync.Mutex
	err := scan(func(_ *Probe, keys []*vector.Vector, first int) {
		for i, key := range keys {
			t.keys[i].put(first, key)
		}
		mu.Lock()
		defer mu.Unlock()
		for i, key := range keys {
			key.EachNull(func(row int) { t.keys[i].setNull(first + row) })
		}
		if len(keys) == 1 && keys[0].Class() == vector.Int {
			t.extent.add(keys[0], keys[0].Len())
		}
	})
	hasText := false
	for _, key := range t.keys {
		if c, ok := key.(*texts); ok && err == nil {
			hasText = true
			err = c.placeTexts()
		}
	}
	if err != nil || !hasText {
		return err
	}
	return scan(func(_ *Probe, keys []*vector.Vector, first int) {
		for i, key := range keys {
			if c, ok := t.keys[i].(*texts); ok {
				c.copyTexts(first, key)
			}
		}
	})
}

// enter gives some rows their entries, and returns how many had a new key. An entry only ever changes to an earlier row of the same key.
func (t *Table) enter(p *Probe, keys []*vector.Vector, first int) (added int) {
	t.place(p, keys, keys[0].Len())
	mask := t.mask()
	for row, at := range p.places {
		own := t.tag(p.hashes[row]) | uint32(first+row+1)
		for done := false; !done; {
			entry := &t.entries[at&mask]
			switch held := atomic.LoadUint32(entry); {
			case held == 0:
				done = atomic.CompareAndSwapUint32(entry, 0, own)
				added += int(simd.Bit(done))
			case held^own > mask || !t.equals(int(held&mask)-1, keys, row):
				at++
			default:
				done = held < own || atomic.CompareAndSwapUint32(entry, held, own)
			}
		}
	}
	return added
}

func (c numbers) put(first int, key *vector.Vector) {
	switch key.Class() {
	case vector.Int:
		copy(c.values.Ints[first:], key.Ints)
	case vector.Float:
		copy(c.values.Floats[first:], key.Floats)
	default:
		copy(c.values.Wides[first:], key.Wides)
	}
}

func (c numbers) setNull(slot int) { c.values.SetNull(slot) }

// put notes the sizes.
func (c *texts) put(first int, key *vector.Vector) {
	sizes := c.starts[first+1:]
	for i, text := range key.Strings {
		sizes[i] = uint32(len(text))
	}
	key.EachNull(func(row int) { sizes[row] = 0 })
}

func (c *texts) setNull(slot int) {
	c.nulls = append(c.nulls, make([]bool, max(0, slot+1-len(c.nulls)))...)
	c.nulls[slot] = true
}

// placeTexts turns the sizes into places.
func (c *texts) placeTexts() error {
	var total uint64
	for i, size := range c.starts {
		total += uint64(size)
		c.starts[i] = uint32(total)
	}
	if total > math.MaxUint32 {
		return diag.New(diag.ErrBudget, "the keys of a join have over 4 GiB of text")
	}
	c.text = mem.MakeScattered[byte](int(total))
	return nil
}

func (c *texts) copyTexts(first int, key *vector.Vector) {
	for i, text := range key.Strings {
		copy(c.text[c.starts[first+i]:c.starts[first+i+1]], text)
	}
}
