package scalar

import (
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// parseNested reads a list, a struct or a map from JSON. A member that the text lacks is NULL, and one that the type lacks does not fit.
func (s Spelling) parseNested(t tuple.Type, text string) (packed string, ok bool) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	item, ok := Spelling{Round: s.Round}.packJSON(nil, t, decoder)
	if _, err := decoder.ReadToken(); !ok || !errors.Is(err, io.EOF) {
		return "", false
	}
	packed, null, _ := vector.CutItem(vector.Borrow(item))
	return packed, !null
}

// packJSON appends the decoder's next value as an item.
func (s Spelling) packJSON(dst []byte, t tuple.Type, decoder *jsontext.Decoder) (_ []byte, ok bool) {
	kind := decoder.PeekKind()
	if !t.IsNested() || kind == 'n' {
		value, err := decoder.ReadValue()
		if kind == 'n' || err != nil {
			return vector.PackNull(dst), err == nil
		}
		if kind == '"' && t.Kind != tuple.KindJSON {
			value, _ = jsontext.AppendUnquote(nil, value) // it has been checked
		}
		return s.packText(dst, t, string(value))
	}
	var inner []byte
	_, err := decoder.ReadToken()
	element, isList := t.Element()
	switch ok = err == nil; {
	case kind == '[' && isList && !t.IsMap():
		for ok && decoder.PeekKind() != ']' {
			inner, ok = s.packJSON(inner, element, decoder)
		}
	case kind == '{' && t.IsMap():
		entry, _ := element.Members()
		inner, ok = s.packEntries(entry[0].Type, entry[1].Type, decoder)
	case kind == '{' && !isList:
		members, _ := t.Members()
		inner, ok = s.packMembers(members, decoder)
	default:
		return dst, false
	}
	_, err = decoder.ReadToken()
	return vector.PackString(dst, vector.Borrow(inner)), ok && err == nil
}

func (s Spelling) packText(dst []byte, t tuple.Type, text string) (_ []byte, ok bool) {
	value, ok := s.ParseOne(t, text)
	return vector.Pack(dst, value, 0), ok
}

func (s Spelling) packEntries(key, value tuple.Type, decoder *jsontext.Decoder) (packed []byte, ok bool) {
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		entry, ok := s.packText(nil, key, name.String())
		if ok {
			entry, ok = s.packJSON(entry, value, decoder)
		}
		if !ok {
			return nil, false
		}
		packed = vector.PackString(packed, vector.Borrow(entry))
	}
	return packed, true
}

func (s Spelling) packMembers(members tuple.Schema, decoder *jsontext.Decoder) (packed []byte, ok bool) {
	items := make([][]byte, len(members))
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		i := members.Index(name.String())
		if i < 0 || items[i] != nil {
			return nil, false
		}
		if items[i], ok = s.packJSON(nil, members[i].Type, decoder); !ok {
			return nil, false
		}
	}
	for _, item := range items {
		if packed = append(packed, item...); item == nil {
			packed = vector.PackNull(packed)
		}
	}
	return packed, true
}

// parseJSON returns valid JSON on one line, so that it can be written among JSON lines as it is.
func parseJSON(text string) (string, bool) {
	if !jsontext.Value(vector.BorrowBytes(text)).IsValid(jsontext.AllowDuplicateNames(true)) {
		return "", false
	}
	return OnOneLine(text), true
}

// OnOneLine returns valid JSON with spaces for its line breaks, of which none is within a string.
func OnOneLine(text string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
}
