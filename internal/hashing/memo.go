package hashing

import (
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Memo remembers a table's slot for each combination of dictionary codes, so that coded keys are
// hashed and compared only once for each dictionary.
type Memo struct {
	dictionaries []*vector.Dictionary
	known        []int32 // slots, by combination
	marks        []byte

	places, slots, missed, firstCodes, codes []int32
	scratch                                  []vector.Vector
	selected                                 []*vector.Vector
}

const unknown = -1

// mostCombinations keeps a memo in the cache.
const mostCombinations = 1 << 16

// Reset must follow that of the table.
func (m *Memo) Reset() { m.dictionaries = m.dictionaries[:0] }

// values returns the selected rows of keys, or all if selection is nil.
func (m *Memo) values(keys []*vector.Vector, selection []int32) []*vector.Vector {
	m.scratch = vector.Resized(m.scratch, len(keys))
	m.selected = vector.Resized(m.selected, len(keys))
	for i, key := range keys {
		m.selected[i], _ = key.Select(selection, &m.scratch[i]) // it is at hand, or has a dictionary
	}
	return m.selected
}

// Add is [Table.Add] for a batch whose first columns are the keys. Those that have a dictionary may be deferred.
func (m *Memo) Add(t *Table, p *Probe, batch *vector.Batch) []int32 {
	keys, n := batch.Columns[:t.Width()], batch.Len
	if len(keys) == 0 && n > 0 {
		m.slots = vector.Resized(m.slots, n)
		clear(m.slots)
		t.Add(p, nil, 1)
		return m.slots
	}
	if len(keys) == 0 || !m.Suits(keys) {
		return t.Add(p, m.values(keys, nil), n)
	}
	_, places := keys[0].Codes(nil, &m.firstCodes)
	m.places = vector.Resized(m.places, n)
	m.slots = vector.Resized(m.slots, n)
	slots, known := m.slots[:len(places)], m.known
	for _, key := range keys[1:] {
		dictionary, codes := key.Codes(nil, &m.codes)
		size := int32(dictionary.Len())
		combined := m.places[:len(places)]
		for i, code := range codes[:len(places)] {
			combined[i] = places[i]*size + code
		}
		places = combined
	}
	vector.Gather(slots, known, places)
	m.marks = vector.Resized(m.marks, (n+7)/8)
	simd.WithinShorts(m.marks, slots, unknown, unknown)
	m.missed = vector.Resized(m.missed, n)
	if missed := m.missed[:simd.Compress(m.missed, vector.Ascending(n), m.marks)]; len(missed) > 0 {
		for i, slot := range t.Add(p, m.values(keys, missed), len(missed)) {
			slots[missed[i]], known[places[missed[i]]] = slot, slot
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
		m.known = vector.Resized(m.known, combinations)
		vector.Fill(m.known, unknown)
	}
	return true
}

var hashCodesOnce = fastpath.New("hash each dictionary code once")
