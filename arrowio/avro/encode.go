package avro

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// The branches of a written union, as varints.
const nullBranch, valueBranch = 0, 2

// encoder spells the values of one type, as [schemaOf] describes them. It is one worker's.
type encoder struct {
	typ types.Type
	// members are those of a struct. items is of a list's elements, or of a map's values.
	members []*encoder
	items   *encoder
	isMap   bool
	// unpacked holds a value that lies within a nested one.
	unpacked vector.Vector
}

func newEncoder(t types.Type) *encoder {
	e := &encoder{typ: t}
	members, _ := t.Members()
	for _, member := range members {
		e.members = append(e.members, newEncoder(member.Type))
	}
	if value, isMap := mapValue(t); isMap {
		e.items = newEncoder(value)
		e.isMap = true
	} else if element, isList := t.Element(); isList {
		e.items = newEncoder(element)
	}
	return e
}

func appendString(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func (e *encoder) appendNullable(dst []byte, v *vector.Vector, row int) ([]byte, error) {
	if e.typ.Kind == types.KindNull {
		return dst, nil
	}
	if v.IsNull(row) {
		return append(dst, nullBranch), nil
	}
	dst = append(dst, valueBranch)
	switch e.typ.Kind {
	case types.KindBool:
		return append(dst, byte(v.Ints[row])), nil
	case types.KindFloat:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row]))), nil
	case types.KindDouble:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row])), nil
	case types.KindString, types.KindBytes, types.KindJSON:
		return appendString(dst, v.Strings[row]), nil
	case types.KindDecimal:
		return appendDecimal(dst, v.Decimal(row)), nil
	case types.KindInterval:
		return appendDuration(dst, v, row)
	case types.KindOther:
		return e.appendOther(dst, v.Strings[row])
	}
	return binary.AppendVarint(dst, v.Ints[row]), nil
}

func appendDecimal(dst []byte, value vector.Int128) []byte {
	var room [16]byte
	binary.BigEndian.PutUint64(room[:], uint64(value.HighBits()))
	binary.BigEndian.PutUint64(room[8:], value.LowBits())
	digits := room[:]
	for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) { // it only repeats the sign
		digits = digits[1:]
	}
	return append(binary.AppendVarint(dst, int64(len(digits))), digits...)
}

func appendDuration(dst []byte, v *vector.Vector, row int) ([]byte, error) {
	interval := vector.IntervalOf(v.Wides[row])
	for _, part := range []int64{interval.Months, interval.Days, interval.Micros / scalar.Millisecond} {
		if part < 0 || part > math.MaxUint32 || interval.Micros%scalar.Millisecond != 0 {
			return dst, fmt.Errorf("the interval %s is no Avro duration, which counts months, days and milliseconds from 0 to 2^32", scalar.Text(types.Interval, v, row))
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst, nil
}

func (e *encoder) appendOther(dst []byte, packed string) (_ []byte, err error) {
	if !e.typ.IsNested() {
		return appendString(dst, packed), nil
	}
	if e.items != nil {
		return e.appendItems(dst, packed)
	}
	for i := 0; i < len(e.members) && err == nil; i++ {
		dst, packed, err = e.members[i].appendPacked(dst, packed)
	}
	return dst, err
}

func (e *encoder) appendItems(dst []byte, packed string) (_ []byte, err error) {
	var count int64
	for rest := packed; rest != ""; count++ {
		_, _, rest = vector.CutItem(rest)
	}
	if count > 0 {
		dst = binary.AppendVarint(dst, count)
	}
	for packed != "" && err == nil {
		if !e.isMap {
			dst, packed, err = e.items.appendPacked(dst, packed)
			continue
		}
		entry, _, rest := vector.CutItem(packed)
		key, _, value := vector.CutItem(entry)
		dst, _, err = e.items.appendPacked(appendString(dst, key), value)
		packed = rest
	}
	return append(dst, 0), err
}

// appendPacked spells the first item of packed, and returns the others.
func (e *encoder) appendPacked(dst []byte, packed string) (_ []byte, rest string, err error) {
	e.unpacked.Reset(e.typ.Class(), 1)
	rest = vector.Unpack(&e.unpacked, 0, packed)
	dst, err = e.appendNullable(dst, &e.unpacked, 0)
	return dst, rest, err
}
