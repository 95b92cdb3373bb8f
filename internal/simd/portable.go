package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// The twins here work on the eight bytes of a word at once, which is known as SWAR.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// nonzero sets the high bit of each byte that is not 0, and leaves its other bits arbitrary.
// Adding 0x7F to a byte's low seven bits carries into the eighth unless they are all clear.
func nonzero(word uint64) uint64 { return (word&^highBits + ^uint64(highBits)) | word }

// packBits turns the high bits of eight bytes into one byte.
func packBits(word uint64) uint64 { return word & highBits * 0x0002040810204081 >> 56 }

func wordAt(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

// shortWord returns up to eight bytes, padded with zeros. Loads that overlap cover every length with few branches.
func shortWord(data []byte) uint64 {
	n := uint(len(data))
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32(data)) | uint64(binary.LittleEndian.Uint32(data[n-4:]))<<(8*(n-4)&63)
	}
	if n > 0 {
		return uint64(data[0]) | uint64(data[n/2])<<(n/2*8) | uint64(data[n-1])<<(8*(n-1)&63)
	}
	return 0
}

// byteMarks has a bit for each byte of a chunk of text.
type byteMarks [chunkBytes / 64]uint64

const chunkBytes = 2048

// add marks the bytes of a chunk that equal a or b.
func (m *byteMarks) add(chunk []byte, a, b byte) {
	as, bs := lowBits*uint64(a), lowBits*uint64(b)
	others := func(word uint64) uint64 { return packBits(nonzero(word^as) & nonzero(word^bs)) }
	whole := len(chunk) / 64
	for i := range m[:whole] {
		block := (*[64]byte)(chunk[64*i:])[:]
		m[i] |= ^(others(wordAt(block, 0)) | others(wordAt(block, 8))<<8 | others(wordAt(block, 16))<<16 | others(wordAt(block, 24))<<24 |
			others(wordAt(block, 32))<<32 | others(wordAt(block, 40))<<40 | others(wordAt(block, 48))<<48 | others(wordAt(block, 56))<<56)
	}
	for at := 64 * whole; at < len(chunk); at += 8 {
		rest := chunk[at:min(at+8, len(chunk))]
		m[whole] |= ^others(shortWord(rest)) & (1<<len(rest) - 1) << (at % 64)
	}
}

// addRare is add for a byte that most chunks lack. Go's search has vector instructions on every processor.
func (m *byteMarks) addRare(chunk []byte, c byte) {
	if bytes.IndexByte(chunk, c) >= 0 {
		m.add(chunk, c, c)
	}
}

// listMarks writes base plus the place of each set bit, and returns their number. It writes four at a time, to spare branches.
func listMarks(positions *[FindSlack]uint32, marks uint64, base uint32) int {
	count := bits.OnesCount64(marks)
	for i := 0; i < count; i += 4 {
		four := (*[4]uint32)(positions[i&60:])
		four[0] = base + uint32(bits.TrailingZeros64(marks))
		marks &= marks - 1
		four[1] = base + uint32(bits.TrailingZeros64(marks))
		marks &= marks - 1
		four[2] = base + uint32(bits.TrailingZeros64(marks))
		marks &= marks - 1
		four[3] = base + uint32(bits.TrailingZeros64(marks))
		marks &= marks - 1
	}
	return count
}

func hasHighBit(data []byte) bool {
	var all uint64
	for ; len(data) >= 32; data = data[32:] {
		all |= wordAt(data, 0) | wordAt(data, 8) | wordAt(data, 16) | wordAt(data, 24)
	}
	for _, c := range data {
		all |= uint64(c)
	}
	return all&highBits != 0
}

