package hashagg

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/vector"
)

// mostDictionaryBytes keeps the dictionaries in cache.
const mostDictionaryBytes = vector.CacheBytes

// packer makes one mixed-radix number of several keys, each of which is a digit of it. A table then hashes and
// compares one column, or if the numbers lie close together, none.
//
// With years from 2020 and months from 1 to 12, a month is a digit of radix 13, and (2024, 3) is 5·13 + 3.
type packer struct {
	digits []digit
	probe  hashing.Probe
	packed vector.Vector
	slots  []int32
}

// digit is 0 for NULL, and else 1 more than how far a key's number is above the least.
type digit struct {
	span
	// dictionary, if the key is no whole number, gives it one.
	dictionary *hashing.Table
	memo       hashing.Memo
	numbers    *vector.Vector // of the latest rows
}

type span struct {
	least int64
	size  uint64
}

// newPacker returns a packer for the first columns of batches such as this one, or nil if it would not pay.
func newPacker(rows *vector.Batch, width int) *packer {
	keys := rows.Columns[:width]
	p := &packer{digits: make([]digit, width)}
	if width < 2 || new(hashing.Memo).Suits(keys) {
		return nil
	}
	for i, key := range keys {
		if key.Class() == vector.Int {
			continue
		}
		if key.Dictionary() == nil || key.Class() == vector.Float { // equal doubles may differ, and a group keeps its first
			return nil
		}
		p.digits[i].dictionary = hashing.New([]vector.Class{key.Class()})
		p.digits[i].numbers = vector.New(vector.Int, 0)
	}
	if !packKeys.On() {
		return nil
	}
	return p
}

// spans returns how keys are packed now.
func (p *packer) spans() (spans []span) {
	for i := range p.digits {
		spans = append(spans, p.digits[i].span)
	}
	return spans
}

// number finds the number of each key of some rows, and reports whether the dictionaries are still small.
func (p *packer) number(rows *vector.Batch) (few bool) {
	for i := range p.digits {
		d := &p.digits[i]
		if d.dictionary == nil {
			d.numbers = rows.Columns[i]
			continue
		}
		d.numbers.Resize(rows.Len)
		for row, slot := range d.memo.Add(d.dictionary, &p.probe, &vector.Batch{Len: rows.Len, Columns: rows.Columns[i : i+1]}) {
			d.numbers.Ints[row] = int64(slot)
		}
	}
	return p.bytes() <= mostDictionaryBytes
}

func (p *packer) bytes() (total int) {
	for i := range p.digits {
		if dictionary := p.digits[i].dictionary; dictionary != nil {
			total += dictionary.Bytes()
		}
	}
	return total
}

// reset forgets the dictionaries, whose entries no packed number may still stand for.
func (p *packer) reset() {
	for i := range p.digits {
		if d := &p.digits[i]; d.dictionary != nil {
			d.dictionary.Reset()
			d.memo.Reset()
		}
	}
}

// pack returns the keys that were numbered last as one column, or nil if a digit is too small for them.
func (p *packer) pack(n int) *vector.Vector {
	p.packed.Reset(vector.Int, n)
	clear(p.packed.Ints)
	for i := range p.digits {
		if d := &p.digits[i]; d.appendTo(p.packed.Ints) > d.size {
			return nil
		}
	}
	return &p.packed
}

// appendTo gives each packed number one more digit, and returns the greatest.
func (d *digit) appendTo(packed []int64) (greatest uint64) {
	numbers := d.numbers
	least := d.least
	radix := int64(d.size + 1)
	for i, number := range numbers.Ints[:len(packed)] {
		value := min(uint64(number-least), math.MaxInt64) + 1
		if numbers.HasNulls() {
			value &= -uint64(numbers.Presence(i))
		}
		packed[i], greatest = packed[i]*radix+int64(value), max(greatest, value)
	}
	return greatest
}

// widen makes the digits large enough for the n keys that were numbered last, and reports whether they fit one number.
func (p *packer) widen(n int) bool {
	product := uint64(1)
	for i := range p.digits {
		d := &p.digits[i]
		for row, number := range d.numbers.Ints[:n] {
			if !d.numbers.IsNull(row) && !d.include(number) {
				return false
			}
		}
		var overflow uint64
		if overflow, product = bits.Mul64(product, d.size+1); overflow > 0 || product > 1<<62 {
			return false
		}
	}
	return true
}

// include widens s to a number, if that leaves it narrow enough. It grows by half at least, so that it seldom does.
// Spans wrap around, as the arithmetic on them does.
func (s *span) include(number int64) bool {
	above, below := uint64(number-s.least), uint64(s.least-number)
	switch {
	case s.size == 0:
		*s = span{number, 1}
	case above < s.size:
	case min(above, below) > 1<<61:
		return false
	case above < below:
		s.size = max(above+1, s.size+s.size/2)
	default:
		more := max(below, s.size/2)
		s.least, s.size = s.least-int64(more), s.size+more
	}
	return s.size < 1<<62
}

// unpack makes out the keys of numbers that were packed with the given spans, and uses those numbers up.
func (p *packer) unpack(packed []int64, spans []span, out []*vector.Vector) {
	for i, s := range slices.Backward(spans) {
		key, radix := out[i], int64(s.size+1)
		key.Reset(vector.Int, len(packed))
		for row, number := range packed {
			packed[row], key.Ints[row] = number/radix, s.least+number%radix-1
			key.SetNullIf(row, number%radix == 0)
		}
		if dictionary := p.digits[i].dictionary; dictionary != nil {
			p.slots = p.slots[:0]
			for _, slot := range key.Ints {
				p.slots = append(p.slots, int32(slot))
			}
			dictionary.KeysOf(&p.probe, p.slots, out[i:i+1])
		}
	}
}

var packKeys = fastpath.New("pack group keys")
