package tuple

import (
	"encoding/json/jsontext"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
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

// ParseExact reads a number such as -12.30.
func ParseExact(text string) (Exact, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || digits.BitLen() > 127 || len(fraction) > MaxPrecision || strings.ContainsAny(fraction, "+-") {
		return Exact{}, diag.New(diag.ErrData, "%s is not a decimal", diag.Quote(text))
	}
	return Exact{decimal128.FromBigInt(digits), len(fraction)}, nil
}

const secondsInDay = 24 * 60 * 60

func timeAt(t Type, v *vector.Vector, i int) time.Time {
	if t.Kind == KindDate {
		return time.Unix(v.Ints[i]*secondsInDay, 0).UTC()
	}
	if t.HasNanos() {
		return time.Unix(0, v.Ints[i]).UTC()
	}
	return time.UnixMicro(v.Ints[i]).UTC()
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
		return timeAt(t, v, i)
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

// setValue makes row i of a vector, which is not NULL, a copy of a Go value. It fails unless the
// field holds the value unchanged, but for digits below a microsecond and those of a float.
func setValue(field *Field, v *vector.Vector, i int, value any) error {
	t, ok := &field.Type, false
	switch value := value.(type) {
	case nil:
		if v.SetNull(i); field.NotNull {
			return diag.New(diag.ErrUser, "the field %s is NOT NULL, but was given nil", field.Name)
		}
		if v.Class() == vector.String {
			v.Strings[i] = ""
		}
		return nil
	case string:
		if ok = t.Kind == KindString && (vector.IsASCII(value) || utf8.ValidString(value)) || t.Kind == KindBytes; ok {
			v.Strings[i] = v.Copy(value)
		} else if t.Kind == KindJSON {
			compact := jsontext.Value(value)
			ok = compact.Compact() == nil && utf8.Valid(compact)
			v.Strings[i] = vector.Borrow(compact)
		}
	case int64:
		ok = setInteger(t, v, i, value)
	case int:
		ok = setInteger(t, v, i, int64(value))
	case int32:
		ok = setInteger(t, v, i, int64(value))
	case float64:
		ok = setFloat(t, v, i, value)
	case float32:
		ok = setFloat(t, v, i, float64(value))
	case bool:
		if ok = t.Kind == KindBool; ok {
			if v.Ints[i] = 0; value {
				v.Ints[i] = 1
			}
		}
	case []byte:
		if ok = t.Kind == KindBytes || t.Kind == KindString && utf8.Valid(value); ok {
			v.Strings[i] = v.Keep(append(v.Room(len(value)), value...))
		}
	case time.Time:
		ok = setTime(t, v, i, value)
	case Exact:
		ok = setExact(t, v, i, value)
	case time.Duration:
		ok = setDuration(t, v, i, value)
	case arrow.MonthDayNanoInterval:
		ok = setInterval(t, v, i, value)
	case []any:
		return setList(field, v, i, value)
	case map[string]any:
		return setStruct(field, v, i, value)
	}
	if !ok {
		return cannotHold(field, reflect.TypeOf(value).String())
	}
	return nil
}

func cannotHold(field *Field, goType string) error {
	return diag.New(diag.ErrUser, "the field %s is of type %s, which cannot hold the %s that it was given", field.Name, field.Type, goType)
}

func setInteger(t *Type, v *vector.Vector, i int, value int64) bool {
	switch {
	case t.IsInteger():
		v.Ints[i] = value
		return t.Kind == KindLong || value == int64(int32(value))
	case t.IsFloating():
		return setFloat(t, v, i, float64(value)) && v.Floats[i] < math.MaxInt64 && int64(v.Floats[i]) == value
	}
	return setExact(t, v, i, Exact{Unscaled: decimal128.FromI64(value)})
}

func setFloat(t *Type, v *vector.Vector, i int, value float64) bool {
	if !t.IsFloating() {
		return false
	}
	if v.Floats[i] = value; t.Kind == KindFloat {
		v.Floats[i] = float64(float32(value))
	}
	return !math.IsInf(v.Floats[i], 0) || math.IsInf(value, 0)
}

func setExact(t *Type, v *vector.Vector, i int, value Exact) bool {
	if t.Kind != KindDecimal {
		return false
	}
	if value.Scale != t.Scale {
		scaled := Exact{value.Unscaled, value.Scale - t.Scale}.Rat()
		if !scaled.IsInt() || scaled.Num().BitLen() > 127 {
			return false
		}
		value.Unscaled = decimal128.FromBigInt(scaled.Num())
	}
	v.SetDecimal(i, value.Unscaled)
	return value.Unscaled.FitsInPrecision(int32(t.Precision))
}

// setTime takes the instant for a timestamptz, and else what the value's own clock shows.
func setTime(t *Type, v *vector.Vector, i int, value time.Time) bool {
	seconds := value.Unix()
	if _, offset := value.Zone(); !t.IsZoned() {
		seconds += int64(offset)
	}
	if !t.IsTime() || max(seconds, -seconds) > vector.MaxDays*secondsInDay {
		return false
	}
	if t.HasNanos() {
		v.Ints[i] = seconds*1e9 + int64(value.Nanosecond())
		return max(seconds, -seconds) < math.MaxInt64/1_000_000_000
	}
	if v.Ints[i] = seconds*1e6 + int64(value.Nanosecond()/1e3); t.Kind == KindDate {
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

func packValue(dst []byte, field Field, value any) ([]byte, error) {
	item := vector.New(field.Type.Class(), 1)
	err := setValue(&field, item, 0, value)
	return vector.Pack(dst, item, 0), err
}

func setList(field *Field, v *vector.Vector, i int, values []any) (err error) {
	element, ok := field.Type.Element()
	if !ok {
		return cannotHold(field, "[]any")
	}
	var packed []byte
	for j := 0; j < len(values) && err == nil; j++ {
		packed, err = packValue(packed, Field{Name: field.Name, Type: element}, values[j])
	}
	v.Strings[i] = vector.Borrow(packed)
	return err
}

func setStruct(field *Field, v *vector.Vector, i int, values map[string]any) (err error) {
	members, ok := field.Type.Members()
	var packed []byte
	used := 0
	for j := 0; j < len(members) && err == nil; j++ {
		value, given := values[members[j].Name]
		if packed, err = packValue(packed, members[j], value); given {
			used++
		}
	}
	if err == nil && (!ok || used < len(values)) {
		return cannotHold(field, "map")
	}
	v.Strings[i] = vector.Borrow(packed)
	return err
}

// setDuration takes the time since midnight for a time of day.
func setDuration(t *Type, v *vector.Vector, i int, value time.Duration) bool {
	if t.Kind == KindTime {
		v.Ints[i] = value.Microseconds()
		return value >= 0 && value <= 24*time.Hour
	}
	return setInterval(t, v, i, arrow.MonthDayNanoInterval{Nanoseconds: int64(value.Truncate(time.Microsecond))})
}
