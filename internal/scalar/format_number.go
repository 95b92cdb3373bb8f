package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/pql/pql/internal/vector"
)

const zeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 10^8, one to a byte with the first in the
// lowest. It is SWAR: each step splits every lane of the word in two, dividing by multiplying.
//
//	12345678   →   1234 5678   →   12 34 56 78   →   1 2 3 4 5 6 7 8
func eightDigits(n uint32) uint64 {
	fours := uint64(n/10000) | uint64(n%10000)<<32
	hundreds := fours * 5243 >> 19 & 0x7F_0000007F
	twos := hundreds | (fours-hundreds*100)<<16
	tens := twos * 205 >> 11 & 0x000F_000F_000F_000F
	return tens | (twos-tens*10)<<8
}

// longRoom is the space that putLong needs.
const longRoom = 32

// putLong spells value at the end of dst, and returns where it starts.
func putLong(dst *[longRoom]byte, value int64) int {
	n := uint64(value)
	if value < 0 {
		n = -n
	}
	end := longRoom
	for ; n >= 1e8; n, end = n/1e8, end-8 {
		binary.LittleEndian.PutUint64(dst[end-8:], eightDigits(uint32(n%1e8))|zeros)
	}
	digits := eightDigits(uint32(n))
	binary.LittleEndian.PutUint64(dst[end-8:], digits|zeros)
	start := end - 8 + bits.TrailingZeros64(digits|1<<56)/8
	if value < 0 {
		start--
		dst[start] = '-'
	}
	return start
}

// AppendLong spells an integer.
func AppendLong(dst []byte, value int64) []byte {
	var room [longRoom]byte
	return append(dst, room[putLong(&room, value):]...)
}

// mostScale is the most decimals that putScaled takes.
const mostScale = 20

// putScaled is putLong for units/10^scale, with all of its scale, which is not 0.
func putScaled(dst *[longRoom]byte, units int64, scale int) int {
	binary.LittleEndian.PutUint64(dst[8:], zeros)
	binary.LittleEndian.PutUint64(dst[16:], zeros)
	point := longRoom - 1 - scale
	start := min(putLong(dst, max(units, -units)), point) - 1
	copy(dst[start:point], dst[start+1:])
	dst[point], dst[start-1] = '.', '-'
	return start + int(units>>63)
}

// reserve returns n bytes that live as long as out's strings.
func reserve(out *vector.Vector, n int) []byte {
	room := out.Room(n)[:n]
	out.Keep(room)
	return room
}

// formatLongs spells integers as out's strings. Those of up to eight digits take one word each.
func formatLongs(out *vector.Vector, values []int64) {
	room := reserve(out, 8*len(values))
	texts := out.Strings[:len(values)]
	for i, value := range values {
		if uint64(value) >= 1e8 {
			place := (*[longRoom]byte)(reserve(out, longRoom))
			texts[i] = vector.Borrow(place[putLong(place, value):])
			continue
		}
		place := (*[8]byte)(room[8*i:])
		digits := eightDigits(uint32(value))
		binary.LittleEndian.PutUint64(place[:], digits|zeros)
		texts[i] = vector.Borrow(place[uint(bits.TrailingZeros64(digits|1<<56))/8%8:])
	}
}

// appendDecimal spells n/10^scale with all of its scale.
func appendDecimal(dst []byte, n vector.Int128, scale int) []byte {
	if units, ok := Narrow(n); ok && scale == 0 {
		return AppendLong(dst, units)
	} else if ok && scale <= mostScale && units != math.MinInt64 {
		var room [longRoom]byte
		return append(dst, room[putScaled(&room, units, scale):]...)
	}
	if n.HighBits() < 0 {
		dst = append(dst, '-')
		n = n.Negate()
	}
	start := len(dst)
	if small, ok := Narrow(n); ok {
		dst = AppendLong(dst, small)
	} else {
		dst = n.BigInt().Append(dst, 10)
	}
	if scale == 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}
