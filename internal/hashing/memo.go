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
	dictionaries []*vector.Dictionary
	known        []int32 // slots plus one, by combination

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
	if len(keys) == 0 || !m.Suits(keys) {
		return look(keys, n)
	}
	_, places := keys[0].Codes(nil, nil)
	m.places, m.slots, m.missed = vector.Resized(m.places, n), vector.Resized(m.slots, n), m.missed[:0]
	slots, known := m.slots[:len(places)], m.known
	for _, key := range keys[1:] {
		dictionary, codes := key.Codes(nil, nil)
		size, combined := int32(dictionary.Len()), m.places[:len(places)]
		for i, code := range codes[:len(places)] {
			combined[i] = places[i]*size + code
		}
		places = combined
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

// Suits reports whether all keys are dictionary vectors, and their combinations are few. If so, m is made ready for them.
func (m *Memo) Suits(keys []*vector.Vector) bool {
	combinations := 1
	for _, key := range keys {
		if key.Dictionary() == nil || key.Dictionary().Len()*combinations > mostCombinations {
			return false
		}
		combinations *= key.Dictionary().Len()
	}
	if !hashCodesOnce.On() {
		return false
	}
	if !slices.EqualFunc(keys, m.dictionaries, func(key *vector.Vector, d *vector.Dictionary) bool { return key.Dictionary() == d }) {
		m.Reset()
		for _, key := range keys {
			m.dictionaries = append(m.dictionaries, key.Dictionary())
		}
		m.known = append(m.known[:0], make([]int32, combinations)...)
	}
	return true
}

var hashCodesOnce = fastpath.New("hash each dictionary code once")
