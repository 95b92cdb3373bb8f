package records

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// rowError is a value of an Arrow array that its type in PQL cannot hold.
type rowError struct {
	Row    int
	Reason string
}

func (e *rowError) Error() string { return e.Reason }

func fill[From any, To vector.Element](out *vector.Vector, values []From, convert func(From) To) {
	results := vector.Values[To](out)
	for i, value := range values[:len(results)] {
		results[i] = convert(value)
	}
}

func fillInts[From ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](out *vector.Vector, values []From) {
	for i, value := range values[:len(out.Ints)] {
		out.Ints[i] = int64(value)
	}
}

// checkLength refuses one that only a damaged file can claim. A real value takes at least a bit.
func checkLength(data arrow.ArrayData) error {
	const unchecked = 1 << 20
	if n := data.Len(); n > unchecked && uint64(n/8) > data.SizeInBytes() {
		return &rowError{0, fmt.Sprintf("an array is damaged: it claims %d values, more than its bytes can hold", n)}
	}
	return nil
}

// fromArrow makes out the values of an array, as the type that [types.TypeOf] gives. Strings point into the
// array. Its error is a *[rowError].
func fromArrow(out *vector.Vector, source arrow.Array) error {
	t, n := types.TypeOf(source.DataType()), source.Len()
	if err := checkLength(source.Data()); err != nil {
		return err
	}
	out.Reset(t.Class(), n)
	if n == 0 {
		return nil
	}
	if isText(source.DataType()) {
		return fromTexts(out, source, nil)
	}
	copyNulls(out, source, nil)
	switch a := source.(type) {
	case *array.Null:
		out.Clear(0)
	case *array.Boolean:
		for i := range n {
			out.Ints[i] = 0
			if a.Value(i) {
				out.Ints[i] = 1
			}
		}
	case *array.Int8:
		fillInts(out, a.Int8Values())
	case *array.Int16:
		fillInts(out, a.Int16Values())
	case *array.Int32:
		simd.Widen(out.Ints, a.Int32Values()[:n])
	case *array.Int64:
		copy(out.Ints, a.Int64Values()[:n])
	case *array.Uint8:
		fillInts(out, a.Uint8Values())
	case *array.Uint16:
		fillInts(out, a.Uint16Values())
	case *array.Uint32:
		fillInts(out, a.Uint32Values())
	case *array.Uint64:
		fill(out, a.Uint64Values(), decimal128.FromU64)
	case *array.Float16:
		for i := range n {
			out.Floats[i] = HalfFloat(a.Value(i).Uint16())
		}
	case *array.Float32:
		fill(out, a.Float32Values(), func(value float32) float64 { return float64(value) })
	case *array.Float64:
		copy(out.Floats, a.Float64Values()[:n])
	case *array.Date32:
		fillInts(out, a.Date32Values())
		return Rescale(out, 1, 1, vector.MaxDays)
	case *array.Date64:
		fillInts(out, a.Date64Values())
		return Rescale(out, 1, scalar.Day/scalar.Millisecond, vector.MaxDays)
	case *array.Duration:
		return FromDurations(out, a.DurationValues(), int64(a.DataType().(*arrow.DurationType).Unit.Multiplier()))
	case *array.Timestamp:
		fillInts(out, a.TimestampValues())
		if t.HasNanos() {
			return nil
		}
		return ToMicros(out, int64(a.DataType().(*arrow.TimestampType).Unit.Multiplier()))
	case *array.Time32:
		fillInts(out, a.Time32Values())
		return ToClock(out, int64(a.DataType().(*arrow.Time32Type).Unit.Multiplier()))
	case *array.Time64:
		fillInts(out, a.Time64Values())
		return ToClock(out, int64(a.DataType().(*arrow.Time64Type).Unit.Multiplier()))
	default:
		return fromArrowOther(out, t, source)
	}
	return nil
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

// CheckJSON fails on a string that is none, and puts each on one line.
func CheckJSON(v *vector.Vector) error {
	if row := (scalar.Spelling{}).Parse(types.JSON, v, v, 0); row < v.Len() {
		return &rowError{row, "a value is marked as JSON, and is not"}
	}
	return nil
}

func fromArrowOther(out *vector.Vector, t types.Type, source arrow.Array) error {
	if out.Class() == vector.String {
		clear(out.Strings)
	}
	switch a := source.(type) {
	case array.ExtensionArray:
		return fromArrow(out, a.Storage())
	case *array.Dictionary:
		return fromDictionary(out, a)

	case *array.MonthDayNanoInterval:
		for i := range out.Wides {
			var ok bool
			if out.Wides[i], ok = vector.IntervalOfArrow(a.Value(i)); !ok && !out.IsNull(i) {
				return &rowError{i, "an interval is too long, or has digits below a microsecond"}
			}
		}
	case array.ListLike, *array.Struct:
		return fromNested(out, source)
	default:
		return fromFixedWidth(out, t, source)
	}
	return nil
}

func fromFixedWidth(out *vector.Vector, t types.Type, source arrow.Array) error {
	fixed, ok := source.DataType().(arrow.FixedWidthDataType)
	if !ok {
		return &rowError{0, fmt.Sprintf("PQL does not read the Arrow type %s", source.DataType())}
	}
	if t.IsShortDecimal() && !out.HasNulls() && narrowAll(out.Ints, source.(*array.Decimal128).Values()) {
		return CheckDigits(out, t)
	}
	if t.Kind == types.KindDecimal {
		for i, value := range source.(*array.Decimal128).Values()[:out.Len()] {
			out.SetDecimal(i, value)
			if !scalar.Fits(value, t.Precision) && !out.IsNull(i) {
				return tooManyDigits(i, t)
			}
		}
		return nil
	}
	width := fixed.Bytes()
	data := vector.Borrow(source.Data().Buffers()[1].Bytes())[source.Data().Offset()*width:]
	for i := range out.Strings {
		out.Strings[i] = data[i*width : (i+1)*width]
	}
	return nil
}

func fromDictionary(out *vector.Vector, a *array.Dictionary) error {
	picks, values := make([]int32, a.Len()), new(vector.Vector)
	for i := range picks {
		picks[i] = -1
		if !a.IsNull(i) {
			picks[i] = int32(a.GetValueIndex(i))
		}
	}
	if dictionary := a.Dictionary(); dictionary.Len() <= 4*len(picks) {
		err := fromArrow(values, dictionary)
		out.Take(values, picks)
		return err
	}
	// Of a large dictionary, only the entries in use are converted.
	out.Resize(0)
	for _, pick := range picks {
		if pick < 0 {
			values.Reset(out.Class(), 1)
			values.Clear(0)
		} else if err := fromSlice(values, a.Dictionary(), int64(pick), int64(pick)+1); err != nil {
			return err
		}
		out.Append(values)
	}
	return nil
}

func fromSlice(out *vector.Vector, source arrow.Array, from, to int64) error {
	part := array.NewSlice(source, from, to)
	defer part.Release()
	return fromArrow(out, part)
}

// narrowAll reports whether all the values fit 64 bits.
func narrowAll(out []int64, values []vector.Int128) bool {
	var lost int64
	for i, value := range values[:len(out)] {
		out[i] = int64(value.LowBits())
		lost |= value.HighBits() ^ int64(value.LowBits())>>63
	}
	return lost == 0
}
