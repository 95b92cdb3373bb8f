package simd

import (
	"encoding/binary"
	"math/bits"
)

// A bitmap is Arrow's: row i is bit i%8 of byte i/8. These functions write all the bytes that their rows touch, and
// clear the bits past the last. The assembly does whole bytes, and leaves the rest to the loop after it.

// whole returns how many of n rows the assembly takes.
func whole(n int) int {
	if hasAVX2 {
		return n &^ 7
	}
	return 0
}

// Bit returns 1 if set and 0 if not. It compiles to no branch, so a loop can count, mask or index by a condition that
// the processor could not predict.
func Bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// Within marks the values from least to most, which is not below least.
func Within(bitmap []byte, values []int64, least, most int64) {
	bitmap = bitmap[:(len(values)+7)/8]
	done := whole(len(values))
	if done > 0 {
		withinAVX2(bitmap, values[:done], least, most)
	}
	within(bitmap[done/8:], values[done:], least, most)
}

func within[T int32 | int64](bitmap []byte, values []T, least, most T) {
	width := uint64(most - least)
	mark := func(value T) byte { return byte(Bit(uint64(value-least) <= width)) }
	for i := range bitmap {
		if v := values[8*i:]; len(v) >= 8 {
			bitmap[i] = mark(v[0]) | mark(v[1])<<1 | mark(v[2])<<2 | mark(v[3])<<3 | mark(v[4])<<4 | mark(v[5])<<5 | mark(v[6])<<6 | mark(v[7])<<7
			continue
		}
		bitmap[i] = 0
		for j, value := range values[8*i:] {
			bitmap[i] |= mark(value) << j
		}
	}
}

// WithinFloats marks the values from least to most. It never marks NaN.
func WithinFloats(bitmap []byte, values []float64, least, most float64) {
	bitmap = bitmap[:(len(values)+7)/8]
	done := whole(len(values))
	if done > 0 {
		withinFloatsAVX2(bitmap, values[:done], least, most)
	}
	for ; done < len(values); done += 8 {
		var marks byte
		for i, value := range values[done:min(done+8, len(values))] {
			marks |= byte(Bit(value >= least)) & byte(Bit(value <= most)) << (i & 7)
		}
		bitmap[done/8] = marks
	}
}

// Compare marks the rows where a is below b if below is set, and those where they are equal if equal is.
func Compare(bitmap []byte, a, b []int64, below, equal bool) {
	bitmap, b = bitmap[:(len(a)+7)/8], b[:len(a)]
	done := whole(len(a))
	if done > 0 {
		compareAVX2(bitmap, a[:done], b, -Bit(below), -Bit(equal))
	}
	for ; done < len(a); done += 8 {
		var marks byte
		for i, value := range a[done:min(done+8, len(a))] {
			marks |= (byte(Bit(value < b[done+i]))&byte(Bit(below)) | byte(Bit(value == b[done+i]))&byte(Bit(equal))) << (i & 7)
		}
		bitmap[done/8] = marks
	}
}

// WithinShorts is [Within] for 32-bit values.
func WithinShorts(bitmap []byte, values []int32, least, most int32) {
	bitmap = bitmap[:(len(values)+7)/8]
	done := whole(len(values))
	if done > 0 {
		withinShortsAVX2(bitmap, values[:done], least, most)
	}
	within(bitmap[done/8:], values[done:], least, most)
}

// Below marks the codes that are below a bound, without their signs.
func Below(bitmap []byte, codes []int32, bound uint32) {
	if bound == 0 {
		clear(bitmap[:(len(codes)+7)/8])
		return
	}
	WithinShorts(bitmap, codes, 0, int32(bound-1))
}

// AtLeast marks the levels that are no less than one. All are below 128.
func AtLeast(bitmap, levels []byte, least byte) {
	bitmap = bitmap[:(len(levels)+7)/8]
	for i := range bitmap {
		var word uint64
		if rest := levels[8*i:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest) + uint64(128-least)*lowBits
		} else {
			for j, level := range rest {
				word |= uint64(level+128-least) << (8 * j)
			}
		}
		bitmap[i] = byte(packBits(word))
	}
}

// Members marks the values that are in a set, which has a bit for each number from least on.
func Members(bitmap []byte, values []int64, set []uint64, least int64) {
	bitmap = bitmap[:(len(values)+7)/8]
	done := whole(len(values))
	if done > 0 {
		membersAVX2(bitmap, values[:done], set, least)
	}
	for ; done < len(values); done += 8 {
		var marks byte
		for i, value := range values[done:min(done+8, len(values))] {
			if at := uint64(value - least); at/64 < uint64(len(set)) {
				marks |= byte(set[at/64]>>(at%64)&1) << (i & 7)
			}
		}
		bitmap[done/8] = marks
	}
}

// Compress moves the marked rows to the start of dst, and returns how many they are. The two may be one slice.
// The rest of dst, up to the length of rows, is left arbitrary.
func Compress(dst, rows []int32, bitmap []byte) (count int) {
	bitmap, dst = bitmap[:(len(rows)+7)/8], dst[:len(rows)]
	done := whole(len(rows))
	if done > 0 {
		count = compressAVX2(dst, rows[:done], bitmap)
	}
	for i := done; i < len(rows); i++ {
		dst[count] = rows[i]
		count += int(bitmap[i>>3] >> (i & 7) & 1)
	}
	return count
}

// Expand gives each marked row of dst the next of src, and each other row filler.
func Expand(dst, src []int32, bitmap []byte, filler int32) {
	bitmap = bitmap[:(len(dst)+7)/8]
	done, taken := 0, 0
	if whole(len(dst)) > 0 {
		done, taken = expandAVX2(dst[:whole(len(dst))], src, bitmap, filler)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = filler
		if bitmap[i>>3]>>(i&7)&1 != 0 {
			dst[i] = src[taken]
			taken++
		}
	}
}

// Widen copies values to dst.
func Widen(dst []int64, values []int32) {
	dst = dst[:len(values)]
	done := whole(len(values))
	if done > 0 {
		widenAVX2(dst, values[:done])
	}
	for i := done; i < len(values); i++ {
		dst[i] = int64(values[i])
	}
}

// Extent returns the least and the greatest of one value or more.
func Extent(values []int64) (least, most int64) {
	least, most = values[0], values[0]
	done := whole(len(values))
	if done > 0 {
		var lanes [2][4]int64
		extentAVX2(&lanes, values[:done])
		for i := range 4 {
			least, most = min(least, lanes[0][i]), max(most, lanes[1][i])
		}
	}
	for _, value := range values[done:] {
		least, most = min(least, value), max(most, value)
	}
	return least, most
}

// AllWithin reports whether no value is further from zero than limit.
func AllWithin(values []int64, limit int64) bool {
	if len(values) == 0 {
		return true
	}
	least, most := Extent(values)
	return least >= -limit && most <= limit
}

// Ranks sets each rank to the number of members below its value in a set, as that of [Members], or to -1 if the value
// is none. The set's last word is empty, and before has the members of all words before each.
func Ranks(ranks []int32, values []int64, set []uint64, before []int32, least int64) {
	ranks, before = ranks[:len(values)], before[:len(set)]
	last := uint64(len(set) - 1)
	if hasAVX2 && len(set) > 0 && len(values) > 0 {
		ranksBMI(ranks, values, set, before, least)
		return
	}
	for i, value := range values {
		at := uint64(value - least)
		word := min(at/64, last)
		upTo := set[word] << (^at % 64)
		ranks[i] = (before[word] + int32(bits.OnesCount64(upTo)) - 1) | ^int32(int64(upTo)>>63)
	}
}