func find(data []byte, set Set, base uint32, positions []uint32, counts *Counts) (searched int) {
	found := 0
	for searched < len(data) && len(positions)-found >= FindSlack {
		chunk := data[searched:min(searched+chunkBytes, len(data))]
		var marks byteMarks
		marks.add(chunk, set[0], set[1])
		for i := 2; i < len(set); i++ {
			if !slices.Contains(set[:i], set[i]) {
				marks.addRare(chunk, set[i])
			}
		}
		at := 0
		for ; at < len(chunk) && len(positions)-found >= FindSlack; at += 64 {
			found += listMarks((*[FindSlack]uint32)(positions[found:]), marks[at/64], base+uint32(searched+at))
		}
		chunk = chunk[:min(at, len(chunk))]
		counts.First += bytes.Count(chunk, set[:1])
		counts.Second += bytes.Count(chunk, set[1:2])
		counts.High = counts.High || hasHighBit(chunk)
		searched += len(chunk)
	}
	counts.Found += found
	return searched
}

// indexAny looks closely only at the strings that a cheaper test lets through: those with either of the set's two
// greatest bytes, or with any up to its third. For the set of CSV that is a comma, a quote, or a byte up to a return.
func indexAny(values []string, set Set, bound byte) int {
	sorted := set
	slices.Sort(sorted[:])
	distinct := slices.Compact(sorted[:])
	last := len(distinct) - 1
	as, bs := lowBits*uint64(distinct[last]), lowBits*uint64(distinct[max(last-1, 0)])
	limits := lowBits * uint64(bound)
	if last >= 2 {
		limits = lowBits * uint64(max(bound, distinct[last-2]+1))
	}
	// A subtraction borrows, and so sets a high bit, only if some byte is below the other's. That holds for ASCII.
	suspects := func(word uint64) uint64 {
		return ((word - limits) | (word ^ as - lowBits) | (word ^ bs - lowBits)) &^ word
	}
	for i, value := range values {
		data, suspected := bytesOf(value), as
		if n := len(data); n >= 8 {
			suspected |= suspects(wordAt(data, n-8)) | suspects(wordAt(data, max(n-16, 0)))
			for rest := data; len(rest) > 16; rest = rest[16:] {
				suspected |= suspects(wordAt(rest, 0)) | suspects(wordAt(rest, 8))
			}
		} else {
			suspected |= suspects(shortWord(data)) & (1<<(8*n&63) - 1)
		}
		if suspected&highBits != 0 && holdsAny(data, set, bound) {
			return i
		}
	}
	return len(values)
}

func holdsAny(data []byte, set Set, bound byte) bool {
	return slices.ContainsFunc(data, func(c byte) bool {
		return c < bound || c == set[0] || c == set[1] || c == set[2] || c == set[3] || c == set[4]
	})
}

func scatter(dst []byte, at []uint32, values []string, end byte, gap uint32) {
	for i, value := range values {
		stop := at[i] + uint32(len(value))
		copy(dst[at[i]:stop], value)
		dst[stop] = end
		at[i] = stop + gap
	}
}

func partition(tails [][]byte, to []uint16, rows []string) int {
	for i, row := range rows {
		tail := &tails[to[i]]
		if cap(*tail)-len(*tail) < len(row) {
			return i
		}
		*tail = append(*tail, row...)
	}
	return len(rows)
}

func parseDigits(out []int64, values []string) int {
	const zeros, overNine = '0' * lowBits, (0x80 - 10) * lowBits
	for i, value := range values {
		data, n := bytesOf(value), len(value)
		if n == 0 || n > 16 || n > 1 && data[0] == '0' {
			return i
		}
		// The shifts pad the number with leading zeros to 16 digits.
		var high, low uint64
		if n > 8 {
			high, low = (wordAt(data, 0)^zeros)<<(8*(16-n)&63), wordAt(data, n-8)^zeros
		} else {
			low = (shortWord(data) ^ zeros) << (8 * (8 - n) & 63)
		}
		if (high|(high+overNine)|low|(low+overNine))&highBits != 0 {
			return i
		}
		out[i] = eightDigits(high)*1e8 + eightDigits(low)
	}
	return len(values)
}

