package enginetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"
)

// valueFiller draws Go values that their columns hold unchanged.
type valueFiller struct{ *rand.Rand }

func newValueFiller(seed uint64) valueFiller { return valueFiller{rand.New(rand.NewPCG(seed, 1))} }

// fill sets a zero value.
func (f valueFiller) fill(v reflect.Value) {
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
		*value = time.UnixMicro(f.Int64N(1e16) - 5e15).UTC()
	case *time.Duration:
		*value = time.Duration(f.Uint64()).Truncate(time.Microsecond)
	case *money:
		value.cents = f.Int64N(1e17) - 5e16
	case *json.RawMessage:
		if f.IntN(3) > 0 {
			*value = fmt.Appendf(nil, `{"n":%d}`, f.Int())
		}
	default:
		f.fillByKind(v)
	}
}

func (f valueFiller) fillByKind(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(f.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(f.Uint64()) >> f.IntN(64))
	case v.CanUint():
		v.SetUint(f.Uint64() >> f.IntN(3))
	case v.CanFloat():
		v.SetFloat(f.NormFloat64())
	case kind == reflect.String:
		v.SetString(strings.Repeat([]string{"a", "é"}[f.IntN(2)], f.IntN(1<<f.IntN(8))))
	case kind == reflect.Struct:
		f.fillStruct(v)
	case kind == reflect.Array:
		f.fillElements(v)
	case f.IntN(4) > 0:
		f.fillPresent(v)
	}
}

func (f valueFiller) fillStruct(v reflect.Value) {
	valid := v.FieldByName("Valid")
	if valid.IsValid() && f.IntN(4) == 0 {
		return
	}
	if valid.IsValid() && v.Type() != reflect.TypeFor[maybeCount]() {
		f.fillPresent(v.Field(0))
		valid.SetBool(true)
		return
	}
	for _, field := range v.Fields() {
		f.fill(field)
	}
}

func (f valueFiller) fillElements(v reflect.Value) {
	for i := range v.Len() {
		f.fill(v.Index(i))
	}
}

// fillPresent sets a value that is not NULL.
func (f valueFiller) fillPresent(v reflect.Value) {
	t, size := v.Type(), f.IntN(4)
	switch t.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.fillPresent(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, size, size))
		f.fillElements(v)
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range size {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			f.fill(key)
			f.fill(value)
			v.SetMapIndex(key, value)
		}
	default:
		f.fill(v)
	}
}
