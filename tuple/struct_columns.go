package tuple

import (
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/pql/pql/tuple/vector"
)

// structColumn is one field of a slice of structs. It moves the usual Go types a column at a time. Any other
// type, and a column in which a value does not fit, is left to the code for single values, which has the messages.
type structColumn struct {
	all  reflect.Value
	path []int
}

func (c *structColumn) at(row int) reflect.Value { return c.all.Index(row).FieldByIndex(c.path) }

func (c *structColumn) goType() reflect.Type { return c.all.Type().Elem().FieldByIndex(c.path).Type }

func isPlainInt(kind reflect.Kind) bool { return kind >= reflect.Int && kind <= reflect.Int64 }

// read sets the field from a column of the view, and reports whether it could.
func (c *structColumn) read(v *view, place int) bool {
	column, t, goType := v.columns[place], v.schema[place].Type, c.goType()
	switch kind, rows := goType.Kind(), c.all.Len(); {
	case column.HasNulls():
		return false
	case isPlainInt(kind) && t.IsInteger():
		spare := 64 - goType.Bits()
		for row, value := range column.Ints[:rows] {
			if value<<spare>>spare != value {
				return false
			}
			c.at(row).SetInt(value)
		}
	case kind == reflect.Float64 && t.IsFloating():
		for row, value := range column.Floats[:rows] {
			c.at(row).SetFloat(value)
		}
	case kind == reflect.String && t.readsAs(KindString):
		for row, value := range column.Strings[:rows] {
			c.at(row).SetString(v.keep(value))
		}
	case goType == reflect.TypeFor[time.Time]() && t.IsTime():
		for row := range rows {
			*timeIn(c.at(row)) = timeAt(t, column, row)
		}
	default:
		return false
	}
	return true
}

// fill sets a column of type t from the field, and reports whether it could.
func (c *structColumn) fill(t *Type, column *vector.Vector) bool {
	switch goType := c.goType(); {
	case isPlainInt(goType.Kind()) && t.IsInteger():
		for row := range column.Ints {
			if !setInteger(t, column, row, c.at(row).Int()) {
				return false
			}
		}
	case goType.Kind() == reflect.Float64 && t.Kind == KindDouble:
		for row := range column.Floats {
			column.Floats[row] = c.at(row).Float()
		}
	case goType.Kind() == reflect.String && t.Kind == KindString:
		for row := range column.Strings {
			if value := c.at(row).String(); !column.SetASCII(row, value) && !utf8.ValidString(value) {
				return false
			}
		}
	case goType == reflect.TypeFor[time.Time]() && t.IsTime():
		for row := range column.Ints {
			if !setTime(t, column, row, *timeIn(c.at(row))) {
				return false
			}
		}
	default:
		return false
	}
	return true
}

// timeIn returns the address of a field, since its value as an interface would be allocated.
func timeIn(field reflect.Value) *time.Time {
	address, _ := reflect.TypeAssert[*time.Time](field.Addr())
	return address
}
