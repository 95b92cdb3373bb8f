package tuple

import (
	"encoding/json/jsontext"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Exact is the value of a decimal: Unscaled / 10^Scale.
type Exact struct {
	Unscaled decimal128.Num
	Scale    int
}

func (e Exact) String() string { return e.Rat().FloatString(max(e.Scale, 0)) }

// Rat returns e as a fraction.
func (e Exact) Rat() *big.Rat {
	unit := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(e.Scale, -e.Scale))), nil))
	if e.Scale > 0 {
		unit.Inv(unit)
	}
	return unit.Mul(unit, new(big.Rat).SetInt(e.Unscaled.BigInt()))
}

// Float64 returns the nearest double.
func (e Exact) Float64() float64 {
	// Where a double holds both numbers exactly, their quotient is rounded only once.
	if n := int64(e.Unscaled.LowBits()); e.Unscaled == decimal128.FromI64(n) && n < 1<<53 && n > -1<<53 && e.Scale >= 0 && e.Scale <= 22 {
		return float64(n) / math.Pow10(e.Scale)
	}
	nearest, _ := e.Rat().Float64()
	return nearest
}

// rescaled returns e times 10^scale, if that is a whole number of 128 bits.
func (e Exact) rescaled(scale int) (vector.Int128, bool) {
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
	scaled := Exact{e.Unscaled, -shift}.Rat()
	if !scaled.IsInt() || scaled.Num().BitLen() > 127 {
		return vector.Int128{}, false
	}
	return decimal128.FromBigInt(scaled.Num()), true
}

// ParseExact reads a number such as -12.30.
func ParseExact(text string) (Exact, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || digits.BitLen() > 127 || len(fraction) > types.MaxPrecision || strings.ContainsAny(fraction, "+-") {
		return Exact{}, diag.New(diag.ErrData, "%s is not a decimal", diag.Quote(text))
	}
	return Exact{decimal128.FromBigInt(digits), len(fraction)}, nil
}

const secondsInDay = 24 * 60 * 60

func timeAt(t *Type, v *vector.Vector, i int) time.Time {
	if t.Kind == KindDate {
		return time.Unix(v.Ints[i]*secondsInDay, 0).UTC()
	}
	if t.HasNanos() {
		return time.Unix(0, v.Ints[i]).UTC()
	}
	return time.UnixMicro(v.Ints[i]).UTC()
}

// durationAt returns a time of day or an interval, if that has no months, which differ in length.
func durationAt(t *Type, v *vector.Vector, i int) (time.Duration, bool) {
	if t.Kind == KindTime {
		return time.Duration(v.Ints[i]) * time.Microsecond, true
	}
	micros := v.Wides[i].HighBits()
	length := time.Duration(micros) * time.Microsecond
	return length, length.Microseconds() == micros && vector.IntervalOf(v.Wides[i]).Months == 0
}

func exactAt(t *Type, v *vector.Vector, i int) Exact { return Exact{v.Decimal(i), t.Scale} }

func doubleAt(t *Type, v *vector.Vector, i int) float64 {
	switch {
	case t.IsFloating():
		return v.Floats[i]
	case t.IsInteger():
		return float64(v.Ints[i])
	}
	return exactAt(t, v, i).Float64()
}

// ValueAt returns row i of a vector as [Row.Value] does.
func ValueAt(t Type, v *vector.Vector, i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch t.Kind {
	case KindBool:
		return v.Ints[i] != 0
	case KindInt, KindLong:
		return v.Ints[i]
	case KindDecimal:
		return exactAt(&t, v, i)
	case KindFloat, KindDouble:
		return v.Floats[i]
	case KindString, KindJSON:
		return strings.Clone(v.Strings[i])
	case KindTime:
		return time.Duration(v.Ints[i]) * time.Microsecond
	case KindDate, KindTimestamp, KindTimestampTZ, KindTimestampNS, KindTimestampTZNS:
		return timeAt(&t, v, i)
	case KindInterval:
		return vector.ArrowInterval(v.Wides[i])
	default:
		return unpackedValue(t, v.Strings[i])
	}
}

func unpackedValue(t Type, packed string) any {
	next := func(t Type) any {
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
func setText(t *Type, v *vector.Vector, i int, value string) bool {
	switch t.Kind {
	case KindString:
		return v.SetASCII(i, value) || utf8.ValidString(value)
	case KindJSON:
		compact := jsontext.Value(append(v.Room(len(value)), value...))
		ok := compact.Compact() == nil && utf8.Valid(compact)
		v.Strings[i] = v.Keep(compact)
		return ok
	case KindOther:
		if fixed, ok := t.Other.(*arrow.FixedSizeBinaryType); !ok || fixed.ByteWidth != len(value) {
			return false
		}
	case KindBytes:
	default:
		return false
	}
	v.Strings[i] = v.Copy(value)
	return true
}

func setFloat(t *Type, v *vector.Vector, i int, value float64) bool {
	if t.Kind == KindFloat {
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

func setNumeral(t *Type, v *vector.Vector, i int, text string) bool {
	value, err := ParseExact(text)
	return err == nil && setExact(t, v, i, value)
}

func setExact(t *Type, v *vector.Vector, i int, value Exact) bool {
	if !readsAs(*t, KindDecimal) {
		return false
	}
	n, ok := value.rescaled(t.Scale)
	v.SetDecimal(i, n)
	switch t.Kind {
	case KindInt:
		return ok && n == widen(int32(n.LowBits()))
	case KindLong:
		return ok && n == widen(int64(n.LowBits()))
	default:
		return ok && n.FitsInPrecision(int32(t.Precision))
	}
}

// setTime takes the instant for a timestamptz, and else what the value's own clock shows.
func setTime(t *Type, v *vector.Vector, i int, value time.Time) bool {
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
	if t.Kind == KindDate {
		v.Ints[i] = seconds / secondsInDay
		return seconds%secondsInDay == 0 && value.Nanosecond() == 0
	}
	return true
}

func setInterval(t *Type, v *vector.Vector, i int, value arrow.MonthDayNanoInterval) (ok bool) {
	if t.Kind == KindInterval {
		v.Wides[i], ok = vector.IntervalOfArrow(value)
	}
	return ok
}

// setDuration takes the time since midnight for a time of day.
func setDuration(t *Type, v *vector.Vector, i int, value time.Duration) bool {
	if t.Kind == KindTime {
		v.Ints[i] = value.Microseconds()
		return value >= 0 && value <= 24*time.Hour
	}
	return setInterval(t, v, i, arrow.MonthDayNanoInterval{Nanoseconds: int64(value.Truncate(time.Microsecond))})
}
