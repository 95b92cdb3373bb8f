package vector

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
)

// A value of a list, a struct or any type with no class of its own is packed into a string, so that it moves as any string does.
// A list is its elements and a struct is its members, one item after another. An item is its length
// plus one as a varint, or zero for NULL, and then its bytes. Any other type is its Arrow bytes.
// So the list ['ab', NULL, ''] is the bytes 3 a b 0 1.

// PackNull appends a NULL item.
func PackNull(dst []byte) []byte { return append(dst, 0) }

// PackString appends an item of the String class.
func PackString(dst []byte, value string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
}

// Pack appends row i of v as an item.
func Pack(dst []byte, v *Vector, i int) []byte {
	if v.IsNull(i) {
		return PackNull(dst)
	}
	le := binary.LittleEndian
	switch v.Class() {
	case Int:
		return le.AppendUint64(append(dst, 8+1), uint64(v.Ints[i]))
	case Float:
		return le.AppendUint64(append(dst, 8+1), math.Float64bits(v.Floats[i]))
	case Wide:
		return le.AppendUint64(le.AppendUint64(append(dst, 16+1), v.Wides[i].LowBits()), uint64(v.Wides[i].HighBits()))
	default:
		return PackString(dst, v.Strings[i])
	}
}

// wordItem is the size of an item of 64 bits.
const wordItem = 1 + 8

// isAllWords reports whether each row is an item of 64 bits that [putWord] writes.
func (v *Vector) isAllWords() bool { return v.class == Int && !v.HasNulls() }

func putWord(dst []byte, value int64) {
	item := dst[:wordItem]
	item[0] = wordItem
	binary.LittleEndian.PutUint64(item[1:], uint64(value))
}

// packRange appends the rows of v from from to to as items.
func packRange(dst []byte, v *Vector, from, to int) []byte {
	if !v.isAllWords() {
		for i := from; i < to; i++ {
			dst = Pack(dst, v, i)
		}
		return dst
	}
	start := len(dst)
	dst = Resized(dst, start+wordItem*(to-from))
	room := dst[start:]
	for _, value := range v.Ints[from:to] {
		putWord(room, value)
		room = room[wordItem:]
	}
	return dst
}

// PackLists sets each row of v to the list of its elements, which start at its offset and end at the next.
func (v *Vector) PackLists(elements *Vector, offsets []int32) {
	if elements.isAllWords() {
		count := int(offsets[len(v.Strings)])
		all := v.Keep(packRange(v.Room(wordItem*count), elements, 0, count))
		for i := range v.Strings {
			v.Strings[i] = all[wordItem*int(offsets[i]) : wordItem*int(offsets[i+1])]
		}
		return
	}
	for i := range v.Strings {
		from, to := int(offsets[i]), int(offsets[i+1])
		v.Strings[i] = v.Keep(packRange(v.Room(16*(to-from)), elements, from, to))
	}
}

// PackStructs sets each row of v that is not NULL to that row of the members.
func (v *Vector) PackStructs(members []*Vector) {
	if !slices.ContainsFunc(members, func(member *Vector) bool { return !member.isAllWords() }) {
		v.packWords(members)
		return
	}
	for i := range v.Strings {
		packed := v.Room(32 * len(members))
		for j := 0; j < len(members) && !v.IsNull(i); j++ {
			packed = Pack(packed, members[j], i)
		}
		v.Strings[i] = v.Keep(packed)
	}
}

// packWords is PackStructs a column at a time, since every row has one size.
func (v *Vector) packWords(members []*Vector) {
	size := wordItem * len(members)
	all := v.Room(size * len(v.Strings))[:size*len(v.Strings)]
	for j, member := range members {
		for i, value := range member.Ints[:len(v.Strings)] {
			putWord(all[i*size+j*wordItem:], value)
		}
	}
	packed := v.Keep(all)
	for i := range v.Strings {
		v.Strings[i] = packed[i*size:][:size]
	}
}

// SkipItems returns what follows so many items, or "" if there are no more, and how many it passed.
func SkipItems(packed string, most int64) (rest string, count int64) {
	at := 0
	for ; at < len(packed) && count < most; count++ {
		if size := int(packed[at]); size < 0x80 {
			at += max(size, 1)
		} else {
			_, _, rest = CutItem(packed[at:])
			at = len(packed) - len(rest)
		}
	}
	return packed[at:], count
}

// CutItem splits the first item off a packed value.
func CutItem(packed string) (item string, null bool, rest string) {
	size, at := uint64(packed[0]), 1
	if size >= 0x80 {
		size, at = binary.Uvarint(BorrowBytes(packed))
	}
	if size == 0 {
		return "", true, packed[1:]
	}
	end := at + int(size) - 1
	return packed[at:end], false, packed[end:]
}

// Unpack sets row i of v, which is not NULL, to the first item of packed, and returns the other items.
func Unpack(v *Vector, i int, packed string) (rest string) {
	item, null, rest := CutItem(packed)
	raw := BorrowBytes(item)
	le := binary.LittleEndian
	switch {
	case v.Class() == String:
		v.Strings[i] = item
	case null:
	case v.Class() == Int:
		v.Ints[i] = int64(le.Uint64(raw))
	case v.Class() == Float:
		v.Floats[i] = math.Float64frombits(le.Uint64(raw))
	default:
		v.Wides[i] = decimal128.New(int64(le.Uint64(raw[8:])), le.Uint64(raw))
	}
	if null {
		v.SetNull(i)
	}
	return rest
}

// unpackAll is [Unpack] for each row of v in turn.
func unpackAll(v *Vector, packed string) (rest string) {
	row := 0
	if v.class == Int {
		for ; row < len(v.Ints) && packed[0] == wordItem; row++ {
			v.Ints[row] = int64(binary.LittleEndian.Uint64(BorrowBytes(packed[1:wordItem])))
			packed = packed[wordItem:]
		}
	}
	for rows := v.Len(); row < rows; row++ {
		packed = Unpack(v, row, packed)
	}
	return packed
}
