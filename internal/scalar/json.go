package scalar

import (
	"encoding/json/jsontext"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// appendOther spells lists and structs as JSON, and other types as Arrow does.
func appendOther(dst []byte, t tuple.Type, packed string) []byte {
	var item vector.Vector
	next := func(t tuple.Type) {
		item.Reset(t.Class(), 1)
		packed = vector.Unpack(&item, 0, packed)
		dst = AppendJSON(dst, t, &item, 0)
	}
	if t.IsMap() {
		return appendMap(dst, t, packed)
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
	case t.IsNumber(), t.Kind == tuple.KindBool, t.Kind == tuple.KindJSON, t.IsNested():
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

// appendMap spells a map as an object, whose names are the texts of its keys.
func appendMap(dst []byte, t tuple.Type, packed string) []byte {
	element, _ := t.Element()
	entry, _ := element.Members()
	var key, value vector.Vector
	dst = append(dst, '{')
	for packed != "" {
		var pair string
		pair, _, packed = vector.CutItem(packed)
		key.Reset(entry[0].Type.Class(), 1)
		value.Reset(entry[1].Type.Class(), 1)
		vector.Unpack(&value, 0, vector.Unpack(&key, 0, pair))
		dst = append(AppendJSONString(dst, Text(entry[0].Type, &key, 0)), ':')
		if dst = AppendJSON(dst, entry[1].Type, &value, 0); packed != "" {
			dst = append(dst, ',')
		}
	}
	return append(dst, '}')
}

// Unquoted returns the value of valid JSON that is a string, and any other as it is.
func Unquoted(text string) string {
	if plain, err := jsontext.AppendUnquote(nil, Trim(text)); err == nil {
		return vector.Borrow(plain)
	}
	return text
}

// JSONMember returns the value of a key in a valid JSON object.
func JSONMember(object, key string) (value string, found bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(object), jsontext.AllowDuplicateNames(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return "", false
	}
	for decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // a failure comes again
		found = name.String() == key
		if raw, err := decoder.ReadValue(); found || err != nil {
			return string(raw), err == nil
		}
	}
	return "", false
}
