package records

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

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

// fromArrow fills out with the values of an array, as the type that [types.TypeOf] gives. Strings point into the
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
	codes := make([]int32, a.Len())
	values := new(vector.Vector)
	for i := range codes {
		codes[i] = -1
		if !a.IsNull(i) {
			codes[i] = int32(a.GetValueIndex(i))
		}
	}
	if dictionary := a.Dictionary(); dictionary.Len() <= 4*len(codes) {
		err := fromArrow(values, dictionary)
		out.Take(values, codes)
		return err
	}
	// Of a large dictionary, only the entries in use are converted.
	out.Resize(0)
	for _, code := range codes {
		if code < 0 {
			values.Reset(out.Class(), 1)
			values.Clear(0)
		} else if err := fromSlice(values, a.Dictionary(), int64(code), int64(code)+1); err != nil {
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
