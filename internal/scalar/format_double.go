package scalar

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/pql/pql/internal/vector"
)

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
	case size == 64 && magnitude != 0 && magnitude < 1<<52:
		units, scale := shortestDecimal(magnitude)
		if value < 0 {
			units = -units
		}
		var room [longRoom]byte
		start, end := putScaled(&room, units, scale), longRoom
		for room[end-1] == '0' && room[end-2] != '.' {
			end--
		}
		return append(dst, room[start:end]...)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, value, 'f', -1, size)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

var powersOfFive = func() (powers [mostScale + 1]uint64) {
	for i, power := 0, uint64(1); i < len(powers); i, power = i+1, power*5 {
		powers[i] = power
	}
	return powers
}()

// shortestDecimal returns the number units/10^scale that reads back as a double from 1e-4 to below 2^52, and ends in the most zeros.
//
// It is Giulietti's Schubfach, whose products are exact in this range. The scale makes the gap between doubles from 1 to 10
// units. So at most one multiple of ten reads back, and if none does, the nearest whole number is the answer. The smaller gap
// below a power of two does not matter, since those in the range have at most 16 digits.
//
// For 0.1 the scale is 17, and what reads back is from 10^16 − 0.14 to 10^16 + 1.25 units. The multiple of ten there is 10^16.
func shortestDecimal(value float64) (units int64, scale int) {
	mantissa := math.Float64bits(value)&(1<<52-1) | 1<<52
	exponent := int(math.Float64bits(value)>>52) - 1075
	scale = -(exponent * 78913 >> 18) // log10(2)
	gap := powersOfFive[scale] << ((60 + exponent + scale) & 63)
	// scaled takes and gives quarters. The last bit is set if any was dropped.
	scaled := func(quarters uint64) uint64 {
		high, low := bits.Mul64(quarters<<4, gap)
		return high | (low|-low)>>63
	}
	odd := mantissa & 1 // a tie is read as the even neighbour
	least := scaled(4*mantissa-2) + odd
	middle := scaled(4 * mantissa)
	most := scaled(4*mantissa+2) - odd
	nearest := (middle + 1 + middle>>2&1) >> 2
	if round := most / 40 * 10; 4*round >= least {
		nearest = round
	}
	return int64(nearest), scale
}

// formatDoubles spells 64-bit numbers as out's strings. Those of up to seven digits and eight decimals are laid out in place:
// 12.5 is 1,250,000,000 units, which make 00000012.50000000, less the zeros at both ends.
func formatDoubles(out *vector.Vector, values []float64) {
	const point, size = 8, 17
	room := reserve(out, size*len(values))
	texts := out.Strings[:len(values)]
	for i, value := range values {
		// Two decimals of up to 15 digits never share a double, so one that reads back is the shortest.
		magnitude := math.Abs(value)
		units := int64(times(magnitude, 1e8) + 0.5)
		if magnitude >= 1e7 || float64(units)/1e8 != magnitude || uint64(units-1) < 1e4-1 {
			texts[i] = out.Keep(appendDouble(out.Room(longRoom), value, 64))
			continue
		}
		place := (*[size]byte)(room[size*i:])
		whole, fraction := eightDigits(uint32(uint64(units)/1e8)), eightDigits(uint32(uint64(units)%1e8))
		binary.LittleEndian.PutUint64(place[:], whole|zeros)
		place[point] = '.'
		binary.LittleEndian.PutUint64(place[point+1:], fraction|zeros)
		start := uint(bits.TrailingZeros64(whole|1<<56)) / 8
		place[(start-1)%8] = '-'
		start -= uint(math.Float64bits(value) >> 63)
		texts[i] = vector.Borrow(place[start : point+2+uint(bits.Len64(fraction|1)-1)/8])
	}
}
