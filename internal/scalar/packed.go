package scalar

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// A value of tuple.KindOther is packed into a string, so that it moves as any string does.
// A list is its elements and a struct is its members, one item after another. An item is its length
// plus one as a varint, or zero for NULL, and then its bytes. Any other type is its Arrow bytes.

// PackNull appends a NULL item.
func PackNull(dst []byte) []byte { return append(dst, 0) }

// PackString appends an item of the String class.
func PackString(dst []byte, value string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))+1), value...)
}

// Pack appends row i of v as an item.
func Pack(dst []byte, v *vector.Vector, i int) []byte {
	if v.IsNull(i) {
		return PackNull(dst)
	}
	le := binary.LittleEndian
	switch v.Class() {
	case vector.Int:
		return le.AppendUint64(append(dst, 8+1), uint64(v.Ints[i]))
	case vector.Float:
		return le.AppendUint64(append(dst, 8+1), math.Float64bits(v.Floats[i]))
	case vector.Wide:
		return le.AppendUint64(le.AppendUint64(append(dst, 16+1), v.Wides[i].LowBits()), uint64(v.Wides[i].HighBits()))
	default:
		return PackString(dst, v.Strings[i])
	}
}

// CutItem splits the first item off a packed value.
func CutItem(packed string) (item string, null bool, rest string) {
	size, at := uint64(packed[0]), 1
	if size >= 0x80 {
		size, at = binary.Uvarint(vector.BorrowBytes(packed))
	}
	if size == 0 {
		return "", true, packed[1:]
	}
	end := at + int(size) - 1
	return packed[at:end], false, packed[end:]
}

// Unpack sets row i of v, which is not NULL, to the first item of packed, and returns the other items.
func Unpack(v *vector.Vector, i int, packed string) (rest string) {
	item, null, rest := CutItem(packed)
	raw, le := vector.BorrowBytes(item), binary.LittleEndian
	switch {
	case v.Class() == vector.String:
		v.Strings[i] = item
	case null:
	case v.Class() == vector.Int:
		v.Ints[i] = int64(le.Uint64(raw))
	case v.Class() == vector.Float:
		v.Floats[i] = math.Float64frombits(le.Uint64(raw))
	default:
		v.Wides[i] = decimal128.New(int64(le.Uint64(raw[8:])), le.Uint64(raw))
	}
	if null {
		v.SetNull(i)
	}
	return rest
}

// appendOther spells lists and structs as JSON, and other types as Arrow does.
func appendOther(dst []byte, t tuple.Type, packed string) []byte {
	var item vector.Vector
	next := func(t tuple.Type) {
		item.Reset(t.Class(), 1)
		packed = Unpack(&item, 0, packed)
		dst = AppendJSON(dst, t, &item, 0)
	}
	if element, ok := t.Element(); ok {
		dst = append(dst, '[')
		for packed != "" {
			if next(element); packed != "" {
				dst = append(dst, ',')
			}
		}
		return append(dst, ']')
	}
	if members, ok := t.Members(); ok {
		dst = append(dst, '{')
		for _, member := range members {
			dst = append(AppendJSONString(dst, member.Name), ':')
			if next(member.Type); packed != "" {
				dst = append(dst, ',')
			}
		}
		return append(dst, '}')
	}
	if t.Other.ID() == arrow.FIXED_SIZE_BINARY {
		return appendEscaped(dst, packed)
	}
	data := array.NewData(t.Other, 1, []*memory.Buffer{nil, memory.NewBufferBytes([]byte(packed))}, nil, 0, 0)
	return append(dst, array.MakeFromData(data).ValueStr(0)...)
}

// AppendJSON spells row i of v as a JSON value. JSON has no NaN or infinity, so they are strings.
func AppendJSON(dst []byte, t tuple.Type, v *vector.Vector, i int) []byte {
	var plain Spelling
	switch {
	case v.IsNull(i):
		return append(dst, "null"...)
	case t.Kind == tuple.KindString:
		return AppendJSONString(dst, v.Strings[i])
	case t.IsFloating() && v.Floats[i]-v.Floats[i] != 0:
	case t.IsNumber(), t.Kind == tuple.KindBool, t.Kind == tuple.KindOther && arrow.IsNested(t.Other.ID()):
		return plain.Append(dst, t, v, i)
	}
	var room [64]byte
	return AppendJSONString(dst, vector.Borrow(plain.Append(room[:0], t, v, i)))
}

// AppendJSONString quotes text, which is valid UTF-8, for JSON.
func AppendJSONString(dst []byte, text string) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, start = append(append(dst, text[start:i]...), '\\'), i+1
		switch c {
		case '"', '\\':
			dst = append(dst, c)
		case '\n':
			dst = append(dst, 'n')
		case '\r':
			dst = append(dst, 'r')
		case '\t':
			dst = append(dst, 't')
		default:
			dst = append(dst, 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}
