package tuple

import (
	"reflect"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// SchemaOf returns a field for each exported field of the struct T, with those of embedded structs. T may also be a
// pointer to a struct. Any other type is one field, named value. docs/go-values.md has the type of each Go type.
//
// A tag such as `pql:"paid decimal(9, 2) NOT NULL"` is a field as for [ParseSchema], `pql:"paid"` only
// renames it, and `pql:"-"` leaves it out. SchemaOf panics if T has a field that no type holds.
func SchemaOf[T any]() Schema {
	row, err := rowFormOf(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	return slices.Clone(row.schema)
}

// structOf returns the fields of t if it is a plain struct or a pointer to one, whatever its methods. Otherwise it returns nil.
func structOf(t reflect.Type) (*structForm, *diag.Error) {
	if !isPlainStruct(t) {
		return nil, nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	m := mappingOf(t)
	if methods, ok := m.form.(methodForm); ok {
		m = methods.plain
	}
	if m.refusal != nil {
		return nil, misuse("%s", m.refusal.Message).WithHint("%s", m.refusal.Hint)
	}
	return m.form.(*structForm), nil
}

// rowFormOf returns the fields that a value of type t has as a row.
func rowFormOf(t reflect.Type) (*structForm, *diag.Error) {
	fields, err := structOf(t)
	switch {
	case err != nil:
		return nil, err
	case fields == nil:
		m := mappingOf(t)
		if m.refusal != nil {
			return nil, misuse("%v", m.refusal)
		}
		return &structForm{t, Schema{{Name: "value", Type: m.natural}}, []member{{mapping: m}}}, nil
	case t.Kind() == reflect.Pointer:
		behind := &structForm{t, fields.schema, slices.Clone(fields.members)}
		for i, m := range behind.members {
			behind.members[i].via = slices.Concat([]embeddedPointer{{to: t.Elem()}}, m.via)
		}
		return behind, nil
	}
	return fields, nil
}

// rowDecoder returns the decoder of owner's rows as values of type t.
func rowDecoder(t reflect.Type, owner string, fields Schema) (columnsDecoder, *diag.Error) {
	m := mappingOf(t)
	if row, ok := m.form.(mapForm); ok && t.Key().Kind() == reflect.String && t.Elem().Kind() == reflect.Interface {
		return row.columnsDecoder(owner, fields.Distinct()), nil
	}
	decode, err := structDecoder(t, owner, fields)
	if decode != nil {
		return decode, nil
	}
	// A struct that the row does not suit may be the value of its one column.
	if err != nil && (len(fields) != 1 || !m.takesWhole(fields[0].Type)) {
		return nil, err
	}
	if len(fields) != 1 {
		return nil, misuse("%s has %s, but a Go %s takes one", owner, diag.Count(len(fields), "field"), t).
			WithHint("read it into a struct or a map[string]any")
	}
	decodeValues := m.decoder(source{name: owner + "." + fields[0].Name, Type: fields[0].Type})
	return func(dst cells, columns []*vector.Vector, first int) error {
		return decodeValues(dst, columns[0], first)
	}, nil
}

// structDecoder is rowDecoder for a plain struct or a pointer to one. For any other type it returns nil.
func structDecoder(t reflect.Type, owner string, fields Schema) (columnsDecoder, *diag.Error) {
	row, err := structOf(t)
	if row == nil {
		return nil, err
	}
	decode, err := row.columnsDecoder(owner, fields)
	if err == nil && t.Kind() == reflect.Pointer {
		decode = decodePointees(t.Elem(), decode)
	}
	return decode, err
}

// takesWhole reports whether a struct, or a pointer to one, may be one value of a column.
func (m *mapping) takesWhole(t Type) bool {
	switch form := m.form.(type) {
	case pointerForm:
		return form.to.takesWhole(t)
	case methodForm:
		return true
	}
	_, isStruct := t.Members()
	return isStruct || t.Kind == KindJSON
}

// rowReader reads single rows of one shape as a Go type.
type rowReader[T any] struct {
	decode   columnsDecoder
	variable [1]T
}

// As returns a row as a struct, each of whose fields must be among the row's: see [SchemaOf] and [Schema.Find].
// T may also be map[string]any, or for a row of one field, the type of that. It fails as a getter does.
func As[T any](r Row) T {
	v := r.current()
	reader, ok := v.reader.(*rowReader[T])
	if !ok {
		decode, err := rowDecoder(reflect.TypeFor[T](), v.name, v.schema)
		if err != nil {
			panic(err)
		}
		reader = &rowReader[T]{decode: decode}
		v.reader = reader
	}
	clear(reader.variable[:])
	if err := reader.decode(cellsOf(reader.variable[:]), v.columns, v.row); err != nil {
		panic(err)
	}
	return reader.variable[0]
}

// Structs is for the engine. It returns the rows of a batch, as [As] would, in room if that is large enough.
func Structs[T any](room []T, schema Schema, batch *vector.Batch) (values []T, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	decode, refusal := rowDecoder(reflect.TypeFor[T](), "result", schema)
	if refusal != nil {
		return nil, refusal
	}
	values = append(room[:0], make([]T, batch.Len)...)
	return values, decode(cellsOf(values), batch.Columns, 0)
}

// rowEncoders returns an encoder for each field, which takes whole values of type t.
func rowEncoders(t reflect.Type, fields Schema, lasting bool) ([]encoder, *diag.Error) {
	row, err := rowFormOf(t)
	if err != nil {
		return nil, err
	}
	return row.encoders(fields, func(field Field) target { return target{Field: field, lasting: lasting} })
}

// FillFromStructs is for the engine. It makes batch the given fields of values, each named as in [SchemaOf].
// The batch shares their strings.
func FillFromStructs[T any](batch *vector.Batch, fields Schema, values []T) (err error) {
	defer diag.Recover(diag.ErrUser, &err)
	encoders, refusal := rowEncoders(reflect.TypeFor[T](), fields, true)
	if refusal != nil {
		return refusal
	}
	batch.Len = len(values)
	for i := 0; i < len(fields) && err == nil; i++ {
		batch.Columns[i].Reset(fields[i].Type.Class(), len(values))
		err = encoders[i](cellsOf(values), batch.Columns[i], 0)
	}
	return err
}
