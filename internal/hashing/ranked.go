package hashing

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Set is the values of one key. Several goroutines may read it at once.
type Set interface {
	// Mark sets the bit of each row whose key is in the set, and clears the others.
	Mark(p *Probe, bitmap []byte, key *vector.Vector)
	// Extent returns the least and the greatest key, if keys are whole numbers and any is not NULL.
	Extent() (least, most int64, ok bool)
	// Cost is about that of marking a row, in comparisons of whole numbers.
	Cost() float64
}

// Mark is that of a [Set], for a table of one key.
func (t *Table) Mark(p *Probe, bitmap []byte, key *vector.Vector) {
	simd.Below(bitmap, t.Find(p, []*vector.Vector{key}, key.Len()), math.MaxInt32)
}

// Cost is that of a [Set].
func (*Table) Cost() float64 { return 8 }

// Ranked is a set of whole numbers as a bitmap, which is also a perfect hash: a key's slot is its rank. With keys
// 10, 12 and 15, the bits from 10 on are 101001, and 15 has slot 2 because two bits are set before its own.
// NULL has the last slot. At a bit and a half for each number in its range, it stays in cache where a table would not.
type Ranked struct {
	extent
	words   []uint64
	before  []int32 // by word: the bits that are set in earlier ones
	count   int32   // of keys but NULL
	hasNull bool
}

// NewRanked returns the set of the one key of so many rows. It returns nil if they lie too far apart.
func NewRanked(rows int, scan Scan) (*Ranked, error) {
	const mostBitsEach, fewBits = 256, 1 << 23
	r := &Ranked{extent: noKeys}
	var mu sync.Mutex
	err := scan(func(_ *Probe, keys []*vector.Vector, _ int) {
		own := noKeys
		own.add(keys[0], keys[0].Len())
		mu.Lock()
		defer mu.Unlock()
		r.extent = extent{min(r.least, own.least), max(r.most, own.most)}
		r.hasNull = r.hasNull || keys[0].NullCount() > 0
	})
	if err != nil {
		return nil, err
	}
	span := uint64(r.most - r.least)
	if r.extent == noKeys || span > uint64(max(mostBitsEach*rows, min(fewBits, rows<<14))) || !rankKeys.On() {
		return nil, nil
	}
	r.words, r.before = make([]uint64, span/64+2), make([]int32, span/64+2) // the last word stays empty, for keys out of range
	err = scan(func(_ *Probe, keys []*vector.Vector, _ int) { r.include(keys[0]) })
	for i, word := range r.words {
		r.before[i] = r.count
		r.count += int32(bits.OnesCount64(word))
	}
	return r, err
}

// include sets the bits of some keys. Those that follow each other in one word are set at once, since an atomic store is slow.
func (r *Ranked) include(key *vector.Vector) {
	var word, marks uint64
	set := func() {
		if atomic.LoadUint64(&r.words[word])&marks != marks {
			atomic.OrUint64(&r.words[word], marks)
		}
	}
	for i, value := range key.Ints {
		if key.IsNull(i) {
			continue
		}
		at := uint64(value - r.least)
		if at/64 != word {
			set()
			word, marks = at/64, 0
		}
		marks |= 1 << (at % 64)
	}
	set()
}

// Len returns the number of slots.
func (r *Ranked) Len() int { return int(r.count) + int(simd.Bit(r.hasNull)) }

// Extent is that of a [Set].
func (r *Ranked) Extent() (least, most int64, ok bool) { return r.least, r.most, true }

// Cost is that of a [Set].
func (*Ranked) Cost() float64 { return 1.5 }

// Mark is that of a [Set].
func (r *Ranked) Mark(_ *Probe, bitmap []byte, key *vector.Vector) {
	simd.Members(bitmap, key.Ints, r.words, r.least)
	if !r.hasNull {
		key.UnmarkNulls(bitmap)
		return
	}
	for i, valid := range key.Validity() {
		bitmap[i] |= ^valid
	}
}

// Find is [Table.Find].
func (r *Ranked) Find(p *Probe, keys []*vector.Vector, n int) []int32 {
	p.slots = vector.Resized(p.slots, n)
	key, slots := keys[0], p.slots[:n]
	simd.Ranks(slots, key.Ints[:n], r.words, r.before, r.least)
	null := r.count | (int32(simd.Bit(r.hasNull)) - 1)
	key.EachNull(func(row int) { slots[row] = null })
	return slots
}

var rankKeys = fastpath.New("index a join's keys by their rank")
