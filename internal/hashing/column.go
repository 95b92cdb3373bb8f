package hashing

import (
	"slices"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// column is one key of every slot.
type column interface {
	// grow makes room for so many slots in all.
	grow(room int)
	reset()
	bytes() int
	// add sets the next slot to a row's key.
	add(slot int, key *vector.Vector, row int)
	// put and setNull set keys in place of add. Several goroutines may call put at once.
	put(first int, key *vector.Vector)
	setNull(slot int)
	equals(slot int, key *vector.Vector, row int) bool
	// take makes out the keys of some slots. Its strings point into the column.
	take(p *Probe, out *vector.Vector, slots []int32)
}

func newColumn(class vector.Class) column {
	if class == vector.String {
		return new(texts)
	}
	return numbers{vector.New(class, 0)}
}

type numbers struct{ values *vector.Vector }

func (c numbers) grow(room int) {
	if old := c.values.Ints; c.values.Class() == vector.Int { // growing in place would touch all the room
		c.values.Ints = mem.MakeScattered[int64](room)
		copy(c.values.Ints, old)
	}
	c.values.Resize(room)
}

func (c numbers) reset()                                    { c.values.DropNulls() }
func (c numbers) bytes() int                                { return c.values.Len() * c.values.Class().Bytes() }
func (c numbers) add(slot int, key *vector.Vector, row int) { c.values.Set(slot, key, row) }

func (c numbers) equals(slot int, key *vector.Vector, row int) bool {
	return key.Compare(row, c.values, slot) == 0
}

func (c numbers) take(_ *Probe, out *vector.Vector, slots []int32) { out.Take(c.values, slots) }

// texts lays strings end to end. That takes less than half of the memory that a vector of short ones
// does, so more of them stay in cache.
type texts struct {
	text   []byte
	starts []uint32 // by slot, and one more
	nulls  []bool   // by slot, up to the last NULL
}

func (c *texts) grow(room int) { c.starts = vector.Resized(c.starts, room+1) }

// reset leaves slot 0 empty, since a guess reads it even then.
func (c *texts) reset() {
	c.text = c.text[:0]
	c.nulls = c.nulls[:0]
	c.starts[1] = 0
}

func (c *texts) bytes() int           { return cap(c.text) + 4*len(c.starts) + len(c.nulls) }
func (c *texts) isNull(slot int) bool { return slot < len(c.nulls) && c.nulls[slot] }

func (c *texts) add(slot int, key *vector.Vector, row int) {
	switch text := key.Strings[row]; {
	case key.IsNull(row):
		c.nulls = append(append(c.nulls, make([]bool, slot-len(c.nulls))...), true)
	case len(c.text)+len(text) > cap(c.text):
		c.text = append(slices.Grow(c.text, len(c.text)+len(text)), text...)
	default:
		c.text = append(c.text, text...)
	}
	c.starts[slot+1] = uint32(len(c.text))
}

func (c *texts) equals(slot int, key *vector.Vector, row int) bool {
	return key.IsNull(row) == c.isNull(slot) && (key.IsNull(row) || key.Strings[row] == string(c.text[c.starts[slot]:c.starts[slot+1]]))
}

func (c *texts) take(p *Probe, out *vector.Vector, slots []int32) {
	out.Reset(vector.String, len(slots))
	if len(c.text) > vector.CacheBytes {
		c.touch(p, slots)
	}
	text := vector.Borrow(c.text)
	starts := c.starts
	values := out.Strings[:len(slots)]
	for i, slot := range slots {
		values[i] = text[starts[slot]:starts[slot+1]]
	}
	for i := 0; i < len(slots) && len(c.nulls) > 0; i++ {
		out.SetNullIf(i, c.isNull(int(slots[i])))
	}
}

// touch loads the strings of some slots into the cache.
func (c *texts) touch(p *Probe, slots []int32) {
	p.starts = vector.Resized(p.starts, len(slots))
	starts, selected := c.starts, p.starts[:len(slots)]
	for i, slot := range slots {
		selected[i] = starts[slot]
	}
	vector.Touch(c.text, selected)
	if len(c.text) > 12*len(starts) { // then many end in the next cache line
		vector.Touch(c.text[24:], selected)
	}
}
