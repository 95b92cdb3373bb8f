package govalue

import (
	"database/sql"
	"reflect"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Both have working memory, so each is for one goroutine.
type (
	// decoder sets cells, which are zero, to as many rows of v from the given one on.
	decoder func(dst cells, v *vector.Vector, from int) error
	// encoder sets rows of v, which are not NULL, to the cells.
	encoder func(src cells, v *vector.Vector, from int) error
)

// columnCodec moves values between a column and a Go type, and is for one goroutine.
type columnCodec[T any] struct {
	field  types.Field
	decode decoder
	encode encoder
}

// newCodec returns a codec for the columns of a field, whose name is for errors.
func newCodec[T any](field types.Field) *columnCodec[T] { return &columnCodec[T]{field: field} }

// Decode sets values to as many rows of a column from the given one on. They stay valid for good.
func (c *columnCodec[T]) Decode(values []T, column *vector.Vector, from int) error {
	if c.decode == nil {
		c.decode = mappingOf(reflect.TypeFor[T]()).decoder(source{name: c.field.Name, Type: c.field.Type})
	}
	clear(values)
	return c.decode(cellsOf(values), column, from)
}

// Encode sets rows of a column, from the given one on, to copies of values. It must have those rows, and not as NULL.
func (c *columnCodec[T]) Encode(column *vector.Vector, from int, values []T) error {
	if c.encode == nil {
		c.encode = mappingOf(reflect.TypeFor[T]()).encoder(target{Field: c.field})
	}
	return c.encode(cellsOf(values), column, from)
}

// source is a column that is decoded.
type source struct {
	types.Type
	name   string
	goType reflect.Type
}

func (s source) part(name string, t types.Type) source { return source{Type: t, name: s.name + name} }

func (s source) misfit(v *vector.Vector, row int) *diag.Error {
	shown := ValueAt(s.Type, v, row)
	if text, ok := shown.(string); ok {
		shown = diag.Quote(text)
	}
	return misuse("%s, of type %s, has %v, which does not fit a Go %s", s.name, s.Type, shown, s.goType)
}

// failed describes the error of a method of the Go type, which stays findable under it.
func (s source) failed(v *vector.Vector, row int, cause error) error {
	err := s.misfit(v, row)
	err.Message += ": " + cause.Error()
	err.Err = cause
	return err
}

// decoder returns one that also takes NULL. For a column that does not suit, it fails at the first value.
func (m *mapping) decoder(from source) decoder {
	from.goType = m.goType
	decode := m.valueDecoder(from)
	return func(dst cells, v *vector.Vector, first int) error {
		if !v.HasNulls() {
			return decode(dst, v, first)
		}
		for start, end := 0, 0; start < dst.len; start = end + 1 {
			for end = start; end < dst.len && !v.IsNull(first+end); {
				end++
			}
			var err error
			if start < end {
				err = decode(dst.slice(start, end), v, first+start)
			}
			if err == nil && end < dst.len {
				err = m.decodeNull(&from, dst, end)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (m *mapping) decodeNull(from *source, dst cells, i int) error {
	switch m.null {
	case refusesNull:
		return misuse("%s is NULL, which does not fit a Go %s", from.name, m.goType).WithHint("read it into a pointer or a sql.Null")
	case nullIsScanned:
		return diag.FromUser(method[sql.Scanner](dst, m.goType, i).Scan(nil), "scanning the NULL of "+from.name)
	default:
		return nil
	}
}

// valueDecoder returns a decoder that is never given a NULL.
func (m *mapping) valueDecoder(from source) decoder {
	if m.form != nil {
		if decode := m.form.decoder(from); decode != nil {
			return decode
		}
	}
	if from.Kind == types.KindJSON {
		return m.jsonDecoder(from)
	}
	return func(dst cells, v *vector.Vector, first int) error {
		if dst.len == 0 {
			return nil
		}
		err := from.misfit(v, first)
		if m.refusal != nil {
			err.Message += ": " + m.refusal.Error()
		}
		return err
	}
}

// decodeEach makes a decoder of a function that reads one value, and reports whether it fits.
func decodeEach[T any](from source, read func(t *types.Type, v *vector.Vector, row int) (T, bool)) decoder {
	return func(dst cells, v *vector.Vector, first int) error {
		for i := range dst.len {
			value, ok := read(&from.Type, v, first+i)
			if !ok {
				return from.misfit(v, first+i)
			}
			*cell[T](dst, i) = value
		}
		return nil
	}
}

// target is a column that is encoded.
type target struct {
	types.Field
	goType reflect.Type
	// inStruct is set within a field of a Go struct, where a nil slice or map is NULL. Elsewhere it is empty.
	inStruct bool
	// lasting is set if the Go strings outlive the column, so that they need no copy.
	lasting bool
	// depth counts the interfaces that lead here, since through them a value may hold itself.
	depth int
}

// part returns the target of a list's elements or a struct's member. Their strings are copied as they are packed.
func (t target) part(name string, typ types.Type) target {
	t.Field = types.Field{Name: t.Name + name, Type: typ}
	return t
}

func (t *target) misfit() *diag.Error {
	err := misuse("the field %s is of type %s, which cannot hold the %s that it was given", t.Name, t.Type, t.goType)
	if t.Type.Kind == types.KindNull {
		return err.WithHint("declare its type in a tag, such as `pql:\"name string\"` or `pql:\"name json\"`")
	}
	return err
}

// failed describes the error of a method of the Go type, which stays findable under it.
func (t *target) failed(cause error) error {
	err := t.misfit()
	err.Message += ": " + cause.Error()
	err.Err = cause
	return err
}

func (t *target) setNull(v *vector.Vector, row int) error {
	if t.NotNull {
		return misuse("the field %s is NOT NULL, but was given nil", t.Name)
	}
	setNull(v, row)
	return nil
}

func setNull(v *vector.Vector, row int) {
	v.SetNull(row)
	if v.Class() == vector.String {
		v.Strings[row] = ""
	}
}

// encoder returns one for any column. For one that does not suit, it fails at the first value that is not NULL.
func (m *mapping) encoder(to target) encoder {
	to.goType = m.goType
	encode := m.valueEncoder(to)
	if m.null != nullIsNil || !to.inStruct && m.goType != rawJSONType {
		return encode
	}
	return encodeUnlessNil(to, func(src cells, i int, v *vector.Vector, row int) error { return encode(src.slice(i, i+1), v, row) })
}

func (m *mapping) valueEncoder(to target) encoder {
	if m.form != nil {
		if encode := m.form.encoder(to); encode != nil {
			return encode
		}
	}
	if to.Type.Kind == types.KindJSON {
		return m.jsonEncoder(to)
	}
	return encodeRows(func(cells, int, *vector.Vector, int) error {
		if m.refusal != nil {
			return to.failed(m.refusal)
		}
		return to.misfit()
	})
}

// rowEncoder sets one row to cell i.
type rowEncoder func(src cells, i int, v *vector.Vector, row int) error

func encodeRows(encode rowEncoder) encoder {
	return func(src cells, v *vector.Vector, first int) (err error) {
		for i := 0; i < src.len && err == nil; i++ {
			err = encode(src, i, v, first+i)
		}
		return err
	}
}

// encodeUnlessNil is encodeRows that makes nil NULL.
func encodeUnlessNil(to target, encode rowEncoder) encoder {
	return func(src cells, v *vector.Vector, first int) (err error) {
		for i := 0; i < src.len && err == nil; i++ {
			if src.isNil(i) {
				err = to.setNull(v, first+i)
			} else {
				err = encode(src, i, v, first+i)
			}
		}
		return err
	}
}

// encodeEach makes an encoder of a function that sets one row, and reports whether the value fits.
func encodeEach[T any](to target, set func(t *types.Type, v *vector.Vector, row int, value T) bool) encoder {
	return func(src cells, v *vector.Vector, first int) error {
		for i := range src.len {
			if !set(&to.Type, v, first+i, *cell[T](src, i)) {
				return to.misfit()
			}
		}
		return nil
	}
}

// misuse returns an error in the user's code. It names Go types as the user spells them.
func misuse(format string, args ...any) *diag.Error {
	for i, arg := range args {
		if t, ok := arg.(reflect.Type); ok {
			args[i] = strings.ReplaceAll(t.String(), exactType.String(), "tuple.Exact")
		}
	}
	return diag.User(format, args...)
}

// Decoder returns the function that stores one value of a field through a pointer of the given type.
func Decoder(field types.Field, pointer reflect.Type) func(dest any, v *vector.Vector, row int) error {
	decode := mappingOf(pointer.Elem()).decoder(source{name: "result." + field.Name, Type: field.Type})
	return func(dest any, v *vector.Vector, row int) (err error) {
		defer diag.Recover(diag.ErrUser, &err)
		to := reflect.ValueOf(dest)
		if reflect.TypeOf(dest) != pointer || to.IsNil() {
			return misuse("the destination must be a %s that is not nil", pointer)
		}
		to.Elem().SetZero()
		return decode(cells{to.UnsafePointer(), pointer.Elem().Size(), 1}, v, row)
	}
}
