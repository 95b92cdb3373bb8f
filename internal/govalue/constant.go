package govalue

import (
	"database/sql/driver"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Constant returns a Go value as a type and a vector of one row. A slice is a list, which is empty if it is nil.
// Nil bytes are NULL.
func Constant(value any) (t types.Type, v *vector.Vector, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	if n, ok := value.(int); ok && n == int(int32(n)) { // as a numeral in a script
		value = int32(n)
	}
	given := reflect.ValueOf(value)
	if t, err = typeOfValue(given, 0); err != nil {
		return types.Null, nil, err
	}
	if given.Kind() == reflect.Slice && given.IsNil() && !t.IsNested() && mappingOf(given.Type()).null == nullIsNil {
		return t, vector.NullOf(t), nil
	}
	v = vector.New(t.Class(), 1)
	return t, v, NewValueEncoder(types.Field{Name: "value", Type: t}).Encode(value, v, 0)
}

// typeOfValue is the natural type of a Go type, but where a value can tell more than its type, it does.
func typeOfValue(value reflect.Value, depth int) (types.Type, error) {
	if !value.IsValid() {
		return types.Null, nil
	}
	if depth > maxDepth {
		return types.Null, diag.New(diag.ErrQuery, "a Go %s holds itself, or is nested more than %d deep", value.Type(), maxDepth)
	}
	m := mappingOf(value.Type())
	if m.refusal != nil {
		return types.Null, diag.New(diag.ErrQuery, "%v", m.refusal)
	}
	switch form := m.form.(type) {
	case interfaceForm, pointerForm:
		return typeOfValue(value.Elem(), depth+1)
	case exactForm:
		return types.Decimal(types.MaxPrecision, min(max(int(value.FieldByName("Scale").Int()), 0), types.MaxPrecision)), nil
	case integerForm[uint64], integerForm[uint]:
		if value.Uint() <= math.MaxInt64 {
			return types.Long, nil
		}
	case listForm:
		return form.typeOfValue(value, depth)
	case mapForm:
		if form.key.goType.Kind() == reflect.String && form.value.natural.Kind == types.KindNull && value.Len() > 0 {
			return typeOfMembers(value, depth)
		}
	case methodForm:
		if form.value {
			return typeOfValuer(value, depth)
		}
	}
	return m.natural, nil
}

func typeOfValuer(value reflect.Value, depth int) (types.Type, error) {
	variable := reflect.New(value.Type())
	variable.Elem().Set(value)
	given, err := variable.Interface().(driver.Valuer).Value()
	if err != nil {
		return types.Null, diag.FromUser(err, "the method Value of "+value.Type().String())
	}
	return typeOfValue(reflect.ValueOf(given), depth+1)
}

// typeOfValue returns a list of the type that holds all the elements.
func (f listForm) typeOfValue(list reflect.Value, depth int) (types.Type, error) {
	common := types.Null
	for i := range list.Len() {
		t, err := typeOfValue(list.Index(i), depth+1)
		if err != nil {
			return types.Null, err
		}
		wider, ok := widerOf(common, t)
		if !ok {
			return types.Null, diag.New(diag.ErrQuery, "a list has one type of element, but this Go %s has both %s and %s", list.Type(), common, t)
		}
		common = wider
	}
	if common.Kind == types.KindNull {
		common = f.element.natural
	}
	return types.ListOf(common), nil
}

// widerOf returns the type for the values of both a and b. A value that it cannot hold is refused as it is encoded.
func widerOf(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	elementA, isListA := a.Element()
	elementB, isListB := b.Element()
	switch {
	case a.Kind == types.KindNull, a.Equal(b):
		return b, true
	case a.IsNumber() && b.Kind == types.KindDecimal:
		return types.Decimal(types.MaxPrecision, max(a.Scale, b.Scale)), true
	case a.IsNumber() && b.IsFloating():
		return types.Double, true
	case isListA && isListB && !a.IsMap() && !b.IsMap():
		element, ok := widerOf(elementA, elementB)
		return types.ListOf(element), ok
	}
	return b, a.IsInteger() && b.IsInteger()
}

// typeOfMembers returns a struct with a member for each key of a map, in their order.
func typeOfMembers(members reflect.Value, depth int) (types.Type, error) {
	var fields types.Schema
	for key, value := range members.Seq2() {
		t, err := typeOfValue(value, depth+1)
		if err != nil {
			return types.Null, err
		}
		fields = append(fields, types.Field{Name: key.String(), Type: t})
	}
	slices.SortFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	return types.StructOf(fields), fields.Check()
}
