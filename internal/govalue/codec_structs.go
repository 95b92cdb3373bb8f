package govalue

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// structForm is a Go struct as the fields of a row, or as the members of a struct column.
type structForm struct {
	goType  reflect.Type
	schema  types.Schema
	members []member // one for each field
}

// member is where a field is in a Go struct.
type member struct {
	*mapping
	via    []embeddedPointer // the pointers that lead to its own struct
	offset uintptr           // within that
}

type embeddedPointer struct {
	offset uintptr
	to     reflect.Type
}

func (e enclosing) members(t reflect.Type) (*structForm, *diag.Error) {
	f := &structForm{goType: t}
	if err := e.addMembers(f, t, member{}); err != nil {
		return nil, err
	}
	if len(f.schema) == 0 {
		return nil, misuse("no type holds a Go %s, which has no exported fields", t)
	}
	if err := f.schema.Check(); err != nil {
		return nil, misuse("the struct %s: %v", t, err)
	}
	return f, nil
}

// addMembers adds the fields of the struct t, which is at the given place.
func (e enclosing) addMembers(f *structForm, t reflect.Type, at member) *diag.Error {
	for goField := range t.Fields() {
		tag := goField.Tag.Get("pql")
		place := at
		place.offset += goField.Offset
		var err *diag.Error
		switch {
		case goField.Anonymous && tag == "" && isPlainStruct(goField.Type):
			err = e.embed(f, goField.Type, place)
		case goField.IsExported() && tag != "-":
			place.mapping = e.mapping(goField.Type)
			err = f.add(t, goField.Name, tag, place)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isPlainStruct reports whether t is a struct, or a pointer to one, that stands for its fields and not for one value.
func isPlainStruct(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && !isValueStruct(t) && (!methodsOf(t).any() || hasExportedField(t))
}

// isValueStruct reports whether t is one of the structs that have a type of column to themselves.
func isValueStruct(t reflect.Type) bool {
	return t.ConvertibleTo(timeType) || t.ConvertibleTo(exactType) || t == intervalType || isSQLNull(t)
}

func hasExportedField(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

func (e enclosing) embed(f *structForm, t reflect.Type, at member) *diag.Error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
		at = member{via: append(slices.Clip(at.via), embeddedPointer{at.offset, t})}
	}
	if e[t] {
		return recursive(t)
	}
	e[t] = true
	defer delete(e, t)
	return e.addMembers(f, t, at)
}

func (f *structForm) add(owner reflect.Type, name, tag string, m member) *diag.Error {
	field := types.Field{Name: name, Type: m.natural}
	isDeclared := strings.Contains(tag, " ")
	if isDeclared {
		declared, err := types.ParseSchema(tag)
		if err != nil {
			return misuse("the tag of %s.%s: %v", owner, name, err)
		}
		field = declared[0]
	} else if tag != "" {
		field.Name = tag
	}
	if m.refusal != nil && (!isDeclared || field.Type.Kind != types.KindJSON) {
		err := misuse("%s.%s: %s", owner, name, m.refusal.Message)
		return err.WithHint("leave the field out with the tag `pql:\"-\"`, or for a recursive type, make it JSON with `pql:\"name json\"`")
	}
	f.schema = append(f.schema, field)
	f.members = append(f.members, m)
	return nil
}

// columnsDecoder is a [decoder] that makes each cell of a row of several columns.
type columnsDecoder func(dst cells, columns []*vector.Vector, from int) error

// placesIn returns the place of each of s among the fields of owner.
func placesIn(s types.Schema, owner string, fields types.Schema) ([]int, *diag.Error) {
	places := make([]int, len(s))
	for i, field := range s {
		if places[i] = fields.Find(field.Name, s); places[i] < 0 {
			return nil, misuse("%s has no field %s", owner, field.Name).Suggest(field.Name, fields.Names())
		}
	}
	return places, nil
}

// columnsDecoder finds each of the struct's fields among those of owner.
func (f *structForm) columnsDecoder(owner string, fields types.Schema) (columnsDecoder, *diag.Error) {
	places, err := placesIn(f.schema, owner, fields)
	if err != nil {
		return nil, err
	}
	bound := make([]boundMember, len(places))
	for i, place := range places {
		from := source{name: owner + "." + fields[place].Name, Type: fields[place].Type}
		bound[i] = boundMember{f.members[i], place, f.members[i].decoder(from)}
	}
	return decodeMembers(bound, 0), nil
}

type boundMember struct {
	member
	column int
	decode decoder
}

// decodeMembers returns the decoder of a struct that so many embedded pointers lead to.
func decodeMembers(members []boundMember, depth int) columnsDecoder {
	var own []boundMember
	var embedded []columnsDecoder
	for len(members) > 0 {
		count := 1
		if via := members[0].via; len(via) == depth {
			own = append(own, members[0])
		} else {
			for count < len(members) && len(members[count].via) > depth && members[count].via[depth] == via[depth] {
				count++
			}
			embedded = append(embedded, decodeEmbedded(members[:count], depth))
		}
		members = members[count:]
	}
	return func(dst cells, columns []*vector.Vector, first int) (err error) {
		for i := 0; i < len(own) && err == nil; i++ {
			err = own[i].decode(dst.field(own[i].offset), columns[own[i].column], first)
		}
		for i := 0; i < len(embedded) && err == nil; i++ {
			err = embedded[i](dst, columns, first)
		}
		return err
	}
}

// decodeEmbedded leaves the pointer that leads to the members nil where they are all NULL.
func decodeEmbedded(members []boundMember, depth int) columnsDecoder {
	pointer := members[0].via[depth]
	decode := decodePointees(pointer.to, decodeMembers(members, depth+1))
	return func(dst cells, columns []*vector.Vector, first int) (err error) {
		for i := 0; i < dst.len && err == nil; i++ {
			if slices.ContainsFunc(members, func(m boundMember) bool { return !columns[m.column].IsNull(first + i) }) {
				err = decode(dst.slice(i, i+1).field(pointer.offset), columns, first+i)
			}
		}
		return err
	}
}

// decodePointees makes pointers to the structs of type t that decode makes.
func decodePointees(t reflect.Type, decode columnsDecoder) columnsDecoder {
	pointees := slab{of: t}
	return func(dst cells, columns []*vector.Vector, first int) error {
		structs := pointees.take(dst.len)
		dst.pointTo(structs)
		return decode(structs, columns, first)
	}
}

func (f *structForm) decoder(from source) decoder {
	members, ok := from.Members()
	if !ok {
		return nil
	}
	decode, err := f.columnsDecoder(from.name, members)
	if err != nil {
		return func(cells, *vector.Vector, int) error { return err }
	}
	return decodeStructs(members, decode)
}

// decodeStructs returns the decoder of a struct column.
func decodeStructs(members types.Schema, decode columnsDecoder) decoder {
	classes := members.Classes()
	var structs unpacker
	return func(dst cells, v *vector.Vector, first int) error {
		columns, err := structs.members(v, first, dst.len, classes)
		if err != nil {
			return err
		}
		return decode(dst, columns, 0)
	}
}

// encoders returns one for each target, which takes whole structs and finds its field among theirs.
func (f *structForm) encoders(fields types.Schema, targetOf func(types.Field) target) ([]encoder, *diag.Error) {
	places, err := placesIn(fields, f.goType.String(), f.schema)
	if err != nil {
		return nil, err
	}
	encoders := make([]encoder, len(fields))
	for i, place := range places {
		to := targetOf(fields[i])
		to.inStruct = true
		m := f.members[place]
		encoders[i] = encodeField(m.offset, m.encoder(to))
		for _, pointer := range slices.Backward(m.via) {
			encoders[i] = encodeField(pointer.offset, encodePointees(to, encoders[i]))
		}
	}
	return encoders, nil
}

func encodeField(offset uintptr, encode encoder) encoder {
	return func(src cells, v *vector.Vector, first int) error { return encode(src.field(offset), v, first) }
}

func (f *structForm) encoder(to target) encoder {
	members, ok := to.Type.Members()
	if !ok {
		return nil
	}
	encoders, err := f.encoders(members, func(member types.Field) target { return to.part("."+member.Name, member.Type) })
	if err != nil {
		return encodeRows(func(cells, int, *vector.Vector, int) error { return to.failed(err) })
	}
	columns := make([]vector.Vector, len(members))
	var packed []byte
	return func(src cells, v *vector.Vector, first int) error {
		for j, encode := range encoders {
			columns[j].Reset(members[j].Type.Class(), src.len)
			if err := encode(src, &columns[j], 0); err != nil {
				return err
			}
		}
		for i := range src.len {
			packed = packed[:0]
			for j := range columns {
				packed = vector.Pack(packed, &columns[j], i)
			}
			v.Strings[first+i] = v.Copy(vector.Borrow(packed))
		}
		return nil
	}
}
