package govalue

import (
	"reflect"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// SchemaOf returns the fields that T has as a row. It panics if no type holds one of them.
func SchemaOf[T any]() types.Schema {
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
		return &structForm{t, types.Schema{{Name: "value", Type: m.natural}}, []member{{mapping: m}}}, nil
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
func rowDecoder(t reflect.Type, owner string, fields types.Schema) (columnsDecoder, *diag.Error) {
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
func structDecoder(t reflect.Type, owner string, fields types.Schema) (columnsDecoder, *diag.Error) {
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
func (m *mapping) takesWhole(t types.Type) bool {
	switch form := m.form.(type) {
	case pointerForm:
		return form.to.takesWhole(t)
	case methodForm:
		return true
	}
	_, isStruct := t.Members()
	return isStruct || t.Kind == types.KindJSON
}

// RowDecoder reads single rows as a Go type.
type RowDecoder[T any] struct {
	decode   columnsDecoder
	variable [1]T
}

// NewRowDecoder returns one for rows with the given fields. owner names them in errors.
func NewRowDecoder[T any](owner string, fields types.Schema) (*RowDecoder[T], error) {
	decode, err := rowDecoder(reflect.TypeFor[T](), owner, fields)
	if err != nil {
		return nil, err
	}
	return &RowDecoder[T]{decode: decode}, nil
}

// Decode returns one row of some columns. The pointer is valid until the next call.
func (d *RowDecoder[T]) Decode(columns []*vector.Vector, row int) (*T, error) {
	clear(d.variable[:])
	return &d.variable[0], d.decode(cellsOf(d.variable[:]), columns, row)
}

// Structs returns the rows of a batch as a [RowDecoder] does, in room if that is large enough.
func Structs[T any](room []T, schema types.Schema, batch *vector.Batch) (values []T, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	decode, refusal := rowDecoder(reflect.TypeFor[T](), "result", schema)
	if refusal != nil {
		return nil, refusal
	}
	values = append(room[:0], make([]T, batch.Len)...)
	return values, decode(cellsOf(values), batch.Columns, 0)
}

// rowEncoders returns an encoder for each field, which takes whole values of type t.
func rowEncoders(t reflect.Type, fields types.Schema, lasting bool) ([]encoder, *diag.Error) {
	row, err := rowFormOf(t)
	if err != nil {
		return nil, err
	}
	return row.encoders(fields, func(field types.Field) target { return target{Field: field, lasting: lasting} })
}

// RowEncoder writes single structs as rows. It is quickest while they are of one Go type.
type RowEncoder struct {
	Fields types.Schema

	goType   reflect.Type // of the last struct
	variable cells        // gives it an address
	encoders []encoder    // by field
}

// Encode sets a row of some columns, one for each field, to a struct.
func (e *RowEncoder) Encode(value reflect.Value, columns []*vector.Vector, row int) error {
	if t := value.Type(); t != e.goType {
		encoders, err := rowEncoders(t, e.Fields, false)
		if err != nil {
			return err
		}
		*e = RowEncoder{e.Fields, t, newCells(t, 1), encoders}
	}
	e.variable.pointer(e.goType, 0).Elem().Set(value)
	for i, encode := range e.encoders {
		if err := encode(e.variable, columns[i], row); err != nil {
			return err
		}
	}
	return nil
}

// FillFromStructs makes batch the given fields of values, each named as in [SchemaOf].
// The batch shares their strings.
func FillFromStructs[T any](batch *vector.Batch, fields types.Schema, values []T) (err error) {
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
