package tuple

import (
	"math"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// SchemaOf returns a field for each exported field of the struct T, with those of embedded structs.
//
// A tag such as `pql:"paid decimal(9, 2) NOT NULL"` is a field as for [ParseSchema], `pql:"paid"` only
// renames it, and `pql:"-"` leaves it out. NULL is read into a pointer, or into an interface.
// SchemaOf panics if T is no struct, or has a field that no type holds.
func SchemaOf[T any]() Schema { return append(Schema(nil), structOf(reflect.TypeFor[T]()).schema...) }

// structInfo is a Go struct as a row.
type structInfo struct {
	schema Schema
	paths  [][]int
}

// structs remembers what reflection found. It holds nothing that a query could change.
var structs sync.Map

func structOf(t reflect.Type) *structInfo {
	if known, ok := structs.Load(t); ok {
		return known.(*structInfo)
	}
	if t.Kind() != reflect.Struct {
		panic(misuse("%s is not a struct", t))
	}
	info := new(structInfo)
	info.addFields(t, nil)
	if err := info.schema.Check(); err != nil {
		panic(misuse("the struct %s: %v", t, err))
	}
	structs.Store(t, info)
	return info
}

func (s *structInfo) addFields(t reflect.Type, path []int) {
	for i := range t.NumField() {
		goField, inner := t.Field(i), append(path[:len(path):len(path)], i)
		tag := goField.Tag.Get("pql")
		typ, known := typeOfGo(goField.Type)
		field := Field{Name: goField.Name, Type: typ}
		switch {
		case goField.Anonymous && !known && goField.Type.Kind() == reflect.Struct && tag == "":
			s.addFields(goField.Type, inner)
			continue
		case !goField.IsExported() || tag == "-":
			continue
		case strings.Contains(tag, " "):
			field = MustParseSchema(tag)[0]
		case tag != "":
			field.Name = tag
		}
		if !known && goField.Type.Kind() != reflect.Interface {
			panic(misuse("no type holds %s.%s, a %s", t, goField.Name, goField.Type).WithHint("leave it out with the tag `pql:\"-\"`"))
		}
		s.schema, s.paths = append(s.schema, field), append(s.paths, inner)
	}
}

func typeOfGo(t reflect.Type) (Type, bool) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return TimestampTZ, true
	case t == reflect.TypeFor[Exact]():
		return TypeFor[Exact](), true
	case kind == reflect.Bool:
		return Bool, true
	case kind >= reflect.Int8 && kind <= reflect.Int32, kind == reflect.Uint8, kind == reflect.Uint16:
		return Int, true
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return Long, true
	case kind == reflect.Float32:
		return Float, true
	case kind == reflect.Float64:
		return Double, true
	case kind == reflect.String:
		return String, true
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return Bytes, true
	}
	return Null, false
}

// structReader reads rows of one shape into structs of one type.
type structReader struct {
	typ    reflect.Type
	info   *structInfo
	places []int
}

func newStructReader(s *shape, t reflect.Type) *structReader {
	r := &structReader{typ: t, info: structOf(t)}
	for _, field := range r.info.schema {
		r.places = append(r.places, s.index(field.Name))
	}
	return r
}

func (r *structReader) read(v *view, into reflect.Value) {
	for i := range r.places {
		r.readField(v, i, into)
	}
}

func (r *structReader) readField(v *view, i int, into reflect.Value) {
	field, place := into.FieldByIndex(r.info.paths[i]), r.places[i]
	switch null := v.columns[place].IsNull(v.row); {
	case null && (field.Kind() == reflect.Pointer || field.Kind() == reflect.Interface || field.Kind() == reflect.Slice):
		field.SetZero()
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		v.readInto(place, field.Elem())
	default:
		v.readInto(place, field)
	}
}

