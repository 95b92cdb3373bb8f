package hashagg

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// block has room for some rows of each partition. The partitions lie one after another in each column.
type block struct {
	form     form
	capacity int     // of each
	counts   []int32 // by partition
	columns  []blockColumn
}

// blockColumn keeps its values in 32 bits, until one needs more. Fresh memory costs more than widening does.
type blockColumn struct {
	class vector.Class
	// shorts has the numbers while values is nil, or the size of each text. NULL is the least.
	shorts []int32
	values *vector.Vector
	// texts lie end to end by partition, so that they are read in order and the collector has no pointers to follow.
	texts [][]byte
}

const null = math.MinInt32

// newBlock returns a block for some columns, which is ready for as much text in each row as the last one had, if that is not nil.
func newBlock(f form, columns []*vector.Vector, partitions, capacity int, last *block) *block {
	b := &block{form: f, capacity: capacity, counts: make([]int32, partitions), columns: make([]blockColumn, len(columns))}
	for i, column := range columns {
		c := &b.columns[i]
		c.class = column.Class()
		if c.class == vector.Float || last != nil && last.columns[i].values != nil {
			c.values = vector.New(c.class, partitions*capacity)
			continue
		}
		c.shorts = make([]int32, partitions*capacity)
		if c.class != vector.String {
			continue
		}
		each := 0
		if last != nil {
			each = min(last.columns[i].textBytes()*capacity/max(last.rows(), 1), mostText)
		}
		all := make([]byte, partitions*each)
		for index := range partitions {
			c.texts = append(c.texts, all[index*each:index*each:(index+1)*each])
		}
	}
	return b
}

// mostText is the size at which a partition of a block counts as full.
const mostText = 64 << 10

func (c *blockColumn) textBytes() (total int) {
	for _, text := range c.texts {
		total += len(text)
	}
	return total
}

func (b *block) rows() (total int) {
	for _, count := range b.counts {
		total += int(count)
	}
	return total
}

func (b *block) bytes() (total int) {
	for i := range b.columns {
		c := &b.columns[i]
		total += 4 * len(c.shorts)
		if c.values != nil {
			total += c.class.Bytes() * c.values.Len()
		}
		for _, text := range c.texts {
			total += cap(text)
		}
	}
	return total
}

// clear drops a partition's rows.
func (b *block) clear(index int) {
	b.counts[index] = 0
	for i := range b.columns {
		if texts := b.columns[i].texts; texts != nil {
			texts[index] = texts[index][:0]
			if cap(texts[index]) > 2*mostText {
				texts[index] = nil
			}
		}
	}
}

// place finds the place of each row, up to one whose partition is full, and returns how many it found.
func (b *block) place(places []int32, to []uint16) int {
	counts, capacity := b.counts, int32(b.capacity)
	for i, index := range to[:len(places)] {
		count := counts[index]
		if count == capacity {
			return i
		}
		places[i], counts[index] = int32(index)*capacity+count, count+1
	}
	return len(places)
}

// putTexts returns a partition that now has too much, or -1.
func (c *blockColumn) putTexts(from *vector.Vector, places []int32, to []uint16) (full int) {
	full = -1
	texts := from.Strings[:len(places)]
	if from.HasNulls() {
		texts = slices.Clone(texts)
		from.EachNull(func(row int) { texts[row] = "" })
	}
	for row, text := range texts {
		c.shorts[places[row]] = int32(len(text))
	}
	from.EachNull(func(row int) { c.shorts[places[row]] = null })
	for row := 0; ; {
		row += simd.Partition(c.texts, to[row:len(places)], texts[row:])
		if row == len(places) {
			return full
		}
		text := &c.texts[to[row]]
		if len(*text)+len(texts[row]) > mostText {
			full = int(to[row])
		}
		*text = slices.Grow(*text, max(len(texts[row]), len(*text)/4, 128))
	}
}

func (c *blockColumn) putNumbers(from *vector.Vector, places []int32) {
	if c.values == nil && !putShorts(c.shorts, from, places) {
		c.values = new(vector.Vector)
		widen(c.values, c.class, c.shorts)
		c.shorts = nil
	}
	if c.values != nil {
		c.values.Put(from, places)
	}
}

// putShorts reports whether all the values fit.
func putShorts(shorts []int32, from *vector.Vector, places []int32) bool {
	var lost int64
	if from.Class() == vector.Int {
		for i, value := range from.Ints[:len(places)] {
			shorts[places[i]] = int32(value)
			lost |= (value + 1<<30) >> 31
		}
	} else {
		for i, value := range from.Wides[:len(places)] {
			low := int64(value.LowBits())
			shorts[places[i]] = int32(low)
			lost |= (low+1<<30)>>31 | (value.HighBits() ^ low>>63)
		}
	}
	from.EachNull(func(row int) { shorts[places[row]] = null })
	return lost == 0
}

func widen(out *vector.Vector, class vector.Class, shorts []int32) {
	out.Reset(class, len(shorts))
	if class == vector.Int {
		simd.Widen(out.Ints, shorts)
	}
	for i := 0; class == vector.Wide && i < len(shorts); i++ {
		out.Wides[i] = scalar.Widen(int64(shorts[i]))
	}
	markNulls(out, shorts)
}

func markNulls(out *vector.Vector, shorts []int32) {
	var valid [vector.BatchRows / 8]byte
	for from := 0; from < len(shorts); from += vector.BatchRows {
		some := shorts[from:min(from+vector.BatchRows, len(shorts))]
		simd.WithinShorts(valid[:], some, null+1, math.MaxInt32)
		if bitutil.CountSetBits(valid[:], 0, len(some)) == len(some) {
			continue
		}
		for i, value := range some {
			out.SetNullIf(from+i, value == null)
		}
	}
}

// columnReader makes vectors of a block's column.
type columnReader struct {
	view, own vector.Vector
	ends      []int32
}

// read returns n of a partition's rows. Unless they are its first, they follow those of the last call.
func (r *columnReader) read(b *block, column, index, from, n int) *vector.Vector {
	c, first := &b.columns[column], index*b.capacity+from
	switch {
	case c.values != nil:
		r.view.View(c.values, first, first+n)
		return &r.view
	case c.class != vector.String:
		widen(&r.own, c.class, c.shorts[first:first+n])
		return &r.own
	}
	var end int32
	if from > 0 {
		end = r.ends[len(r.ends)-1]
	}
	r.ends = vector.Resized(r.ends, n+1)
	r.ends[0] = end
	for i, size := range c.shorts[first : first+n] {
		end += size &^ null
		r.ends[i+1] = end
	}
	r.own.Reset(vector.String, n)
	markNulls(&r.own, c.shorts[first:first+n])
	vector.SetSubstrings(&r.own, vector.Borrow(c.texts[index]), r.ends, 0, nil)
	return &r.own
}
