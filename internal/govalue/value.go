package govalue

import (
	"encoding/json/jsontext"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// rescaled returns e times 10^scale, if that is a whole number of 128 bits.
func rescaled(e types.Exact, scale int) (vector.Int128, bool) {
	shift := scale - e.Scale
	n := int64(e.Unscaled.LowBits())
	isShort := e.Unscaled == decimal128.FromI64(n) && max(shift, -shift) <= types.ShortPrecision
	switch {
	case shift == 0:
		return e.Unscaled, true
	case isShort && shift > 0:
		return e.Unscaled.IncreaseScaleBy(int32(shift)), true
	case isShort:
		unit := int64(math.Pow10(-shift))
		return decimal128.FromI64(n / unit), n%unit == 0
	}
	scaled := types.Exact{Unscaled: e.Unscaled, Scale: -shift}.Rat()
	if !scaled.IsInt() || scaled.Num().BitLen() > 127 {
		return vector.Int128{}, false
	}
	return decimal128.FromBigInt(scaled.Num()), true
}

const secondsInDay = 24 * 60 * 60

// TimeAt returns row i of a date or a timestamp, in UTC.
func TimeAt(t *types.Type, v *vector.Vector, i int) time.Time {
	if t.Kind == types.KindDate {
		return time.Unix(v.Ints[i]*secondsInDay, 0).UTC()
	}
	if t.HasNanos() {
		return time.Unix(0, v.Ints[i]).UTC()
	}
	return time.UnixMicro(v.Ints[i]).UTC()
}

// durationAt returns a time of day or an interval, if that has no months, which differ in length.
func durationAt(t *types.Type, v *vector.Vector, i int) (time.Duration, bool) {
	if t.Kind == types.KindTime {
		return time.Duration(v.Ints[i]) * time.Microsecond, true
	}
	micros := v.Wides[i].HighBits()
	length := time.Duration(micros) * time.Microsecond
	return length, length.Microseconds() == micros && vector.IntervalOf(v.Wides[i]).Months == 0
}

// ExactAt returns row i of an integer or a decimal.
func ExactAt(t *types.Type, v *vector.Vector, i int) types.Exact {
	return types.Exact{Unscaled: v.Decimal(i), Scale: t.Scale}
}

// DoubleAt returns the double nearest to row i of a number.
func DoubleAt(t *types.Type, v *vector.Vector, i int) float64 {
	switch {
	case t.IsFloating():
		return v.Floats[i]
	case t.IsInteger():
		return float64(v.Ints[i])
	}
	return ExactAt(t, v, i).Float64()
}

// ValueAt returns row i of a vector as the Go type that tuple.Row.Value lists.
func ValueAt(t types.Type, v *vector.Vector, i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch t.Kind {
	case types.KindBool:
		return v.Ints[i] != 0
	case types.KindInt, types.KindLong:
		return v.Ints[i]
	case types.KindDecimal:
		return ExactAt(&t, v, i)
	case types.KindFloat, types.KindDouble:
		return v.Floats[i]
	case types.KindString, types.KindJSON:
		return strings.Clone(v.Strings[i])
	case types.KindTime:
		return time.Duration(v.Ints[i]) * time.Microsecond
	case types.KindDate, types.KindTimestamp, types.KindTimestampTZ, types.KindTimestampNS, types.KindTimestampTZNS:
		return TimeAt(&t, v, i)
	case types.KindInterval:
		return vector.ArrowInterval(v.Wides[i])
	default:
		return unpackedValue(t, v.Strings[i])
	}
}

func unpackedValue(t types.Type, packed string) any {
	next := func(t types.Type) any {
		item := vector.New(t.Class(), 1)
		packed = vector.Unpack(item, 0, packed)
		return ValueAt(t, item, 0)
	}
	if element, ok := t.Element(); ok {
		list := []any{}
		for packed != "" {
			list = append(list, next(element))
		}
		return list
	}
	if members, ok := t.Members(); ok {
		values := make(map[string]any, len(members))
		for _, member := range members {
			values[member.Name] = next(member.Type)
		}
		return values
	}
	return []byte(packed)
}

// The functions below set row i of a vector of type t, and report whether that holds the value unchanged, but for digits
// below a microsecond and those that a float lacks.

// setText copies text or bytes.
func setText(t *types.Type, v *vector.Vector, i int, value string) bool {
	switch t.Kind {
	case types.KindString:
		return v.SetASCII(i, value) || utf8.ValidString(value)
	case types.KindJSON:
		compact := jsontext.Value(append(v.Room(len(value)), value...))
		ok := compact.Compact() == nil && utf8.Valid(compact)
		v.Strings[i] = v.Keep(compact)
		return ok
	case types.KindOther:
		if fixed, ok := t.Other.(*arrow.FixedSizeBinaryType); !ok || fixed.ByteWidth != len(value) {
			return false
		}
	case types.KindBytes:
	default:
		return false
	}
	v.Strings[i] = v.Copy(value)
	return true
}

func setFloat(t *types.Type, v *vector.Vector, i int, value float64) bool {
	if t.Kind == types.KindFloat {
		v.Floats[i] = float64(float32(value))
		return inFloatRange(value)
	}
	v.Floats[i] = value
	return true
}

// inFloatRange reports whether a value is neither too large for a float32, nor so small that it would be zero.
func inFloatRange(value float64) bool {
	rounded := float64(float32(value))
	return rounded == value || rounded != 0 && !math.IsInf(rounded, 0)
}

func setNumeral(t *types.Type, v *vector.Vector, i int, text string) bool {
	value, err := types.ParseExact(text)
	return err == nil && setExact(t, v, i, value)
}

func setExact(t *types.Type, v *vector.Vector, i int, value types.Exact) bool {
	if !ReadsAs(*t, types.KindDecimal) {
		return false
	}
	n, ok := rescaled(value, t.Scale)
	v.SetDecimal(i, n)
	switch t.Kind {
	case types.KindInt:
		return ok && n == widen(int32(n.LowBits()))
	case types.KindLong:
		return ok && n == widen(int64(n.LowBits()))
	default:
		return ok && n.FitsInPrecision(int32(t.Precision))
	}
}

// setTime takes the instant for a timestamptz, and else what the value's own clock shows.
func setTime(t *types.Type, v *vector.Vector, i int, value time.Time) bool {
	seconds := value.Unix()
	if !t.IsZoned() {
		_, offset := value.Zone()
		seconds += int64(offset)
	}
	if !t.IsTime() || max(seconds, -seconds) > vector.MaxDays*secondsInDay {
		return false
	}
	if t.HasNanos() {
		v.Ints[i] = seconds*1e9 + int64(value.Nanosecond())
		return max(seconds, -seconds) < math.MaxInt64/1_000_000_000
	}
	v.Ints[i] = seconds*1e6 + int64(value.Nanosecond()/1e3)
	if t.Kind == types.KindDate {
		v.Ints[i] = seconds / secondsInDay
		return seconds%secondsInDay == 0 && value.Nanosecond() == 0
	}
	return true
}

func setInterval(t *types.Type, v *vector.Vector, i int, value arrow.MonthDayNanoInterval) (ok bool) {
	if t.Kind == types.KindInterval {
		v.Wides[i], ok = vector.IntervalOfArrow(value)
	}
	return ok
}

// setDuration takes the time since midnight for a time of day.
func setDuration(t *types.Type, v *vector.Vector, i int, value time.Duration) bool {
	if t.Kind == types.KindTime {
		v.Ints[i] = value.Microseconds()
		return value >= 0 && value <= 24*time.Hour
	}
	return setInterval(t, v, i, arrow.MonthDayNanoInterval{Nanoseconds: int64(value.Truncate(time.Microsecond))})
}

// ReadsAs reports whether a field of type t can be read as the Go type for wanted.
func ReadsAs(t types.Type, wanted types.Kind) bool {
	switch wanted {
	case types.KindLong:
		return t.IsInteger()
	case types.KindDouble:
		return t.IsNumber()
	case types.KindDecimal:
		return t.IsNumber() && !t.IsFloating()
	case types.KindString, types.KindBytes:
		return t.Kind == types.KindString || t.Kind == types.KindBytes || t.Kind == types.KindJSON
	case types.KindTimestamp:
		return t.IsTime()
	default:
		return t.Kind == wanted
	}
}