// eightDigits joins neighbours three times: 1 2 3 4 5 6 7 8 becomes 12 34 56 78, then 1234 5678, then 12345678.
func eightDigits(word uint64) int64 {
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	word = word * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return int64(word * (10000<<32 + 1) >> 32)
}

func markUnequal(unequal []byte, a, b []string) {
	for i := range unequal {
		unequal[i] = 0
		if a[i] != b[i] {
			unequal[i] = 1
		}
	}
}

func mixStrings(hashes []uint64, values []string, secret uint64) {
	for i, value := range values {
		hash, data := hashes[i]+uint64(len(value)), bytesOf(value)
		for ; len(data) > 16; data = data[16:] {
			hash = Mix(wordAt(data, 0)^secret, wordAt(data, 8)^hash)
		}
		if n := len(data); n > 8 {
			hash = Mix(wordAt(data, 0)^secret, wordAt(data, n-8)>>(8*(16-n)&63)^hash)
		} else {
			hash = Mix(shortWord(data)^secret, hash)
		}
		hashes[i] = hash
	}
}

// sortFew is an insertion sort that never branches on a key, where they are few enough.
// Once a key is inserted, each place has the median of that key, its old one and the one before.
func sortFew(dst, src []uint64) {
	if len(src) > 24 {
		copy(dst, src)
		slices.Sort(dst)
		return
	}
	for i, key := range src {
		var before uint64
		for j, old := range dst[:i] {
			dst[j] = max(before, min(old, key))
			before = old
		}
		dst[i] = max(before, key)
	}
}

func differing(data []byte, entries []uint64, mask uint64) uint64 {
	first := (*[Window]byte)(data[entries[0]&mask:])[:]
	var a, b, c, d, e, f, g, h uint64 // an array would not be kept in registers
	for _, entry := range entries[1:] {
		row := (*[Window]byte)(data[entry&mask:])[:]
		a |= wordAt(row, 0) ^ wordAt(first, 0)
		b |= wordAt(row, 8) ^ wordAt(first, 8)
		c |= wordAt(row, 16) ^ wordAt(first, 16)
		d |= wordAt(row, 24) ^ wordAt(first, 24)
		e |= wordAt(row, 32) ^ wordAt(first, 32)
		f |= wordAt(row, 40) ^ wordAt(first, 40)
		g |= wordAt(row, 48) ^ wordAt(first, 48)
		h |= wordAt(row, 56) ^ wordAt(first, 56)
	}
	var places uint64
	for i, diff := range [...]uint64{a, b, c, d, e, f, g, h} {
		places |= packBits(nonzero(diff)) << (8 * i)
	}
	return places
}

func refill(data []byte, entries []uint64, mask, places uint64) (diff uint64) {
	kept := ^(math.MaxUint64>>(8*bits.OnesCount64(places)) | mask)
	var at [8]uint8
	for i := range at {
		at[i] = uint8(bits.TrailingZeros64(places))
		places &= places - 1
	}
	for i, entry := range entries {
		row := (*[Window]byte)(data[entry&mask:])
		byteOf := func(i int) uint64 { return uint64(row[at[i]%Window]) << (56 - 8*i) }
		entries[i] = (byteOf(0)|byteOf(1)|byteOf(2)|byteOf(3)|byteOf(4)|byteOf(5)|byteOf(6)|byteOf(7))&kept | entry&mask
		diff |= entries[i] ^ entries[0]
	}
	return diff
}

func countBelow(counts []uint16, values, nodes []uint64, levels int) {
	keys := nodes[len(nodes)-1<<(4*levels):]
	clear(counts)
	// A level at a time, so that the searches overlap.
	for step := uint16(len(keys) / 2); step > 0; step /= 2 {
		for i, value := range values {
			_, below := bits.Sub64(keys[counts[i]+step-1], value, 0)
			counts[i] += step & -uint16(below)
		}
	}
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
