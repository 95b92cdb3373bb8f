package aggregate

import (
	"encoding/binary"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// frequencies is a sketch for the commonest value. It counts each value while they are few. Then it hashes each to one
// cell in each of two tables, as a count-min sketch does, and every cell holds a Boyer–Moore vote among its values:
// a row adds a vote if it has the candidate and else takes one, and at no votes it becomes the candidate. So after
// a, b, c, c the candidate is c, with two votes of a count of four.
//
// A cell's count is an upper bound for its values, and its votes are a lower bound for its candidate, which can prove
// that to be the commonest. Votes depend on the order of the rows, and counts do not. So a proof is sought only
// where the counts show such a lead that any order is all but sure to give one.
type frequencies struct {
	few    keySet
	counts []int64
	values []byte // packed, one after another

	tables *[2]cellTable // or nil
	texts  int           // bytes, in the tables
}

type cellTable [256]cell

type cell struct {
	count, votes int64
	candidate    int64
	// value is packed, and has the hash named. It is copied only for a second vote, which most candidates never get.
	named int64
	value []byte
}

// longestValue bounds the memory. Longer values are counted, but kept as NULL.
const longestValue = 256

func frequenciesOf(t types.Type) sketchKind[*frequencies] {
	kind := sketchKind[*frequencies]{name: "frequency sketch", make: func() *frequencies { return new(frequencies) }, keys: hashes, needsValues: true, mostBytes: 40 * mem.KiB}
	if t.Class() == vector.String {
		kind.mostBytes *= 2
	}
	return kind
}

var commonestFunc = &expr.Function{Name: "commonest"}

// Commonest returns the value that occurs more often than any other, from a sketch in the column that read gives it.
// It is NULL if there is none, or the sketch cannot prove which it is.
func Commonest(value *expr.Expr, read func(*Aggregate) *expr.Expr) *expr.Expr {
	kind := frequenciesOf(value.Type)
	return expr.Canonical(commonestFunc.Apply(value.Type, kind.reading(func(f *frequencies, out *vector.Vector, row int) {
		vector.Unpack(out, row, f.commonest())
		if value.Type.IsFloating() {
			out.Floats[row] += 0 // either zero may have come first
		}
	}), kind.use(&binder{read: read}, expr.Canonical(value))))
}

func packShort(dst []byte, values *vector.Vector, row int) []byte {
	if values.Class() == vector.String && len(values.Strings[row]) > longestValue {
		return vector.PackNull(dst)
	}
	return vector.Pack(dst, values, row)
}

func (f *frequencies) add(hashes []int64, values *vector.Vector, row int) {
	for ; f.tables == nil && len(hashes) > 0; hashes, row = hashes[1:], row+1 {
		if f.count(hashes[0], 1) {
			f.values = packShort(f.values, values, row)
			f.checkFew()
		}
	}
	for t := 0; t < 2 && len(hashes) > 0; t++ {
		table := &f.tables[t]
		for i, hash := range hashes {
			c := table.cellOf(t, hash)
			candidate := c.candidate
			if candidate == hash && (c.named != hash || c.value == nil) {
				f.name(c, hash, packShort(c.value[:0], values, row+i))
			}
			if c.votes == 0 {
				candidate = hash
			}
			c.candidate = candidate
			c.votes += 2*simd.Bit(candidate == hash) - 1
			c.count++
		}
	}
}

func (t *cellTable) cellOf(table int, hash int64) *cell { return &t[uint8(hash>>(8*table))] }

func (f *frequencies) name(c *cell, hash int64, value []byte) {
	f.texts += cap(value) - cap(c.value)
	c.named, c.value = hash, value
}

// count reports whether a hash is new, so that its value must be appended.
func (f *frequencies) count(hash, times int64) bool {
	number, isNew := f.few.number(hash)
	if isNew {
		f.counts = append(f.counts, 0)
	}
	f.counts[number] += times
	return isNew
}

func (f *frequencies) checkFew() {
	if len(f.counts) > exactValues {
		f.useTables()
	}
}

func (f *frequencies) useTables() {
	old := *f
	*f = frequencies{tables: new([2]cellTable)}
	values := unpacker(old.values)
	for i, hash := range old.few.keys {
		f.addCounted(hash, old.counts[i], values.item())
	}
}

func (f *frequencies) addCounted(hash, times int64, value []byte) {
	if f.tables != nil {
		for t := range f.tables {
			f.mergeCell(f.tables[t].cellOf(t, hash), cell{count: times, votes: times, candidate: hash, named: hash, value: value})
		}
	} else if f.count(hash, times) {
		f.values = append(f.values, value...)
		f.checkFew()
	}
}

func (f *frequencies) mergeCell(c *cell, other cell) {
	c.count += other.count
	switch {
	case other.candidate == c.candidate:
		c.votes += other.votes
	case other.votes > c.votes:
		c.candidate = other.candidate
		c.votes = other.votes - c.votes
	default:
		c.votes -= other.votes
	}
	if other.named == c.candidate && string(other.value) != packedNull {
		f.name(c, other.named, append(c.value[:0], other.value...))
	}
}

// candidateValue returns it packed, or else NULL.
func (c *cell) candidateValue() []byte {
	if c.named != c.candidate || c.value == nil {
		return vector.BorrowBytes(packedNull)
	}
	return c.value
}

func (f *frequencies) pack(dst []byte) []byte {
	dst = append(dst, byte(simd.Bit(f.tables != nil)))
	entry := func(hash, count int64, value []byte) {
		dst = append(binary.AppendUvarint(binary.LittleEndian.AppendUint64(dst, uint64(hash)), uint64(count)), value...)
	}
	values := unpacker(f.values)
	for i, hash := range f.few.keys {
		entry(hash, f.counts[i], values.item())
	}
	for t := 0; t < 2 && f.tables != nil; t++ {
		for i := range f.tables[t] {
			c := &f.tables[t][i]
			entry(c.candidate, c.count, c.candidateValue())
			dst = binary.AppendUvarint(dst, uint64(c.votes))
		}
	}
	return dst
}

func (f *frequencies) merge(packed []byte) {
	r := unpacker(packed)
	hasTables := r.byte() == 1
	if hasTables && f.tables == nil {
		f.useTables()
	}
	for i := 0; len(r) > 0; i++ {
		hash := r.word()
		count := r.number()
		value := r.item()
		if hasTables {
			f.mergeCell(&f.tables[i/len(cellTable{})][i%len(cellTable{})], cell{count: count, votes: r.number(), candidate: hash, named: hash, value: value})
		} else {
			f.addCounted(hash, count, value)
		}
	}
}

func (f *frequencies) bytes() int {
	if f.tables != nil {
		return 2*56*len(cellTable{}) + f.texts
	}
	return f.few.bytes() + 8*cap(f.counts) + cap(f.values)
}

// commonest returns it packed, or else NULL.
func (f *frequencies) commonest() string {
	if f.tables == nil {
		first, second := topTwo(f.counts)
		if f.counts[first] == second {
			return packedNull
		}
		values := unpacker(f.values)
		for range first {
			values.item()
		}
		return string(values.item())
	}
	value := packedNull
	for t := range f.tables {
		counts, total := f.tables[t].counts()
		first, second := topTwo(counts)
		top := &f.tables[t][first]
		if top.count <= second+second/4+4*total/int64(len(counts)) {
			return packedNull
		}
		if top.votes > max(second, top.count-top.votes) && value == packedNull {
			value = string(top.candidateValue())
		}
	}
	return value
}

func (t *cellTable) counts() (counts []int64, total int64) {
	for i := range t {
		counts = append(counts, t[i].count)
		total += t[i].count
	}
	return counts, total
}

// topTwo returns the place of the greatest count, and the greatest of the others.
func topTwo(counts []int64) (first int, second int64) {
	for i, count := range counts {
		if count > counts[first] {
			first = i
		}
	}
	for i, count := range counts {
		if i != first {
			second = max(second, count)
		}
	}
	return first, second
}
