package scalar

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// NestedParser reads values of one type from JSON, and packs them. A member that the text lacks is NULL, and one that the type
// lacks does not fit.
type NestedParser struct {
	t        types.Type
	spelling Spelling
	lenient  bool
	members  types.Schema
	parts    []*NestedParser // of the elements, of each member, or of a map's keys and values

	// Working memory.
	text, value   vector.Vector
	packed, entry []byte
	given         []string // by member
	keys          map[string]bool
}

// NestedParser returns the parser of a type. If it is lenient, a part that does not fit is NULL or left out, as in TRY_CAST.
func (s Spelling) NestedParser(t types.Type, lenient bool) *NestedParser {
	p := &NestedParser{t: t, spelling: Spelling{Round: s.Round, Zone: s.Zone}, lenient: lenient}
	p.members, _ = t.Members()
	for _, part := range partTypes(t) {
		p.parts = append(p.parts, s.NestedParser(part, lenient))
	}
	if t.IsMap() {
		p.keys = map[string]bool{}
	}
	p.text.Reset(vector.String, 1)
	return p
}

// partTypes returns that of a list's elements, those of a struct's members, or those of a map's keys and values.
func partTypes(t types.Type) (parts []types.Type) {
	element, isList := t.Element()
	switch {
	case t.IsMap():
		return partTypes(element)
	case isList:
		return []types.Type{element}
	}
	members, _ := t.Members()
	for _, member := range members {
		parts = append(parts, member.Type)
	}
	return parts
}

// Parse reads a list, a struct or a map from any text. The result lives in room.
func (p *NestedParser) Parse(text string, room *vector.Vector) (packed string, ok bool) {
	if !IsJSON(text) || !utf8.ValidString(text) || !p.packParts(TrimJSON(text)) {
		return "", false
	}
	return room.Copy(vector.Borrow(p.packed)), true
}

// packParts leaves a nested value in p.packed.
func (p *NestedParser) packParts(value string) (ok bool) {
	p.packed = p.packed[:0]
	_, isList := p.t.Other.(arrow.ListLikeType)
	switch {
	case p.keys != nil:
		return value[0] == '{' && p.packEntries(value)
	case !isList:
		return value[0] == '{' && p.packMembers(value)
	}
	return value[0] == '[' && p.packElements(value)
}

func (p *NestedParser) packElements(array string) (ok bool) {
	for _, element := range JSONEntries(array) {
		if p.packed, ok = p.parts[0].appendItem(p.packed, element); !ok {
			return false
		}
	}
	return true
}

// appendItem appends a value as an item, or NULL if it does not fit.
func (p *NestedParser) appendItem(dst []byte, value string) (_ []byte, ok bool) {
	p.value.Reset(p.t.Class(), 1)
	switch {
	case value == "null":
		return vector.PackNull(dst), true
	case p.t.IsNested():
		if p.packParts(value) {
			return vector.PackString(dst, vector.Borrow(p.packed)), true
		}
	case p.t.Kind == types.KindJSON:
		return vector.PackString(dst, onOneLine(value)), true
	case p.parseScalar(Unquoted(value, &p.value)):
		return vector.Pack(dst, &p.value, 0), true
	}
	return vector.PackNull(dst), p.lenient
}

// parseScalar leaves its result in p.value.
func (p *NestedParser) parseScalar(text string) (ok bool) {
	p.text.Strings[0] = text
	return p.spelling.Parse(p.t, &p.value, &p.text, 0) == 1
}

func (p *NestedParser) packEntries(object string) (ok bool) {
	key, value := p.parts[0], p.parts[1]
	clear(p.keys)
	for name, text := range JSONEntries(object) {
		key.value.Reset(key.t.Class(), 1)
		if !key.parseScalar(name) {
			return false
		}
		p.entry = vector.Pack(p.entry[:0], &key.value, 0)
		keySize := len(p.entry)
		if p.entry, ok = value.appendItem(p.entry, text); !ok {
			return false
		}
		p.packed = vector.PackString(p.packed, vector.Borrow(p.entry))
		packedKey := vector.Borrow(p.packed[len(p.packed)-len(p.entry):][:keySize])
		if p.keys[packedKey] {
			return false
		}
		p.keys[packedKey] = true
	}
	return true
}

func (p *NestedParser) packMembers(object string) (ok bool) {
	p.given = vector.Resized(p.given, len(p.members))
	clear(p.given)
	for name, value := range JSONEntries(object) {
		i := slices.IndexFunc(p.members, func(member types.Field) bool { return member.Name == name })
		if i < 0 {
			i = p.members.Index(name)
		}
		if i >= 0 && p.given[i] == "" {
			p.given[i] = value
		} else if !p.lenient {
			return false
		}
	}
	for i, value := range p.given {
		if value == "" {
			value = "null"
		}
		if p.packed, ok = p.parts[i].appendItem(p.packed, value); !ok {
			return false
		}
	}
	return true
}
