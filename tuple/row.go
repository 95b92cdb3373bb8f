package tuple

import (
	"slices"
	"strings"
	"time"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/vector"
)

// Row is a view of the row that a mapper or reducer has just been given. Strings and all else that it
// returns stay valid for good, but the Row itself is valid only until the next one: see [Row.Clone].
//
// A getter fails the query if the field is unknown, has another type or is NULL. It does so by
// panicking, which the engine turns into an error.
type Row rowio.Row

func (r Row) cursor() *rowio.Cursor { return rowio.Row(r).Cursor() }

// Input returns the name of the input that the row is from.
func (r Row) Input() string { return r.cursor().Name }

// From reports whether the row is from the named input, which must exist.
func (r Row) From(input string) bool {
	c := r.cursor()
	if c.Name == input {
		return true
	}
	if slices.Contains(c.AllNames, input) {
		return false
	}
	i := slices.IndexFunc(c.AllNames, func(name string) bool { return strings.EqualFold(name, input) })
	if i < 0 {
		panic(diag.User("there is no input %s", input).Suggest(input, c.AllNames))
	}
	return c.AllNames[i] == c.Name
}

// Schema returns the row's fields, which must not be changed.
func (r Row) Schema() Schema { return r.cursor().Schema }

// IsNull reports whether the named field is NULL.
func (r Row) IsNull(name string) bool {
	c := r.cursor()
	return c.Columns[c.Index(name)].IsNull(c.Row)
}

// Value returns a field of any type: nil, bool, int64, float64, string, []byte, [Exact], time.Time in
// UTC, time.Duration for a time of day, arrow.MonthDayNanoInterval, []any for a list, map[string]any for a struct, or the Arrow bytes of
// any other type.
func (r Row) Value(name string) any {
	c := r.cursor()
	i := c.Index(name)
	if c.Schema[i].Type.Kind == KindString && !c.Columns[i].IsNull(c.Row) {
		return c.Keep(c.Columns[i].Strings[c.Row])
	}
	return govalue.ValueAt(c.Schema[i].Type, c.Columns[i], c.Row)
}

// Bool returns a bool field.
func (r Row) Bool(name string) bool { return getNamed[bool](r, name) }

// Long returns an int or long field.
func (r Row) Long(name string) int64 {
	c := r.cursor()
	return present(c, checked(c.Input, name, KindLong, "int64")).Ints[c.Row]
}

// Double returns a field of any numeric type as the nearest double.
func (r Row) Double(name string) float64 { return getNamed[float64](r, name) }

// Decimal returns a decimal, int or long field.
func (r Row) Decimal(name string) Exact { return getNamed[Exact](r, name) }

// String returns a string or bytes field.
func (r Row) String(name string) string {
	return r.cursor().Keep(r.BorrowString(name))
}

// Bytes returns a string or bytes field.
func (r Row) Bytes(name string) []byte { return getNamed[[]byte](r, name) }

// Time returns a date or timestamp field, in UTC.
func (r Row) Time(name string) time.Time { return getNamed[time.Time](r, name) }

// BorrowString is [Row.String] without the copy. The result is valid only as long as the row.
func (r Row) BorrowString(name string) string {
	c := r.cursor()
	return present(c, checked(c.Input, name, KindString, "string")).Strings[c.Row]
}

// Clone returns a copy of the row that stays valid for good.
func (r Row) Clone() Row { return Row(r.cursor().Clone()) }

// As returns a row as a struct, each of whose fields must be among the row's: see [SchemaOf].
// Names match in any letter case, and UserID matches user_id.
// T may also be map[string]any, or for a row of one field, the type of that. It fails as a getter does.
func As[T any](r Row) T {
	c := r.cursor()
	decoder, ok := c.Decoder.(*govalue.RowDecoder[T])
	if !ok {
		decoder = must(govalue.NewRowDecoder[T](c.Name, c.Schema))
		c.Decoder = decoder
	}
	return *must(decoder.Decode(c.Columns, c.Row))
}

// must fails as a getter does.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Scalar is the Go types that fields are read as.
type Scalar interface {
	bool | int64 | float64 | Exact | string | []byte | time.Time
}

// checked returns the place of a field that can be read as the named Go type, which stands for wanted.
func checked(in *rowio.Input, name string, wanted Kind, goType string) int {
	i := in.Index(name)
	if t := &in.Schema[i].Type; t.Kind != wanted && t.Kind != KindNull && !govalue.ReadsAs(*t, wanted) {
		panic(diag.User("%s.%s is of type %s, and cannot be read as %s", in.Name, in.Schema[i].Name, t, goType))
	}
	return i
}

// checkedFor is checked for the Go type T.
func checkedFor[T Scalar](in *rowio.Input, name string) int {
	switch any((*T)(nil)).(type) {
	case *bool:
		return checked(in, name, KindBool, "bool")
	case *int64:
		return checked(in, name, KindLong, "int64")
	case *float64:
		return checked(in, name, KindDouble, "float64")
	case *Exact:
		return checked(in, name, KindDecimal, "tuple.Exact")
	case *string:
		return checked(in, name, KindString, "string")
	case *[]byte:
		return checked(in, name, KindBytes, "[]byte")
	}
	return checked(in, name, KindTimestamp, "time.Time")
}

// present returns the column of field i, which may not be NULL in the current row.
func present(c *rowio.Cursor, i int) *vector.Vector {
	column := c.Columns[i]
	if column.IsNull(c.Row) {
		panic(nullField(c.Input, i))
	}
	return column
}

// nullField is apart so that its callers can be inlined.
//
//go:noinline
func nullField(in *rowio.Input, i int) error {
	return diag.User("%s.%s is NULL", in.Name, in.Schema[i].Name).WithHint("ask IsNull first, or read it with Value, or into a pointer")
}

func getNamed[T Scalar](r Row, name string) T {
	c := r.cursor()
	return get[T](c, checkedFor[T](c.Input, name))
}

// get returns a field that has been checked to read as T.
func get[T Scalar](c *rowio.Cursor, i int) (value T) {
	column := present(c, i)
	t := &c.Schema[i].Type
	switch out := any(&value).(type) {
	case *int64:
		*out = column.Ints[c.Row]
	case *string:
		*out = c.Keep(column.Strings[c.Row])
	case *bool:
		*out = column.Ints[c.Row] != 0
	case *[]byte:
		*out = []byte(column.Strings[c.Row])
	case *time.Time:
		*out = govalue.TimeAt(t, column, c.Row)
	case *Exact:
		*out = govalue.ExactAt(t, column, c.Row)
	case *float64:
		*out = govalue.DoubleAt(t, column, c.Row)
	}
	return value
}
