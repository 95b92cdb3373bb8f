package tuple

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/tuple/vector"
)

// Record returns a copy of the batch as an Arrow record, whose schema is from [Schema.Arrow].
// Its memory is Go's, so it need not be released.
func (b *Batch) Record(schema *arrow.Schema) arrow.Record {
	arrays := make([]arrow.Array, len(b.Columns))
	for i, column := range b.Columns {
		arrays[i] = array.MakeFromData(arrowData(schema.Field(i).Type, column))
	}
	return array.NewRecord(schema, arrays, int64(b.Len))
}

func converted[From, To any](values []From, convert func(From) To) []To {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = convert(value)
	}
	return out
}

func arrowData(dt arrow.DataType, v *vector.Vector) arrow.ArrayData {
	n := v.Len()
	buffers := []*memory.Buffer{nil}
	if v.HasNulls() {
		buffers[0] = memory.NewBufferBytes(slices.Clone(v.Validity()))
	}
	add := func(data []byte) { buffers = append(buffers, memory.NewBufferBytes(data)) }
	var children []arrow.ArrayData
	switch t := TypeOf(dt); t.Kind {
	case KindNull:
		return array.NewNull(n).Data()
	case KindBool:
		bits := make([]byte, (n+7)/8)
		for i, value := range v.Ints {
			bitutil.SetBitTo(bits, i, value != 0)
		}
		add(bits)
	case KindInt, KindDate:
		add(arrow.GetBytes(converted(v.Ints, func(value int64) int32 { return int32(value) })))
	case KindLong, KindTimestamp, KindTimestampTZ, KindTimestampNS, KindTimestampTZNS, KindTime:
		add(arrow.GetBytes(slices.Clone(v.Ints)))
	case KindFloat:
		add(arrow.GetBytes(converted(v.Floats, func(value float64) float32 { return float32(value) })))
	case KindDouble:
		add(arrow.GetBytes(slices.Clone(v.Floats)))
	case KindDecimal:
		if t.IsShortDecimal() {
			add(arrow.GetBytes(converted(v.Ints, decimal128.FromI64)))
		} else {
			add(arrow.GetBytes(slices.Clone(v.Wides)))
		}
	case KindInterval:
		intervals := make([]arrow.MonthDayNanoInterval, n)
		for i := range intervals {
			intervals[i] = vector.ArrowInterval(v.Wides[i])
		}
		add(arrow.GetBytes(intervals))
	case KindString, KindBytes:
		offsets, data := joinStrings(v)
		add(arrow.GetBytes(offsets))
		add(data)
	default:
		var data []byte
		if data, children = unpackOther(t, v); data != nil {
			add(data)
		}
	}
	return array.NewData(dt, n, buffers, children, v.NullCount(), 0)
}

func joinStrings(v *vector.Vector) (offsets []int32, data []byte) {
	size := 0
	for _, text := range v.Strings {
		size += len(text)
	}
	offsets, data = make([]int32, len(v.Strings)+1), make([]byte, 0, size)
	for i, text := range v.Strings {
		if !v.IsNull(i) {
			data = append(data, text...)
		}
		offsets[i+1] = int32(len(data))
	}
	return offsets, data
}

// UnpackList returns the elements of all the lists in a vector, and where each list starts among them.
func UnpackList(element Type, lists *vector.Vector) (elements *vector.Vector, offsets []int32) {
	elements, offsets = vector.New(element.Class(), 0), make([]int32, lists.Len()+1)
	for i, packed := range lists.Strings {
		for packed != "" && !lists.IsNull(i) {
			elements.Resize(elements.Len() + 1)
			packed = vector.Unpack(elements, elements.Len()-1, packed)
		}
		offsets[i+1] = int32(elements.Len())
	}
	return elements, offsets
}

// UnpackStruct returns a vector for each member of the structs in a vector. Those of a NULL are NULL.
func UnpackStruct(members Schema, structs *vector.Vector) []*vector.Vector {
	columns, rest := make([]*vector.Vector, len(members)), slices.Clone(structs.Strings)
	for j, member := range members {
		columns[j] = vector.New(member.Type.Class(), len(rest))
		columns[j].AddNulls(structs)
		for i := range rest {
			if !structs.IsNull(i) {
				rest[i] = vector.Unpack(columns[j], i, rest[i])
			}
		}
	}
	return columns
}

func unpackOther(t Type, v *vector.Vector) (data []byte, children []arrow.ArrayData) {
	if element, ok := t.Element(); ok {
		elements, offsets := UnpackList(element, v)
		return arrow.GetBytes(offsets), []arrow.ArrayData{arrowData(t.Other.(arrow.ListLikeType).Elem(), elements)}
	}
	if members, ok := t.Members(); ok {
		for j, column := range UnpackStruct(members, v) {
			children = append(children, arrowData(members[j].Type.Arrow(), column))
		}
		return nil, children
	}
	width := t.Other.(arrow.FixedWidthDataType).Bytes()
	data = make([]byte, width*v.Len())
	for i, raw := range v.Strings {
		copy(data[i*width:(i+1)*width], raw)
	}
	return data, nil
}
