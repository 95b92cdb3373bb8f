package govalue

import (
	"reflect"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type pointerForm struct{ to *mapping }

func (f pointerForm) decoder(from source) decoder {
	decode := f.to.valueDecoder(from)
	pointees := slab{of: f.to.goType}
	return func(dst cells, v *vector.Vector, first int) error {
		values := pointees.take(dst.len)
		dst.pointTo(values)
		return decode(values, v, first)
	}
}

func (f pointerForm) encoder(to target) encoder { return encodePointees(to, f.to.encoder(to)) }

func encodePointees(to target, encode encoder) encoder {
	return encodeUnlessNil(to, func(src cells, i int, v *vector.Vector, row int) error { return encode(src.pointee(i), v, row) })
}

// sqlNullForm is that of a struct whose first field is a value, and whose second tells whether that is valid.
type sqlNullForm struct {
	value       *mapping
	validOffset uintptr
}

func (f sqlNullForm) decoder(from source) decoder {
	decode := f.value.valueDecoder(from)
	return func(dst cells, v *vector.Vector, first int) error {
		valid := dst.field(f.validOffset)
		for i := range dst.len {
			*cell[bool](valid, i) = true
		}
		return decode(dst, v, first)
	}
}

func (f sqlNullForm) encoder(to target) encoder {
	present := to
	present.inStruct = false // a slice that is valid is not NULL
	encode := f.value.encoder(present)
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		if !*cell[bool](src.field(f.validOffset), i) {
			return to.setNull(v, row)
		}
		return encode(src.slice(i, i+1), v, row)
	})
}

// interfaceForm reads what [ValueAt] returns, and writes each value by its own type.
type interfaceForm struct{ goType reflect.Type }

func (f interfaceForm) decoder(from source) decoder {
	if f.goType.NumMethod() == 0 {
		return decodeEach(from, func(t *types.Type, v *vector.Vector, row int) (any, bool) { return ValueAt(*t, v, row), true })
	}
	return func(dst cells, v *vector.Vector, first int) error {
		for i := range dst.len {
			value := reflect.ValueOf(ValueAt(from.Type, v, first+i))
			if !value.Type().Implements(f.goType) {
				return from.misfit(v, first+i)
			}
			dst.pointer(f.goType, i).Elem().Set(value)
		}
		return nil
	}
}

func (f interfaceForm) encoder(to target) encoder {
	values := &ValueEncoder{to: to}
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		return values.Encode(src.pointer(f.goType, i).Elem().Interface(), v, row)
	})
}

// maxDepth is how deep a value may be nested through interfaces.
const maxDepth = 100

// ValueEncoder takes values of any Go types, and keeps an encoder for each that it has met.
type ValueEncoder struct {
	to    target
	known []*typedEncoder
}

// NewValueEncoder returns one for the columns of a field.
func NewValueEncoder(field types.Field) *ValueEncoder { return &ValueEncoder{to: target{Field: field}} }

type typedEncoder struct {
	goType   reflect.Type
	variable cells // gives the value an address
	encode   encoder
}

func (d *ValueEncoder) encoderOf(t reflect.Type) (*typedEncoder, error) {
	for _, known := range d.known {
		if known.goType == t {
			return known, nil
		}
	}
	to := d.to
	to.depth++
	if to.depth > maxDepth {
		return nil, misuse("a Go %s holds itself, or is nested more than %d deep", t, maxDepth)
	}
	added := &typedEncoder{t, newCells(t, 1), mappingOf(t).encoder(to)}
	d.known = append(d.known, added)
	return added, nil
}

// Encode sets a row to a value, or to NULL if that is nil.
func (d *ValueEncoder) Encode(value any, v *vector.Vector, row int) error {
	if value == nil {
		return d.to.setNull(v, row)
	}
	typed, err := d.encoderOf(reflect.TypeOf(value))
	if err != nil {
		return err
	}
	typed.variable.pointer(typed.goType, 0).Elem().Set(reflect.ValueOf(value))
	return typed.encode(typed.variable, v, row)
}

// EncodeArgument is Encode for a value that is to stay on its caller's stack.
func (d *ValueEncoder) EncodeArgument(value any, v *vector.Vector, row int) error {
	if value == nil {
		return d.to.setNull(v, row)
	}
	typed, err := d.encoderOf(reflect.TypeOf(value))
	if err != nil {
		return err
	}
	if !copyToHeap(typed.variable, value) {
		return misuse("the field %s was given a Go %s, which no type holds", d.to.Name, typed.goType)
	}
	return typed.encode(typed.variable, v, row)
}
