package scalar

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// JSONFormatter spells values of one type as JSON. A map is an object, whose names are the texts of its keys.
type JSONFormatter struct {
	t     types.Type
	parts []*JSONFormatter // of the elements, of each member, or of a map's keys and values
	// names has each member's in quotes, and its colon. It is nil but for a struct.
	names []string
	// isNested and isMap spare each value a look at the Arrow type.
	isNested, isMap bool

	plain Spelling
	item  vector.Vector
	text  []byte
}

// NewJSONFormatter returns that of a type.
func NewJSONFormatter(t types.Type) *JSONFormatter {
	f := &JSONFormatter{t: t, isNested: t.IsNested(), isMap: t.IsMap()}
	f.item.Reset(t.Class(), 1)
	for _, part := range partTypes(t) {
		f.parts = append(f.parts, NewJSONFormatter(part))
	}
	if members, isStruct := t.Members(); isStruct {
		f.names = make([]string, len(members))
		for i, member := range members {
			f.names[i] = string(append(AppendJSONString(nil, member.Name), ':'))
		}
	}
	return f
}

// Format makes out, which is sized, the JSON of each row of v.
func (f *JSONFormatter) Format(out, v *vector.Vector) {
	for i := range out.Strings {
		out.Strings[i] = out.Keep(f.Append(out.Room(256), v, i))
	}
}

// Append spells row i of v. JSON has no NaN or infinity, so they are strings.
func (f *JSONFormatter) Append(dst []byte, v *vector.Vector, i int) []byte {
	switch t := &f.t; {
	case v.IsNull(i):
		return append(dst, "null"...)
	case t.Kind == types.KindString:
		return AppendJSONString(dst, v.Strings[i])
	case t.Kind == types.KindLong, t.Kind == types.KindInt:
		return AppendLong(dst, v.Ints[i])
	case f.isNested:
		return f.appendPacked(dst, v.Strings[i])
	case t.IsFloating() && v.Floats[i]-v.Floats[i] != 0:
	case t.IsNumber(), t.Kind == types.KindBool, t.Kind == types.KindJSON:
		return f.plain.Append(dst, f.t, v, i)
	}
	return f.appendQuoted(dst, v, i)
}

func (f *JSONFormatter) appendQuoted(dst []byte, v *vector.Vector, i int) []byte {
	f.text = f.plain.Append(f.text[:0], f.t, v, i)
	return AppendJSONString(dst, vector.Borrow(f.text))
}

// unpack moves the first of some items to f.item, and returns the rest.
func (f *JSONFormatter) unpack(packed string) (rest string) {
	f.item.DropNulls()
	return vector.Unpack(&f.item, 0, packed)
}

func (f *JSONFormatter) appendPacked(dst []byte, packed string) []byte {
	brackets := "[]"
	if f.isMap || f.names != nil {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := 0; packed != ""; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		part := f.parts[0]
		switch {
		case f.isMap:
			var entry string
			entry, _, packed = vector.CutItem(packed)
			f.parts[1].unpack(part.unpack(entry))
			dst = append(part.appendQuoted(dst, &part.item, 0), ':')
			part = f.parts[1]
		case f.names != nil:
			dst = append(dst, f.names[i]...)
			part = f.parts[i]
			packed = part.unpack(packed)
		default:
			packed = part.unpack(packed)
		}
		dst = part.Append(dst, &part.item, 0)
	}
	return append(dst, brackets[1])
}

// appendOther spells lists and structs as JSON, and other types as Arrow does.
func appendOther(dst []byte, t types.Type, packed string) []byte {
	if t.IsNested() {
		return NewJSONFormatter(t).appendPacked(dst, packed)
	}
	if t.Other.ID() == arrow.FIXED_SIZE_BINARY {
		return appendEscaped(dst, packed)
	}
	data := array.NewData(t.Other, 1, []*memory.Buffer{nil, memory.NewBufferBytes([]byte(packed))}, nil, 0, 0)
	return append(dst, array.MakeFromData(data).ValueStr(0)...)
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
		dst = append(append(dst, text[start:i]...), '\\')
		start = i + 1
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
