package govalue

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"reflect"
	"strconv"
	"time"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// methods tells which ways a Go type has to convert itself.
type methods struct{ scan, value, unmarshal, marshal bool }

func (m methods) any() bool { return m != methods{} }

func methodsOf(t reflect.Type) methods {
	return methods{
		scan:      hasOwn[sql.Scanner](t),
		value:     hasOwn[driver.Valuer](t),
		unmarshal: hasOwn[encoding.TextUnmarshaler](t),
		marshal:   hasOwn[encoding.TextMarshaler](t),
	}
}

// hasOwn reports whether *t is an I, but not by a method that a struct may have from one of several fields. That would lose the others.
func hasOwn[I any](t reflect.Type) bool {
	implements := func(t reflect.Type) bool {
		return t.Implements(reflect.TypeFor[I]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for field := range t.Fields() {
			if field.Anonymous && implements(field.Type) {
				return false
			}
		}
	}
	return implements(t)
}

// method returns the address of a cell of type t as an I.
func method[I any](c cells, t reflect.Type, i int) I { return c.pointer(t, i).Interface().(I) }

// methodForm is that of a type with methods. What they do not suit is left to its plain mapping, which is by its kind.
type methodForm struct {
	methods
	plain *mapping
}

func withMethods(plain *mapping) *mapping {
	f := methodForm{methodsOf(plain.goType), plain}
	if !f.any() {
		return plain
	}
	m := *plain
	m.form = f
	m.refusal = nil
	switch {
	case f.value:
		m.natural = valuerType(plain.goType)
	case f.marshal && f.unmarshal, plain.refusal != nil:
		m.natural = types.String
	}
	if f.scan {
		m.null = nullIsScanned
	}
	return &m
}

// valuerType returns the type of what a driver.Valuer gives, which only a sample can tell. If none does, it is string.
func valuerType(t reflect.Type) types.Type {
	sample := reflect.New(t)
	value := sampleValue(sample)
	if value == nil {
		makePresent(sample.Elem())
		value = sampleValue(sample)
	}
	if value == nil || !driver.IsValue(value) || hasOwn[driver.Valuer](reflect.TypeOf(value)) {
		return types.String
	}
	return mappingOf(reflect.TypeOf(value)).natural
}

// sampleValue returns nil if the sample is no proper value of its type.
func sampleValue(sample reflect.Value) driver.Value {
	defer func() { _ = recover() }()
	value, err := sample.Interface().(driver.Valuer).Value()
	if err != nil {
		return nil
	}
	return value
}

// makePresent changes a zero value, which often stands for NULL, into one that should not.
func makePresent(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if value.CanSet() || field.Anonymous && value.Kind() == reflect.Struct {
				makePresent(value)
			}
		}
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(1)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	}
}

func (f methodForm) decoder(from source) decoder {
	var plain decoder
	if f.plain.form != nil {
		plain = f.plain.form.decoder(from)
	}
	switch {
	case plain != nil && from.IsNested():
		return plain
	case f.scan:
		return f.decodeWith(from, func(dst cells, i int, v *vector.Vector, row int) error {
			return method[sql.Scanner](dst, f.plain.goType, i).Scan(driverValue(&from.Type, v, row))
		})
	case f.unmarshal && hasText(from.Type) && (from.Kind == types.KindString || plain == nil):
		var texts TextSlab
		return f.decodeWith(from, func(dst cells, i int, v *vector.Vector, row int) error {
			return method[encoding.TextUnmarshaler](dst, f.plain.goType, i).UnmarshalText(texts.Copy(textAt(&from.Type, v, row)))
		})
	}
	return plain
}

func (methodForm) decodeWith(from source, call func(dst cells, i int, v *vector.Vector, row int) error) decoder {
	return func(dst cells, v *vector.Vector, first int) error {
		for i := range dst.len {
			if err := call(dst, i, v, first+i); err != nil {
				return from.failed(v, first+i, err)
			}
		}
		return nil
	}
}

// driverValue returns a value as a sql.Scanner expects it: a decimal as text, and JSON as bytes.
func driverValue(t *types.Type, v *vector.Vector, row int) any {
	switch t.Kind {
	case types.KindDecimal:
		return ExactAt(t, v, row).String()
	case types.KindJSON:
		return []byte(v.Strings[row])
	default:
		return ValueAt(*t, v, row)
	}
}

// hasText reports whether [textAt] and [setParsed] take t.
func hasText(t types.Type) bool {
	return t.Kind == types.KindString || t.Kind == types.KindBytes || t.IsNumber() || t.IsTime()
}

// textAt spells a value as Go's own types do. The text is valid as long as the vector.
func textAt(t *types.Type, v *vector.Vector, row int) string {
	switch {
	case t.IsFloating():
		return strconv.FormatFloat(v.Floats[row], 'g', -1, 64)
	case t.IsNumber():
		return ExactAt(t, v, row).String()
	case t.IsTime():
		return TimeAt(t, v, row).Format(layoutOf(t))
	}
	return v.Strings[row]
}

func layoutOf(t *types.Type) string {
	if t.Kind == types.KindDate {
		return time.DateOnly
	}
	return time.RFC3339Nano
}

// setParsed undoes [textAt].
func setParsed(t *types.Type, v *vector.Vector, row int, text string) bool {
	switch {
	case t.IsFloating():
		value, err := strconv.ParseFloat(text, 64)
		return err == nil && setFloat(t, v, row, value)
	case t.IsNumber():
		return setNumeral(t, v, row, text)
	case t.IsTime():
		value, err := time.Parse(time.RFC3339Nano, text)
		if err != nil {
			value, err = time.Parse(time.DateOnly, text)
		}
		return err == nil && setTime(t, v, row, value)
	}
	return setText(t, v, row, text)
}

func (f methodForm) encoder(to target) encoder {
	var plain encoder
	if f.plain.form != nil && f.plain.refusal == nil {
		plain = f.plain.form.encoder(to)
	}
	switch {
	case plain != nil && to.Type.IsNested():
		return plain
	case f.value:
		return f.valueEncoder(to)
	case f.marshal && hasText(to.Type) && (to.Type.Kind == types.KindString && f.unmarshal || plain == nil):
		return f.textEncoder(to)
	}
	return plain
}

func (f methodForm) valueEncoder(to target) encoder {
	values := &ValueEncoder{to: to}
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		value, err := method[driver.Valuer](src, f.plain.goType, i).Value()
		if err != nil {
			return to.failed(err)
		}
		text, isText := value.(string)
		if !isText {
			return values.Encode(value, v, row)
		}
		if !setParsed(&to.Type, v, row, text) {
			return to.misfit()
		}
		return nil
	})
}

func (f methodForm) textEncoder(to target) encoder {
	canAppend := hasOwn[encoding.TextAppender](f.plain.goType) && !embeds(f.plain.goType)
	var text []byte
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) (err error) {
		if canAppend {
			text, err = method[encoding.TextAppender](src, f.plain.goType, i).AppendText(text[:0])
		} else {
			text, err = method[encoding.TextMarshaler](src, f.plain.goType, i).MarshalText()
		}
		if err != nil {
			return to.failed(err)
		}
		if !setParsed(&to.Type, v, row, vector.Borrow(text)) {
			return to.misfit()
		}
		return nil
	})
}

// embeds reports whether t may have a method from a field, which need not agree with its own.
func embeds(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous
}
