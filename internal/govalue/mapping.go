// Package govalue moves values between columns and a user's Go types: the structs that are read and written, the
// parameters of a query, and the arguments and results of functions and aggregates. docs/go-values.md has the rules.
//
// Reflection looks at a Go type once, and gives its mapping. That is bound to a type of column to make a decoder or an
// encoder: a closure that moves many values through their addresses, and switches on no type. So for a []Sale, the
// decoder of the field Paid gets the address of the first Paid and the size of a Sale, and fills them all in one loop.
package govalue

import (
	"database/sql"
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// mapping is what reflection finds out about a Go type: the type of column that holds it, and how its values move.
type mapping struct {
	goType reflect.Type
	// natural is the column's type where none is declared. It is Null for an interface, whose values decide.
	natural types.Type
	form    form
	null    nullRule
	// refusal, if it is not nil, says why no type holds the values.
	refusal *diag.Error
}

// form moves the values of one sort of Go type. A method returns nil for a type of column that it does not suit.
type form interface {
	// decoder is never given a NULL.
	decoder(from source) decoder
	encoder(to target) encoder
}

// nullRule says how a Go type reads NULL.
type nullRule uint8

const (
	refusesNull    nullRule = iota
	nullIsNil               // a slice or a map
	nullIsOptional          // a pointer, an interface or a sql.Null
	nullIsScanned           // a sql.Scanner
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	exactType    = reflect.TypeFor[types.Exact]()
	intervalType = reflect.TypeFor[arrow.MonthDayNanoInterval]()
	rawJSONType  = reflect.TypeFor[jsontext.Value]()

	// unsignedLong holds any uint64.
	unsignedLong = types.Decimal(20, 0)
)

// mappings remembers a *mapping for each reflect.Type. It holds nothing that a query could change.
var mappings sync.Map

func mappingOf(t reflect.Type) *mapping {
	if known, ok := mappings.Load(t); ok {
		return known.(*mapping)
	}
	m := enclosing{}.mapping(t)
	mappings.Store(t, m)
	return m
}

// enclosing is the types whose mappings are being made. To meet one again is to find that it is recursive.
type enclosing map[reflect.Type]bool

func (e enclosing) mapping(t reflect.Type) *mapping {
	m := &mapping{goType: t}
	if e[t] {
		m.refusal = recursive(t)
		if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
			m.null = nullIsNil // as JSON, it may still be a field
		}
		return m
	}
	e[t] = true
	defer delete(e, t)
	switch kind := t.Kind(); {
	case t == durationType:
		m.natural = types.Interval
		m.form = durationForm{}
	case t == rawJSONType:
		m.natural = types.JSON
		m.form = bytesForm{}
		m.null = nullIsNil
	case t == timeType:
		m.natural = types.TimestampTZ
		m.form = timeForm{}
	case kind == reflect.Interface:
		m.form = interfaceForm{t}
		m.null = nullIsOptional
	case kind == reflect.Pointer:
		m.wrap(e.mapping(t.Elem()))
	case isSQLNull(t):
		m.wrap(e.mapping(t.Field(0).Type))
	default:
		e.byKind(m)
		m = withMethods(m)
	}
	return m
}

func recursive(t reflect.Type) *diag.Error {
	return misuse("no type holds a Go %s, which is recursive", t)
}

// isSQLNull reports whether t is sql.Null[T], sql.NullString or another such pair of a value and Valid.
func isSQLNull(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[sql.NullString]().PkgPath() && strings.HasPrefix(t.Name(), "Null")
}

// wrap makes m that of a pointer to inner, or of a sql.Null of it.
func (m *mapping) wrap(inner *mapping) {
	m.natural = inner.natural
	m.refusal = inner.refusal
	m.null = nullIsOptional
	if m.goType.Kind() == reflect.Pointer {
		m.form = pointerForm{inner}
	} else {
		m.form = sqlNullForm{inner, m.goType.Field(1).Offset}
	}
}

var basicKinds = map[reflect.Kind]struct {
	natural types.Type
	form    form
}{
	reflect.Bool:    {types.Bool, boolForm{}},
	reflect.Int8:    {types.Int, integerForm[int8]{}},
	reflect.Int16:   {types.Int, integerForm[int16]{}},
	reflect.Int32:   {types.Int, integerForm[int32]{}},
	reflect.Int64:   {types.Long, integerForm[int64]{}},
	reflect.Int:     {types.Long, integerForm[int]{}},
	reflect.Uint8:   {types.Int, integerForm[uint8]{}},
	reflect.Uint16:  {types.Int, integerForm[uint16]{}},
	reflect.Uint32:  {types.Long, integerForm[uint32]{}},
	reflect.Uint64:  {unsignedLong, integerForm[uint64]{}},
	reflect.Uint:    {unsignedLong, integerForm[uint]{}},
	reflect.Float32: {types.Float, floatForm[float32]{}},
	reflect.Float64: {types.Double, floatForm[float64]{}},
	reflect.String:  {types.String, stringForm{}},
}

// byKind maps a type by what it is made of, whatever its methods.
func (e enclosing) byKind(m *mapping) {
	t := m.goType
	basic, isBasic := basicKinds[t.Kind()]
	switch kind := t.Kind(); {
	case isBasic:
		m.natural = basic.natural
		m.form = basic.form
	case t.ConvertibleTo(timeType):
		m.natural = types.TimestampTZ
		m.form = timeForm{}
	case t.ConvertibleTo(exactType):
		m.natural = types.Decimal(types.MaxPrecision, 9)
		m.form = exactForm{}
	case t == intervalType:
		m.natural = types.Interval
		m.form = intervalForm{}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		m.natural = types.Bytes
		m.form = bytesForm{}
		m.null = nullIsNil
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		m.natural = types.Bytes
		m.form = byteArrayForm{t}
	case kind == reflect.Slice, kind == reflect.Array:
		element := e.mapping(t.Elem())
		m.form = listForm{t, element}
		m.contain(types.ListOf(element.natural), element)
	case kind == reflect.Map:
		key, value := e.mapping(t.Key()), e.mapping(t.Elem())
		m.form = mapForm{t, key, value}
		m.contain(types.MapOf(key.natural, value.natural), key, value)
	case kind == reflect.Struct:
		members, refusal := e.members(t)
		m.refusal = refusal
		if refusal == nil {
			m.natural = types.StructOf(members.schema)
			m.form = members
		}
	default:
		m.refusal = misuse("no type holds a Go %s", t)
	}
}

// contain makes m that of a container of the parts. One of interfaces is JSON, since its values may differ in type.
func (m *mapping) contain(natural types.Type, parts ...*mapping) {
	m.natural = natural
	if m.goType.Kind() != reflect.Array {
		m.null = nullIsNil
	}
	for _, part := range parts {
		if part.refusal != nil {
			m.refusal = part.refusal
		} else if part.natural.Kind == types.KindNull {
			m.natural = types.JSON
		}
	}
}
