// Package simd holds the inner loops that gain most from vector instructions.
//
// Each has a portable twin, beside it or in portable.go, which defines what it does and is what Arm runs.
// No assembly writes outside the slices that the twin may. That for AVX2
// may read past the end of a string, but never into another page.
package simd

import "math/bits"

// Set is the bytes that a search stops at. Repeat one to fill it.
type Set [5]byte

// Counts is what [Find] has met.
type Counts struct {
	Found  int  // bytes in the set
	First  int  // bytes equal to set[0]
	Second int  // bytes equal to set[1]
	High   bool // whether any byte is outside ASCII
}

// FindSlack is the room that [Find] needs in its output beyond the positions that it finds.
const FindSlack = 64

// Find writes base+i to positions for each data[i] in the set. It stops early, at a multiple of 64
// bytes, when less than [FindSlack] room is left, and returns how many bytes it searched.
func Find(data []byte, set Set, base uint32, positions []uint32, counts *Counts) int {
	if hasAVX512 {
		return findAVX512(data, &set, base, positions, counts)
	} else if hasAVX2 {
		return findAVX2(data, &set, base, positions, counts)
	}
	return find(data, set, base, positions, counts)
}

// IndexAny returns the index of the first string that holds a byte in the set, or len(values).
func IndexAny(values []string, set Set) int { return IndexAnyOrBelow(values, set, 0) }

// IndexAnyOrBelow is [IndexAny] that also stops at any byte below a bound, which is at most 128.
func IndexAnyOrBelow(values []string, set Set, bound byte) int {
	if hasAVX512 {
		return indexAnyAVX512(values, &set, uint64(bound))
	} else if hasAVX2 {
		return indexAnyAVX2(values, &set, uint64(bound))
	}
	return indexAny(values, set, bound)
}

// Scatter copies values[i] and then the byte end to dst[at[i]:], and moves at[i] past the value and
// gap more bytes.
func Scatter(dst []byte, at []uint32, values []string, end byte, gap uint32) {
	values = values[:len(at)]
	if !hasAVX2 {
		scatter(dst, at, values, end, gap)
	} else if hasAVX512 {
		mustFit(scatterAVX512(dst, at, values, end, gap))
	} else {
		mustFit(scatterAVX2(dst, at, values, end, gap))
	}
}

// mustFit stands for the bounds checks of a twin.
func mustFit(fits bool) {
	if !fits {
		panic("simd: index out of range")
	}
}

// Partition appends rows[i] to tails[to[i]] until one has no room, and returns how many it appended.
func Partition(tails [][]byte, to []uint16, rows []string) int {
	rows = rows[:len(to)]
	if hasAVX512 {
		return partitionAVX512(tails, to, rows)
	} else if hasAVX2 {
		return partitionAVX2(tails, to, rows)
	}
	return partition(tails, to, rows)
}

// ParseDigits converts values that are 1 to 16 digits with no padding zero. It stops at the first
// other value, and returns how many it converted.
func ParseDigits(out []int64, values []string) int {
	out = out[:len(values)]
	if hasAVX512 {
		return parseDigitsAVX512(out, values)
	} else if hasAVX2 {
		return parseDigitsAVX2(out, values)
	}
	return parseDigits(out, values)
}

// MarkUnequal sets each unequal[i] to 1 if a[i] and b[i] differ, else to 0.
func MarkUnequal(unequal []byte, a, b []string) {
	a, b = a[:len(unequal)], b[:len(unequal)]
	switch {
	case hasAVX512:
		markUnequalAVX512(unequal, a, b)
	case hasAVX2:
		markUnequalAVX2(unequal, a, b)
	default:
		markUnequal(unequal, a, b)
	}
}

// Mix is a step of a hash: the two halves of a product, folded into one.
func Mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// MixStrings mixes values[i] into each hashes[i], 16 bytes at a time. Whoever knows the secret can make strings collide.
func MixStrings(hashes []uint64, values []string, secret uint64) {
	values = values[:len(hashes)]
	switch {
	case hasAVX512:
		mixStringsAVX512(hashes, values, secret)
	case hasAVX2:
		mixStringsAVX2(hashes, values, secret)
	default:
		mixStrings(hashes, values, secret)
	}
}

// FewKeys is the most keys that [SortFew] takes.
const FewKeys = 64

// SortFew writes the distinct keys of src to dst in order. They may be the same slice.
func SortFew(dst, src []uint64) {
	dst = dst[:len(src)]
	switch {
	case !hasAVX2 || len(src) > FewKeys:
		sortFew(dst, src)
	case hasAVX512:
		sortFewAVX512(dst, src)
	default:
		sortFewAVX2(dst, src)
	}
}

// Window is the number of bytes that [Differing] compares.
const Window = 64

// Differing compares the [Window] bytes at data[entry&mask:] over one entry or more. Bit i of its
// result is set if they do not all agree on byte i.
func Differing(data []byte, entries []uint64, mask uint64) (bits uint64) {
	fits := true
	switch {
	case hasAVX512:
		bits, fits = differingAVX512(data, entries, mask)
	case hasAVX2:
		bits, fits = differingAVX2(data, entries, mask)
	default:
		bits = differing(data, entries, mask)
	}
	mustFit(fits)
	return bits
}

// Refill rewrites the bits of each entry outside mask with a big-endian number: the first eight
// bytes at data[entry&mask:] that places has a bit for, padded with zeros. It returns the bits on
// which the new entries differ.
func Refill(data []byte, entries []uint64, mask, places uint64) (bits uint64) {
	fits := true
	switch {
	case hasAVX512:
		bits, fits = refillAVX512(data, entries, mask, places)
	case hasAVX2:
		bits, fits = refillAVX2(data, entries, mask, places)
	default:
		bits = refill(data, entries, mask, places)
	}
	mustFit(fits)
	return bits
}
