package records

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// AreDates reports whether all of some days are in range. bitmap is working memory.
func AreDates(days []int32, bitmap *[]byte) bool {
	*bitmap = vector.Resized(*bitmap, (len(days)+7)/8)
	simd.WithinShorts(*bitmap, days, -vector.MaxDays, vector.MaxDays)
	return bitutil.CountSetBits(*bitmap, 0, len(days)) == len(days)
}

// HalfFloat returns the value of a 16-bit float. Arrow's own conversion is wrong near zero.
func HalfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	return math.Copysign(value, float64(int16(bits)))
}

// FromDurations makes intervals of counts of a unit, which is in nanoseconds.
func FromDurations[T ~int32 | ~int64](out *vector.Vector, counts []T, unit int64) error {
	micros := vector.New(vector.Int, out.Len())
	micros.AddNulls(out)
	fillInts(micros, counts)
	err := ToMicros(micros, unit)
	for i, length := range micros.Ints {
		out.Wides[i] = vector.Elapsed(length)
	}
	return err
}

// ToMicros converts timestamps from a unit of the given nanoseconds.
func ToMicros(v *vector.Vector, unit int64) error {
	return Rescale(v, max(unit/1000, 1), max(1000/unit, 1), vector.MaxDays*scalar.Day)
}

// ToClock converts times of day from a unit of the given nanoseconds.
func ToClock(v *vector.Vector, unit int64) error {
	err := ToMicros(v, unit)
	for i, clock := range v.Ints {
		if v.IsNull(i) {
			v.Ints[i] = 0
		} else if err == nil && uint64(clock) > scalar.Day {
			return &rowError{i, "a time of day is out of range"}
		}
	}
	return err
}

// Rescale multiplies and divides the times in a vector. It fails on any that would lose digits or lie beyond limit.
func Rescale(v *vector.Vector, times, over, limit int64) error {
	limit /= times
	if times == 1 && over == 1 && simd.AllWithin(v.Ints, limit) {
		return nil
	}
	for i, value := range v.Ints {
		whole := value
		if over > 1 {
			whole /= over
		}
		v.Ints[i] = whole * times
		switch {
		case whole*over == value && whole <= limit && whole >= -limit:
		case v.IsNull(i):
			v.Ints[i] = 0
		case whole*over != value:
			return &rowError{i, fmt.Sprintf("the time %d has finer digits than its type in PQL holds", value)}
		default:
			return &rowError{i, fmt.Sprintf("the time %d is out of range", value)}
		}
	}
	return nil
}

// BigEndian reads a number in two's complement, if it fits 128 bits.
func BigEndian(raw []byte) (_ vector.Int128, fits bool) {
	var high, low int64
	if len(raw) > 0 && raw[0] >= 0x80 {
		high, low = -1, -1
	}
	for _, b := range raw {
		if high<<8>>8 != high {
			return vector.Int128{}, false
		}
		high, low = high<<8|int64(uint64(low)>>56), low<<8|int64(b)
	}
	return decimal128.New(high, uint64(low)), true
}

// CheckDigits fails on a decimal that has more than its type allows. Arithmetic relies on that bound.
func CheckDigits(v *vector.Vector, t types.Type) error {
	if t.IsShortDecimal() && simd.AllWithin(v.Ints, int64(scalar.Pow10(t.Precision).LowBits())-1) {
		return nil
	}
	for i := range v.Len() {
		if !scalar.Fits(v.Decimal(i), t.Precision) && !v.IsNull(i) {
			return tooManyDigits(i, t)
		}
	}
	return nil
}

func tooManyDigits(row int, t types.Type) error {
	return &rowError{row, fmt.Sprintf("a value has more digits than its type, %s, allows", t)}
}

// CheckJSON fails on a string that is not JSON, and puts each on one line.
func CheckJSON(v *vector.Vector) error {
	if row := (scalar.Spelling{}).Parse(types.JSON, v, v, 0); row < v.Len() {
		return &rowError{row, "a value is marked as JSON, and is not"}
	}
	return nil
}

// CheckUTF8 fails on a string that is not valid.
func CheckUTF8(v *vector.Vector) error {
	for i, text := range v.Strings {
		if !vector.IsASCII(text) && !utf8.ValidString(text) && !v.IsNull(i) {
			return &rowError{i, "a string is not valid UTF-8"}
		}
	}
	return nil
}
