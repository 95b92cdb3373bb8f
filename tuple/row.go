package tuple

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Row is a view of the row that a mapper or reducer has just been given. Strings and all else that it
// returns stay valid for good, but the Row itself is valid only until the next one: see [Row.Clone].
//
// A getter fails the query if the field is unknown, has another type or is NULL. It does so by
// panicking, which the engine turns into an error.
type Row struct {
	view  *view
	stamp uint64
}

// view is the columns of one input, and a place in them.
type view struct {
	*shape
	columns []*vector.Vector
	row     int
	stamp   uint64   // of the Row that is valid, or 0
	texts   textSlab // holds the strings handed out
	reader  any      // the *rowReader that was last used
}

// shape is an input's name and fields. Handles tell inputs apart by its address.
type shape struct {
	name   string
	schema Schema
	inputs []string // the names of all that the user's code is given
}

func misuse(format string, args ...any) *diag.Error { return diag.New(diag.ErrUser, format, args...) }

func (r Row) current() *view {
	if r.view == nil || r.view.stamp != r.stamp {
		panic(staleRow())
	}
	return r.view
}

// staleRow and nullField are apart so that their callers can be inlined.
//
//go:noinline
func staleRow() error {
	return misuse("a row was used after its turn").WithHint("keep its values, or its Clone")
}

//go:noinline
func (s *shape) nullField(i int) error {
	return misuse("%s.%s is NULL", s.name, s.schema[i].Name).WithHint("ask IsNull first, or read it with Value, or into a pointer")
}

func (s *shape) index(name string) int {
	for i := range s.schema {
		if s.schema[i].Name == name {
			return i
		}
	}
	i := s.schema.Find(name, nil)
	if i < 0 {
		panic(misuse("%s has no field %s", s.name, name).Suggest(name, s.schema.Names()))
	}
	return i
}

// keep returns a copy of text that stays valid. Short ones share a small chunk of memory.
func (v *view) keep(text string) string { return vector.Borrow(v.texts.copy(text)) }

// Input returns the name of the input that the row is from.
func (r Row) Input() string { return r.current().name }

// From reports whether the row is from the named input, which must exist.
func (r Row) From(input string) bool {
	v := r.current()
	if v.name == input {
		return true
	}
	if slices.Contains(v.inputs, input) {
		return false
	}
	i := slices.IndexFunc(v.inputs, func(name string) bool { return strings.EqualFold(name, input) })
	if i < 0 {
		panic(misuse("there is no input %s", input).Suggest(input, v.inputs))
	}
	return v.inputs[i] == v.name
}

// Schema returns the row's fields, which must not be changed.
func (r Row) Schema() Schema { return r.current().schema }

// IsNull reports whether the named field is NULL.
func (r Row) IsNull(name string) bool {
	v := r.current()
	return v.columns[v.index(name)].IsNull(v.row)
}

// Value returns a field of any type: nil, bool, int64, float64, string, []byte, [Exact], time.Time in
// UTC, time.Duration for a time of day, arrow.MonthDayNanoInterval, []any for a list, map[string]any for a struct, or the Arrow bytes of
// any other type.
func (r Row) Value(name string) any {
	v := r.current()
	i := v.index(name)
	if v.schema[i].Type.Kind == KindString && !v.columns[i].IsNull(v.row) {
		return v.keep(v.columns[i].Strings[v.row])
	}
	return ValueAt(v.schema[i].Type, v.columns[i], v.row)
}

// Bool returns a bool field.
func (r Row) Bool(name string) bool { return getNamed[bool](r, name) }

// Long returns an int or long field.
func (r Row) Long(name string) int64 {
	v := r.current()
	return v.present(v.checked(name, KindLong, "int64")).Ints[v.row]
}

// Double returns a field of any numeric type as the nearest double.
func (r Row) Double(name string) float64 { return getNamed[float64](r, name) }

// Decimal returns a decimal, int or long field.
func (r Row) Decimal(name string) Exact { return getNamed[Exact](r, name) }

// String returns a string or bytes field.
func (r Row) String(name string) string {
	borrowed := r.BorrowString(name)
	return r.view.keep(borrowed)
}

// Bytes returns a string or bytes field.
func (r Row) Bytes(name string) []byte { return getNamed[[]byte](r, name) }

// Time returns a date or timestamp field, in UTC.
func (r Row) Time(name string) time.Time { return getNamed[time.Time](r, name) }

// BorrowString is [Row.String] without the copy. The result is valid only as long as the row.
func (r Row) BorrowString(name string) string {
	v := r.current()
	return v.present(v.checked(name, KindString, "string")).Strings[v.row]
}

// Clone returns a copy of the row that stays valid for good.
func (r Row) Clone() Row {
	v := r.current()
	clone := &view{shape: v.shape, columns: make([]*vector.Vector, len(v.columns)), stamp: 1}
	for i, column := range v.columns {
		clone.columns[i] = new(vector.Vector)
		clone.columns[i].Save(column, v.row)
	}
	return Row{clone, 1}
}

// Scalar is the Go types that fields are read as.
type Scalar interface {
	bool | int64 | float64 | Exact | string | []byte | time.Time
}

// TypeFor returns the type of field that holds a Go type. That of [Exact] is decimal(38, 9).
func TypeFor[T Scalar]() Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int64:
		return Long
	case *float64:
		return Double
	case *Exact:
		return Decimal(types.MaxPrecision, 9)
	case *string:
		return String
	case *[]byte:
		return Bytes
	}
	return Timestamp
}

// readsAs reports whether a field of type t can be read as the Go type for wanted.
func readsAs(t Type, wanted Kind) bool {
	switch wanted {
	case KindLong:
		return t.IsInteger()
	case KindDouble:
		return t.IsNumber()
	case KindDecimal:
		return t.IsNumber() && !t.IsFloating()
	case KindString, KindBytes:
		return t.Kind == KindString || t.Kind == KindBytes || t.Kind == KindJSON
	case KindTimestamp:
		return t.IsTime()
	default:
		return t.Kind == wanted
	}
}

// checked returns the place of a field that can be read as the named Go type, which stands for wanted.
func (s *shape) checked(name string, wanted Kind, goType string) int {
	i := s.index(name)
	if t := &s.schema[i].Type; t.Kind != wanted && t.Kind != KindNull && !readsAs(*t, wanted) {
		panic(misuse("%s.%s is of type %s, and cannot be read as %s", s.name, s.schema[i].Name, t, goType))
	}
	return i
}

func checked[T Scalar](s *shape, name string) int {
	return s.checked(name, TypeFor[T]().Kind, reflect.TypeFor[T]().String())
}

func getNamed[T Scalar](r Row, name string) T {
	v := r.current()
	return get[T](v, checked[T](v.shape, name))
}

func (v *view) present(i int) *vector.Vector {
	column := v.columns[i]
	if column.IsNull(v.row) {
		panic(v.nullField(i))
	}
	return column
}

// get returns a field that has been checked to read as T.
func get[T Scalar](v *view, i int) (value T) {
	column, t := v.present(i), &v.schema[i].Type
	switch out := any(&value).(type) {
	case *int64:
		*out = column.Ints[v.row]
	case *string:
		*out = v.keep(column.Strings[v.row])
	case *bool:
		*out = column.Ints[v.row] != 0
	case *[]byte:
		*out = []byte(column.Strings[v.row])
	case *time.Time:
		*out = timeAt(t, column, v.row)
	case *Exact:
		*out = exactAt(t, column, v.row)
	case *float64:
		*out = doubleAt(t, column, v.row)
	}
	return value
}
