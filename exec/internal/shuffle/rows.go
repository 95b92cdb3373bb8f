package shuffle

import (
	"encoding/binary"
	"slices"

	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
)

// A packed row is a header, a sort key and a payload. The sort key starts with the group's key.
//
//	short header  row size (2 bytes), group key size (2)
//	long header   0 (2), row size (4), group key size (4), longMark (2)
//
// Either can be read forwards from the row's start, or backwards from its key.
const (
	shortHeader = 4
	longHeader  = 12
	longMark    = 0xFFFF
)

// Rows is packed rows in one buffer, which has sortkey.SortSlack bytes of room after its end.
type Rows struct {
	data []byte
	keys []uint32 // where each row's sort key starts
	// widest is the size of the largest row that was indexed or added.
	widest int
}

// Len returns the number of rows.
func (r *Rows) Len() int { return len(r.keys) }

// Bytes returns the size of the buffer.
func (r *Rows) Bytes() int { return len(r.data) }

// padded returns the buffer with the room after it, into which wide reads may run.
func (r *Rows) padded() []byte { return r.data[:len(r.data)+sortkey.SortSlack] }

func (r *Rows) reset() { r.data, r.keys, r.widest = r.data[:0], r.keys[:0], 0 }

// reserve makes room for n more bytes in one step.
func (r *Rows) reserve(n int) { r.data = slices.Grow(r.data, n+sortkey.SortSlack) }

// extend adds n arbitrary bytes to the buffer and returns them.
func (r *Rows) extend(n int) []byte {
	start := len(r.data)
	r.data = vector.Resized(r.data, start+n+sortkey.SortSlack)[:start+n]
	return r.data[start:]
}

// index lists the rows that fill the buffer from the given offset on.
func (r *Rows) index(from int) {
	data, keys, widest := r.data, r.keys, r.widest
	for from < len(data) {
		size, header := int(data[from])|int(data[from+1])<<8, shortHeader // a slice would lengthen the wait from row to row
		if size == 0 {
			size, header = int(binary.LittleEndian.Uint32(data[from+2:])), longHeader
		}
		keys = append(keys, uint32(from+header))
		from, widest = from+size, max(widest, size)
	}
	r.keys, r.widest = keys, widest
}

// add copies the row of other whose key is at the given offset.
func (r *Rows) add(other *Rows, key uint32) {
	start, end, _ := bounds(other.data, key)
	r.keys = append(r.keys, uint32(len(r.data))+key-start)
	r.widest = max(r.widest, int(end-start))
	copy(r.extend(int(end-start)), other.data[start:end])
}

func (r *Rows) addAll(other *Rows) {
	if r.Bytes()+other.Bytes()+sortkey.SortSlack > cap(r.data) { // Go would grow both by a quarter at a time
		r.reserve(r.Bytes() + other.Bytes())
		r.keys = slices.Grow(r.keys, r.Len()+other.Len())
	}
	for _, key := range other.keys {
		r.add(other, key)
	}
}

// whole returns each row with its header, reusing dst, and the size of the largest.
func (r *Rows) whole(dst []string) (rows []string, widest int) {
	rows, text := vector.Resized(dst, r.Len()), vector.Borrow(r.data)
	for i, key := range r.keys {
		start, end, _ := bounds(r.data, key)
		rows[i], widest = text[start:end], max(widest, int(end-start))
	}
	return rows, widest
}

// fromKey returns a row from its sort key on, and the size of its group key.
func (r *Rows) fromKey(key uint32) (text string, groupSize int) {
	_, end, groupEnd := bounds(r.data, key)
	return vector.Borrow(r.data[key:end]), int(groupEnd - key)
}

// bounds returns where the row with the given key starts and ends, and where its group key ends.
func bounds(data []byte, key uint32) (start, end, groupEnd uint32) {
	header := binary.LittleEndian.Uint32(data[key-shortHeader:])
	if header>>16 == longMark {
		sizes := binary.LittleEndian.Uint64(data[key-longHeader+2:])
		return key - longHeader, key - longHeader + uint32(sizes), key + uint32(sizes>>32)
	}
	return key - shortHeader, key - shortHeader + header&0xFFFF, key + header>>16
}

// putHeader writes a row's header in front of its key.
func putHeader(data []byte, key, groupEnd, end uint32) {
	if size := end - key + shortHeader; size < longMark {
		binary.LittleEndian.PutUint32(data[key-shortHeader:], size|(groupEnd-key)<<16)
		return
	}
	header := binary.LittleEndian.AppendUint16(data[:key-longHeader], 0)
	header = binary.LittleEndian.AppendUint32(header, end-key+longHeader)
	header = binary.LittleEndian.AppendUint32(header, groupEnd-key)
	binary.LittleEndian.AppendUint16(header, longMark)
}

// Clone returns a copy that has the rows in their order.
func (r *Rows) Clone() *Rows {
	copied := new(Rows)
	copied.addAll(r)
	return copied
}

// Packed returns the buffer of a clone.
func (r *Rows) Packed() []byte { return r.data }

// RowsOf undoes [Rows.Packed], and keeps the buffer.
func RowsOf(packed []byte) *Rows {
	r := &Rows{data: packed}
	r.reserve(0)
	r.index(0)
	return r
}
