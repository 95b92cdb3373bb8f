package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matches returns the high bit of each byte of word that equals c.
func matches(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	return ^((x&^highBits + ^uint64(highBits)) | x) & highBits
}

// packBits turns the high bits of eight bytes, which have no others, into one byte.
func packBits(word uint64) uint64 { return word * 0x0002040810204081 >> 56 }

// firstWord returns up to eight bytes of data, and the high bit of each byte that is there.
func firstWord(data []byte) (word, present uint64) {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data), highBits
	}
	// Loads that overlap cover every length with few branches.
	switch n := uint(len(data)); {
	case n >= 4:
		word = uint64(binary.LittleEndian.Uint32(data)) | uint64(binary.LittleEndian.Uint32(data[n-4:]))<<(8*(n-4))
	case n > 0:
		word = uint64(data[0]) | uint64(data[n/2])<<(8*(n/2)) | uint64(data[n-1])<<(8*(n-1))
	}
	return word, highBits >> (64 - 8*len(data))
}

func find(data []byte, set Set, base uint32, positions []uint32, census *Census) int {
	found, at := 0, 0
	for ; at < len(data) && (at%64 != 0 || len(positions)-found >= FindSlack); at += 8 {
		word, present := firstWord(data[at:])
		first, second := matches(word, set[0])&present, matches(word, set[1])&present
		census.First += bits.OnesCount64(first)
		census.Second += bits.OnesCount64(second)
		census.High = census.High || word&highBits != 0
		rest := matches(word, set[2]) | matches(word, set[3]) | matches(word, set[4])
		for hits := first | second | rest&present; hits != 0; hits &= hits - 1 {
			positions[found] = base + uint32(at+bits.TrailingZeros64(hits)/8)
			found++
		}
	}
	census.Found += found
	return min(at, len(data))
}

func indexAny(values []string, set Set, bound byte) int {
	for i, value := range values {
		for at := 0; at < len(value); at += 8 {
			word, present := firstWord(bytesOf(value[max(0, min(at, len(value)-8)):]))
			below := ^(word | highBits - lowBits*uint64(bound) | word)
			if (below|matches(word, set[0])|matches(word, set[1])|matches(word, set[2])|matches(word, set[3])|matches(word, set[4]))&present != 0 {
				return i
			}
		}
	}
	return len(values)
}

func spread(dst []byte, at []uint32, values []string, end byte, gap uint32) {
	for i, value := range values {
		stop := at[i] + uint32(len(value))
		copy(dst[at[i]:stop], value)
		dst[stop] = end
		at[i] = stop + gap
	}
}

func deal(tails [][]byte, to []uint16, rows []string) int {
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
	for i, value := range values {
		if len(value) == 0 || len(value) > 16 || len(value) > 1 && value[0] == '0' {
			return i
		}
		var n int64
		for j := range len(value) {
			digit := value[j] - '0'
			if digit > 9 {
				return i
			}
			n = n*10 + int64(digit)
		}
		out[i] = n
	}
	return len(values)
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
		for more := true; more; more = len(data) > 0 {
			low, _ := firstWord(data)
			high, _ := firstWord(data[min(8, len(data)):])
			hash, data = Mix(low^secret, high^hash), data[min(16, len(data)):]
		}
		hashes[i] = hash
	}
}

func sortFew(dst, src []uint64) {
	copy(dst, src)
	slices.Sort(dst)
}

func differing(data []byte, entries []uint64, mask uint64) uint64 {
	first := (*[Window]byte)(data[entries[0]&mask:])
	var diffs [Window / 8]uint64
	for _, entry := range entries[1:] {
		row := (*[Window]byte)(data[entry&mask:])
		for i := range diffs {
			diffs[i] |= binary.LittleEndian.Uint64(row[8*i:]) ^ binary.LittleEndian.Uint64(first[8*i:])
		}
	}
	var result uint64
	for i, diff := range diffs {
		result |= packBits(matches(diff, 0)^highBits) << (8 * i)
	}
	return result
}

func refill(data []byte, entries []uint64, mask, picks uint64) uint64 {
	var places [8]uint8
	n := 0
	for ; n < len(places) && picks != 0; n, picks = n+1, picks&(picks-1) {
		places[n] = uint8(bits.TrailingZeros64(picks))
	}
	var diff uint64
	for i, entry := range entries {
		row := (*[Window]byte)(data[entry&mask:])
		var word uint64
		for _, place := range places[:n] {
			word = word<<8 | uint64(row[place%Window])
		}
		entries[i] = word<<(64-8*n)&^mask | entry&mask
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
