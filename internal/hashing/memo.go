package hashing

import (
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Memo remembers a table's slot for each combination of dictionary codes, so that coded keys are
// hashed and compared only once for each dictionary.
type Memo struct {
	dictionaries []*tuple.Dictionary
	known        []int32 // slots plus one, by combination

	codings               []tuple.Coding
	places, slots, missed []int32
	missedKeys            tuple.Batch
}

// mostCombinations keeps a memo in the cache.
const mostCombinations = 1 << 16

// Reset must follow that of the table.
func (m *Memo) Reset() { m.dictionaries = m.dictionaries[:0] }

// Add is [Table.Add] for a batch whose first columns are the keys.
func (m *Memo) Add(t *Table, p *Probe, batch *tuple.Batch) []int32 {
	return m.number(batch.Columns[:t.Width()], batch, func(keys []*vector.Vector, n int) []int32 { return t.Add(p, keys, n) })
}

// Find is [Table.Find] for such a batch.
func (m *Memo) Find(t *Table, p *Probe, batch *tuple.Batch) []int32 {
	return m.number(batch.Columns[:t.Width()], batch, func(keys []*vector.Vector, n int) []int32 { return t.Find(p, keys, n) })
}

func (m *Memo) number(keys []*vector.Vector, batch *tuple.Batch, look func(keys []*vector.Vector, n int) []int32) []int32 {
	n := batch.Len
	if len(keys) == 0 && n > 0 {
		m.slots = vector.Resized(m.slots, n)
		if clear(m.slots); look(nil, 1)[0] == 0 {
			return m.slots
		}
	}
	if len(keys) == 0 || !m.Suits(keys, batch) {
		return look(keys, n)
	}
	m.places, m.slots, m.missed = append(m.places[:0], m.codings[0].Codes...), vector.Resized(m.slots, n), m.missed[:0]
	places, slots, known := m.places[:n], m.slots[:n], m.known
	for _, coding := range m.codings[1:] {
		size := int32(coding.Dictionary.Size)
		for i, code := range coding.Codes[:n] {
			places[i] = places[i]*size + code
		}
	}
	for i, place := range places {
		if slots[i] = known[place] - 1; slots[i] < 0 {
			m.missed = append(m.missed, int32(i))
		}
	}
	if len(m.missed) > 0 {
		m.missedKeys.Take(&tuple.Batch{Columns: keys}, m.missed)
		for i, slot := range look(m.missedKeys.Columns, len(m.missed)) {
			slots[m.missed[i]], known[places[m.missed[i]]] = slot, slot+1
		}
	}
	return slots
}

// Suits reports whether all of a batch's keys have a coding, and their combinations are few. If so, m is made ready for them.
func (m *Memo) Suits(keys []*vector.Vector, batch *tuple.Batch) bool {
	combinations := 1
	m.codings = m.codings[:0]
	for _, key := range keys {
		coding := batch.CodingOf(key)
		if coding == nil || coding.Dictionary.Size*combinations > mostCombinations {
			return false
		}
		m.codings, combinations = append(m.codings, *coding), combinations*coding.Dictionary.Size
	}
	if !hashCodesOnce.On() {
		return false
	}
	if !slices.EqualFunc(m.codings, m.dictionaries, func(c tuple.Coding, d *tuple.Dictionary) bool { return c.Dictionary == d }) {
		m.Reset()
		for _, coding := range m.codings {
			m.dictionaries = append(m.dictionaries, coding.Dictionary)
		}
		m.known = append(m.known[:0], make([]int32, combinations)...)
	}
	return true
}

var hashCodesOnce = fastpath.New("hash each dictionary code once")
