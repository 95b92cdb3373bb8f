package vector

import (
	"encoding/binary"
	"unsafe"
)

const highBits = 0x8080808080808080

// Room returns an empty buffer with space for at least n bytes, to be filled and passed to Keep.
func (v *Vector) Room(n int) []byte {
	if cap(v.text)-len(v.text) < n {
		// The strings in the old chunk keep it alive.
		const largestChunk = 1 << 20
		v.text = make([]byte, 0, max(n, 256, min(2*cap(v.text), largestChunk)))
	}
	return v.text[len(v.text):]
}

// Keep turns a buffer from Room, perhaps outgrown, into a string that lives until the next Reset.
func (v *Vector) Keep(buffer []byte) string {
	if free := v.text[len(v.text):]; cap(free) > 0 && unsafe.SliceData(buffer) == unsafe.SliceData(free) {
		v.text = v.text[:len(v.text)+len(buffer)]
	}
	v.kept += len(buffer)
	return Borrow(buffer)
}

// Kept returns the bytes of the strings that were kept since the last Reset.
func (v *Vector) Kept() int { return v.kept }

// Copy returns a copy of s that lives until the next Reset.
func (v *Vector) Copy(s string) string {
	kept := append(v.Room(len(s)), s...)
	v.text = v.text[:len(v.text)+len(s)]
	v.kept += len(s)
	return Borrow(kept)
}

// SetASCII sets a row to a [Vector.Copy] of s, and reports whether that is all ASCII.
func (v *Vector) SetASCII(row int, s string) bool {
	n := uintptr(len(s))
	used := len(v.text)
	if n < 8 || n > 32 || cap(v.text)-used < len(s) {
		v.Strings[row] = v.Copy(s)
		return IsASCII(s)
	}
	// Four words that may overlap cover all these lengths, with no loop and no call.
	from := unsafe.Pointer(unsafe.StringData(s))
	to := unsafe.Add(unsafe.Pointer(unsafe.SliceData(v.text)), used)
	move := func(at uintptr) uint64 {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(from, at))[:])
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, at))[:], word)
		return word
	}
	step := n / 16 * 8
	all := move(0) | move(step) | move(n-8-step) | move(n-8)
	v.text = v.text[:used+len(s)]
	v.kept += len(s)
	v.Strings[row] = unsafe.String((*byte)(to), n)
	return all&highBits == 0
}

// SetSubstrings sets v's strings to the selected parts of a text, or to all if selection is nil. Each starts a gap after its offset, and ends at the
// next. It reports whether those are in order, and within the text.
func SetSubstrings[T int32 | uint32 | int64](v *Vector, text string, offsets []T, gap int, selection []int32) bool {
	base := unsafe.Pointer(unsafe.StringData(text))
	texts := v.Strings
	for i, row := range selection {
		start, end := int(offsets[row])+gap, int(offsets[row+1])
		if start < 0 || start > end || end > len(text) {
			return false
		}
		texts[i] = text[start:end]
	}
	if selection != nil || len(texts) == 0 {
		return true
	}
	first, last := int(offsets[0]), int(offsets[len(texts)])
	if first < 0 || last > len(text) {
		return false
	}
	start := first + gap
	for i, offset := range offsets[1 : len(texts)+1] {
		size := int(offset) - start
		if size < 0 || int(offset) > last {
			return false
		}
		// An empty string points at the start, since it must not point past the end.
		texts[i] = unsafe.String((*byte)(unsafe.Add(base, start&(-size>>63))), size)
		start = int(offset) + gap
	}
	v.textBound = last - first + 1
	return true
}

// Borrow returns b as a string without a copy. The string is valid while b is unchanged.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BorrowBytes returns s as bytes without a copy. They must not be changed.
func BorrowBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// SameString reports whether a and b are the same bytes in memory.
func SameString(a, b string) bool {
	return len(a) == len(b) && unsafe.StringData(a) == unsafe.StringData(b)
}

// IsASCII reports whether text has only bytes below 128. It is quicker than a check for UTF-8, above all on short text.
func IsASCII(text string) bool {
	var all uint64
	if data := BorrowBytes(text); len(data) >= 8 {
		for all = binary.LittleEndian.Uint64(data[len(data)-8:]); len(data) > 8; data = data[8:] {
			all |= binary.LittleEndian.Uint64(data)
		}
	} else {
		for _, c := range data {
			all |= uint64(c)
		}
	}
	return all&highBits == 0
}

// TextBound returns about the size of v's strings, or if that is small, perhaps more.
func (v *Vector) TextBound() (size int) {
	switch {
	case v.class != String || v.deferred != nil:
	case v.textBound > 0:
		return v.textBound
	case v.dictionary != nil && v.dictionary.IsShort():
		return v.dictionary.longest * len(v.Strings)
	default:
		for _, text := range v.Strings {
			size += len(text)
		}
	}
	return size
}