func (v *view) readInto(i int, field reflect.Value) {
	column, t, ok := v.present(i), &v.schema[i].Type, true
	switch kind := field.Kind(); {
	case kind == reflect.String && t.readsAs(KindString):
		field.SetString(v.keep(column.Strings[v.row]))
	case field.CanInt() && t.IsInteger():
		field.SetInt(column.Ints[v.row])
		ok = field.Int() == column.Ints[v.row]
	case field.CanUint() && t.IsInteger():
		field.SetUint(uint64(column.Ints[v.row]))
		ok = column.Ints[v.row] >= 0 && field.Uint() == uint64(column.Ints[v.row])
	case field.CanFloat() && t.IsNumber():
		field.SetFloat(doubleAt(t, column, v.row))
	case kind == reflect.Bool && t.Kind == KindBool:
		field.SetBool(column.Ints[v.row] != 0)
	case kind == reflect.Slice && t.readsAs(KindBytes):
		field.SetBytes([]byte(column.Strings[v.row]))
	case field.Type() == reflect.TypeFor[Exact]() && t.readsAs(KindDecimal):
		field.Set(reflect.ValueOf(exactAt(t, column, v.row)))
	default:
		value := reflect.ValueOf(ValueAt(*t, column, v.row))
		if ok = value.Type().AssignableTo(field.Type()); ok {
			field.Set(value)
		}
	}
	if !ok {
		panic(misuse("%s.%s, of type %s, has %v, which does not fit a Go %s", v.name, v.schema[i].Name, t, ValueAt(*t, column, v.row), field.Type()))
	}
}

// As returns a row as a struct. Each of the struct's fields must be among the row's, by name.
// It fails as a getter does.
func As[T any](r Row) (value T) {
	v, t := r.current(), reflect.TypeFor[T]()
	if v.structs == nil || v.structs.typ != t {
		v.structs = newStructReader(v.shape, t)
	}
	v.structs.read(v, reflect.ValueOf(&value).Elem())
	return value
}

// Structs returns the rows of a batch as structs, as [As] would.
func Structs[T any](schema Schema, batch *Batch) (values []T, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	v := &view{shape: &shape{name: "result", schema: schema}, columns: batch.Columns}
	reader := newStructReader(v.shape, reflect.TypeFor[T]())
	values = make([]T, batch.Len)
	all := reflect.ValueOf(values)
	var others []int
	for i, place := range reader.places {
		if !(&structColumn{all, reader.info.paths[i]}).read(v, place) {
			others = append(others, i)
		}
	}
	for ; v.row < batch.Len; v.row++ {
		for _, i := range others {
			reader.readField(v, i, all.Index(v.row))
		}
	}
	return values, nil
}

// FillFromStructs makes batch the given fields of values. Each is named as in [SchemaOf].
func FillFromStructs[T any](batch *Batch, fields Schema, values []T) error {
	info, all := structOf(reflect.TypeFor[T]()), reflect.ValueOf(values)
	batch.Len = len(values)
	for i := range fields {
		column, source := batch.Columns[i], structColumn{all, info.paths[info.schema.Index(fields[i].Name)]}
		column.Reset(fields[i].Type.Class(), len(values))
		if source.fill(&fields[i].Type, column) {
			continue
		}
		for row := range values {
			if err := setReflected(&fields[i], column, row, source.at(row)); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAny is setValue that also takes pointers, and types that are defined from the basic ones.
func setAny(field *Field, v *vector.Vector, i int, value any) error {
	return setReflected(field, v, i, reflect.ValueOf(value))
}

func setReflected(field *Field, v *vector.Vector, i int, value reflect.Value) error {
	if value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	switch kind := value.Kind(); {
	case kind == reflect.Invalid, kind == reflect.Slice && value.IsNil():
		return setValue(field, v, i, nil)
	case kind == reflect.String:
		return setValue(field, v, i, value.String())
	case value.CanInt() && field.Type.Kind != KindInterval && field.Type.Kind != KindTime:
		return setValue(field, v, i, value.Int())
	case value.CanUint() && value.Uint() <= math.MaxInt64:
		return setValue(field, v, i, int64(value.Uint()))
	case value.CanFloat():
		return setValue(field, v, i, value.Float())
	case kind == reflect.Bool:
		return setValue(field, v, i, value.Bool())
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		return setValue(field, v, i, value.Bytes())
	}
	return setValue(field, v, i, value.Interface())
}

// Constant returns a Go value as a type and a vector of one row.
func Constant(value any) (Type, *vector.Vector, error) {
	field := Field{Name: "value"}
	switch value := value.(type) {
	case nil:
	case Exact:
		field.Type = Decimal(MaxPrecision, min(max(value.Scale, 0), MaxPrecision))
	case time.Duration:
		field.Type = Interval
	case int: // as a numeral in a script
		if field.Type = Long; value == int(int32(value)) {
			field.Type = Int
		}
	default:
		var known bool
		if field.Type, known = typeOfGo(reflect.TypeOf(value)); !known {
			return Null, nil, diag.New(diag.ErrQuery, "no type holds a Go %T", value)
		}
	}
	v := vector.New(field.Type.Class(), 1)
	return field.Type, v, setAny(&field, v, 0, value)
}
