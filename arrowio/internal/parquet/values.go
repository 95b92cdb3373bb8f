package parquet

import (
	"encoding/binary"
	"errors"
	"uuid"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var errMismatch = errors.New("its stored values do not match its type")

// decode fills out from n stored values, of which the first is given: with the selected ones, or all if selection is nil.
// Strings point into the page.
func (l *leafType) decode(out *vector.Vector, stored *storedValues, from, n int, selection []int32) error {
	if l.refusal != "" {
		return errors.New(l.refusal)
	}
	if selection != nil {
		return l.decodeSelected(out, stored, from, n, selection)
	}
	out.Reset(l.typ.Class(), n)
	switch kind := stored.Kind(); {
	case n == 0:
	case kind == encoding.ByteArray || kind == encoding.FixedLenByteArray || l.typ.Kind == types.KindOther:
		return l.decodeBytes(out, stored, from, nil)
	case kind == encoding.Int32:
		return decodeIntegers(l, out, stored.Int32()[from:from+n], 1<<32-1)
	case kind == encoding.Int64:
		return decodeIntegers(l, out, stored.Int64()[from:from+n], 1<<64-1)
	case kind == encoding.Double && out.Class() == vector.Float:
		copy(out.Floats, stored.Double()[from:from+n])
	case kind == encoding.Float && out.Class() == vector.Float:
		for i, value := range stored.Float()[from : from+n] {
			out.Floats[i] = float64(value)
		}
	case kind == encoding.Boolean && l.typ.Kind == types.KindBool:
		bits := stored.Boolean()
		for i := range n {
			out.Ints[i] = int64(bits[(from+i)/8] >> ((from + i) % 8) & 1)
		}
	case kind == encoding.Int96 && l.typ.Kind == types.KindTimestamp:
		const julian1970 = 2_440_588
		for i, value := range stored.Int96()[from : from+n] {
			nanos, days := int64(value[0])|int64(value[1])<<32, int64(int32(value[2]))-julian1970
			out.Ints[i] = days*scalar.Day + nanos/1000
			if nanos%1000 != 0 || max(days, -days) > vector.MaxDays {
				return errors.New("a timestamp is out of range, or has digits below a microsecond")
			}
		}
	default:
		return errMismatch
	}
	return nil
}

// decodeSelected gathers the selected values as they are stored, and decodes those.
func (l *leafType) decodeSelected(out *vector.Vector, from *storedValues, first, n int, selection []int32) error {
	var selected storedValues
	switch kind := from.Kind(); {
	case kind == encoding.ByteArray || kind == encoding.FixedLenByteArray || l.typ.Kind == types.KindOther:
		out.Reset(l.typ.Class(), len(selection))
		return l.decodeBytes(out, from, first, selection)
	case kind == encoding.Int32:
		from.shorts = vector.Gather(from.shorts, from.Int32()[first:first+n], selection)
		selected.Values = encoding.Int32Values(from.shorts)
	case kind == encoding.Int64:
		from.longs = vector.Gather(from.longs, from.Int64()[first:first+n], selection)
		selected.Values = encoding.Int64Values(from.longs)
	case kind == encoding.Double:
		from.doubles = vector.Gather(from.doubles, from.Double()[first:first+n], selection)
		selected.Values = encoding.DoubleValues(from.doubles)
	default:
		if err := l.decode(from.all.Get(), from, first, n, nil); err != nil {
			return err
		}
		out.Take(from.all.Get(), selection)
		return nil
	}
	return l.decode(out, &selected, 0, len(selection), nil)
}

func decodeIntegers[T int32 | int64](l *leafType, out *vector.Vector, values []T, unsignedMask uint64) error {
	switch {
	case l.typ.Kind == types.KindInterval:
		return records.FromDurations(out, values, l.unit)
	case out.Class() == vector.Wide:
		for i, value := range values {
			out.Wides[i] = scalar.Widen(int64(value))
			if l.unsigned {
				out.Wides[i] = decimal128.FromU64(uint64(value) & unsignedMask)
			}
		}
		return records.CheckDigits(out, l.typ)
	case out.Class() != vector.Int:
		return errMismatch
	case !l.unsigned:
		unsignedMask = 1<<64 - 1
	}
	if same, ok := any(values).([]int64); ok {
		copy(out.Ints, same)
	} else if short, ok := any(values).([]int32); ok && !l.unsigned {
		simd.Widen(out.Ints, short)
	} else {
		ints := out.Ints[:len(values)]
		for i, value := range values {
			ints[i] = int64(uint64(value) & unsignedMask)
		}
	}
	switch {
	case l.typ.Kind == types.KindDecimal:
		return records.CheckDigits(out, l.typ)
	case l.typ.HasNanos():
	case l.typ.Kind == types.KindTime:
		return records.ToClock(out, l.unit)
	case l.unit > 0:
		return records.ToMicros(out, l.unit)
	case l.typ.Kind == types.KindDate:
		return records.Rescale(out, 1, 1, vector.MaxDays)
	}
	return nil
}

func (l *leafType) decodeBytes(out *vector.Vector, stored *storedValues, from int, selection []int32) error {
	texts := out
	if out.Class() != vector.String {
		texts = stored.all.Get()
		texts.Reset(vector.String, out.Len())
	}
	data, offsets := stored.Data()
	all := vector.Borrow(data)
	width := 4 // of a value, or -1 if it varies
	switch stored.Kind() {
	case encoding.FixedLenByteArray:
		_, width = stored.FixedLenByteArray()
	case encoding.Int64:
		width = 8
	case encoding.ByteArray:
		width = -1
		offsets = offsets[from:]
		if !vector.SetSubstrings(texts, all, offsets, int(stored.gap), selection) {
			return errCutShort
		}
	default:
	}
	for i := 0; i < out.Len() && width >= 0; i++ {
		at := from + i
		if selection != nil {
			at = from + int(selection[i])
		}
		texts.Strings[i] = all[at*width : (at+1)*width]
	}
	if l.typ.Kind == types.KindJSON {
		return records.CheckJSON(out)
	}
	if l.typ.Kind == types.KindString && !l.isUUID {
		if width < 0 && selection == nil && vector.IsASCII(all[offsets[0]:offsets[out.Len()]]) {
			return nil
		}
		return records.CheckUTF8(out)
	}
	for i := 0; i < out.Len() && (texts != out || l.isUUID); i++ {
		if !l.convertBytes(out, i, vector.BorrowBytes(texts.Strings[i])) {
			return errMismatch
		}
	}
	if l.typ.Kind == types.KindDecimal {
		return records.CheckDigits(out, l.typ)
	}
	return nil
}

func (l *leafType) convertBytes(out *vector.Vector, i int, raw []byte) (ok bool) {
	le := binary.LittleEndian
	switch {
	case l.isUUID && len(raw) == 16:
		out.Strings[i] = out.Copy(uuid.UUID(raw).String())
	case l.typ.Kind == types.KindFloat && len(raw) == 2:
		out.Floats[i] = records.HalfFloat(le.Uint16(raw))
	case l.typ.Kind == types.KindInterval && len(raw) == 12:
		out.Wides[i], ok = vector.Interval{Months: int64(int32(le.Uint32(raw))), Days: int64(int32(le.Uint32(raw[4:]))), Micros: int64(le.Uint32(raw[8:])) * scalar.Millisecond}.Pack()
		return ok
	case l.typ.Kind == types.KindDecimal && len(raw) > 0:
		value, fits := records.BigEndian(raw)
		out.SetDecimal(i, value)
		return fits && (out.Class() == vector.Wide || value.HighBits() == int64(value.LowBits())>>63)
	default:
		return false
	}
	return true
}
