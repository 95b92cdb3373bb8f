package hashing

import (
	"math"
	"math/rand/v2"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Probe is the working memory with which one goroutine probes a table.
type Probe struct {
	hashes, before   []uint64
	places, starts   []uint32
	slots, rest      []int32
	differs, unequal []byte
	guessed          vector.Vector
}

// goldenRatio is 2^64 over the golden ratio, whose multiples lie far apart.
const goldenRatio = 0x9E3779B97F4A7C15

// hasher is one hash function of many, so that no input is bad for it but by chance.
type hasher struct{ seed, secret uint64 }

func newHasher() hasher { return hasher{rand.Uint64(), rand.Uint64()} }

// place sets the hash and the first entry of each row, and loads those entries into the cache.
func (t *Table) place(p *Probe, keys []*vector.Vector, n int) {
	p.places = vector.Resized(p.places, n)
	places, mask := p.places, t.mask()&^(bucket-1)
	for i, hash := range t.hash(p, keys, n)[:len(places)] {
		places[i] = uint32(hash*goldenRatio>>32) & mask
	}
	vector.Touch(t.entries, places)
}

// hash sets and returns that of each row.
func (t hasher) hash(p *Probe, keys []*vector.Vector, n int) []uint64 {
	p.hashes = vector.Resized(p.hashes, n)
	hashes := p.hashes
	for i := range hashes {
		hashes[i] = t.seed
	}
	for _, key := range keys {
		if key.HasNulls() {
			p.before = append(p.before[:0], hashes...)
		}
		t.mixIn(hashes, key)
		for i := 0; i < n && key.HasNulls(); i++ {
			if key.IsNull(i) {
				hashes[i] = simd.Mix(p.before[i]^t.secret, goldenRatio)
			}
		}
	}
	return hashes
}

func (t hasher) mixIn(hashes []uint64, key *vector.Vector) {
	switch key.Class() {
	case vector.Int:
		for i, value := range key.Ints[:len(hashes)] {
			hashes[i] = simd.Mix(hashes[i]^uint64(value), goldenRatio)
		}
	case vector.Float:
		for i, value := range key.Floats[:len(hashes)] {
			if value != value {
				value = math.NaN()
			}
			hashes[i] = simd.Mix(hashes[i]^math.Float64bits(value+0), goldenRatio) // adding zero turns -0 into 0
		}
	case vector.Wide:
		for i, value := range key.Wides[:len(hashes)] {
			hashes[i] = simd.Mix(hashes[i]^value.LowBits(), t.secret^uint64(value.HighBits()))
		}
	case vector.String:
		simd.MixStrings(hashes, key.Strings, t.secret)
	}
}

// compare returns 1 for each row whose keys are not those of the slot that was guessed, and else 0.
func (t *Table) compare(p *Probe, keys []*vector.Vector, n int) []byte {
	p.differs, p.unequal = vector.Resized(p.differs, n), vector.Resized(p.unequal, n)
	differs, guessed := p.differs[:n], &p.guessed
	clear(differs)
	for k, key := range keys {
		unequal := p.unequal[:n]
		if k == 0 {
			unequal = differs
		}
		t.keys[k].take(p, guessed, p.slots)
		switch key.Class() {
		case vector.Int:
			markUnequal(unequal, key.Ints, guessed.Ints)
		case vector.Float: // a NaN is left to the search
			markUnequal(unequal, key.Floats, guessed.Floats)
		case vector.Wide:
			markUnequal(unequal, key.Wides, guessed.Wides)
		case vector.String:
			simd.MarkUnequal(unequal, key.Strings, guessed.Strings)
		}
		for i := 0; i < n && (key.HasNulls() || guessed.HasNulls()); i++ {
			null, other := byte(simd.Bit(key.IsNull(i))), byte(simd.Bit(guessed.IsNull(i)))
			unequal[i] = unequal[i]&^null | (null ^ other)
		}
		for i := 0; i < n && k > 0; i++ {
			differs[i] |= unequal[i]
		}
	}
	return differs
}

func markUnequal[T int64 | float64 | vector.Int128](unequal []byte, a, b []T) {
	a, b = a[:len(unequal)], b[:len(unequal)]
	for i := range unequal {
		unequal[i] = byte(simd.Bit(a[i] != b[i]))
	}
}
