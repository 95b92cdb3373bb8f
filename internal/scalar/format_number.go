package scalar

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/pql/pql/tuple/vector"
)

const zeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 10^8, one to a byte with the first in the
// lowest. Each step splits every lane in two, dividing by multiplying.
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

// appendDecimal spells n/10^scale with all of its scale.
func appendDecimal(dst []byte, n vector.Int128, scale int) []byte {
	if n.HighBits() < 0 {
		dst, n = append(dst, '-'), n.Negate()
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
	dst = append(dst, 0)
	point := len(dst) - 1 - scale
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// appendDouble spells a number of 32 or 64 bits as Python's repr does: the shortest text that
// reads back the same.
func appendDouble(dst []byte, value float64, size int) []byte {
	magnitude := math.Abs(value)
	switch {
	case value != value:
		return append(dst, "nan"...)
	case math.IsInf(value, 1):
		return append(dst, "inf"...)
	case math.IsInf(value, -1):
		return append(dst, "-inf"...)
	case magnitude >= 1e16 || magnitude != 0 && magnitude < 1e-4:
		return strconv.AppendFloat(dst, value, 'e', -1, size)
	}
	// Two decimals of up to 15 digits never share a double, so one that reads back is the shortest.
	if units := int64(magnitude*1e4 + 0.5); size == 64 && magnitude < 1e11 && float64(units)/1e4 == magnitude {
		if math.Signbit(value) {
			dst = append(dst, '-')
		}
		fraction := uint32(eightDigits(uint32(units%1e4)) >> 32)
		dst = append(AppendLong(dst, units/1e4), '.')
		dst = binary.LittleEndian.AppendUint32(dst, fraction|zeros>>32)
		return dst[:len(dst)-bits.LeadingZeros32(fraction|1)/8]
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, value, 'f', -1, size); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
