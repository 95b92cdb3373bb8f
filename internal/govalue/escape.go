package govalue

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/pql/pql/internal/types"
)

// An argument of tuple.Writer.Write may have methods, and a call of one makes the compiler put the argument on the heap. It
// would do so for every argument of every Write, even a number. So the argument stays on the stack, and the methods get a copy.
// Without this, tuple's BenchmarkReducer allocates twice for each row, and takes 1.7 times as long.

// interfaceWords is the layout of an any. Its data points to the value, or if that is shaped as a pointer, is the value.
type interfaceWords struct{ typ, data unsafe.Pointer }

var (
	never bool
	sink  unsafe.Pointer
)

// copyToHeap sets a variable of the value's own type to the value, without making that escape.
//
// The compiler is shown that all that data's target refers to escapes. So only that target can be on a stack, and it is copied.
// It reports false for a value that is just a channel, a function or an unsafe pointer, whose target cannot be copied.
func copyToHeap(variable cells, value any) bool {
	switch value := value.(type) { // the commonest need no reflection
	case int:
		*cell[int](variable, 0) = value
	case bool:
		*cell[bool](variable, 0) = value
	case time.Time:
		*cell[time.Time](variable, 0) = value
	case types.Exact:
		*cell[types.Exact](variable, 0) = value
	default:
		return copyByReflection(variable, value)
	}
	return true
}

func copyByReflection(variable cells, value any) bool {
	words := (*interfaceWords)(unsafe.Pointer(&value))
	if never {
		sink = *(*unsafe.Pointer)(words.data)
	}
	t := reflect.TypeOf(value)
	data := noescape(words.data)
	word := pointerShape(t)
	switch {
	case word == nil:
		variable.pointer(t, 0).Elem().Set(reflect.NewAt(t, data).Elem())
	case data == nil:
		*cell[unsafe.Pointer](variable, 0) = nil
	case word.Kind() == reflect.Pointer:
		pointee := reflect.New(word.Elem())
		pointee.Elem().Set(reflect.NewAt(word.Elem(), data).Elem())
		*cell[unsafe.Pointer](variable, 0) = pointee.UnsafePointer()
	case word.Kind() == reflect.Map:
		*cell[unsafe.Pointer](variable, 0) = cloneMap(word, data)
	default:
		return false
	}
	return true
}

// noescape hides a pointer from escape analysis, as the runtime's function of that name does.
//
//go:nosplit
//go:nocheckptr
func noescape(p unsafe.Pointer) unsafe.Pointer {
	hidden := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&hidden))
}

// cloneMap copies a map of type t, and keeps no reference to it.
func cloneMap(t reflect.Type, data unsafe.Pointer) unsafe.Pointer {
	original := reflect.Zero(t).Interface()
	(*interfaceWords)(unsafe.Pointer(&original)).data = data
	clone := reflect.MakeMap(t)
	var entries reflect.MapIter
	for entries.Reset(reflect.ValueOf(original)); entries.Next(); {
		clone.SetMapIndex(entries.Key(), entries.Value())
	}
	return clone.UnsafePointer()
}

// pointerShape returns the type of the pointer, map, channel or function that is all of t, or else nil.
func pointerShape(t reflect.Type) reflect.Type {
	if t.Size() != unsafe.Sizeof(sink) {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return t
	case reflect.Array, reflect.Struct:
		// The compiler decides which of these an interface holds directly. The zero value of such a one has no data.
		zero := reflect.Zero(t).Interface()
		if (*interfaceWords)(unsafe.Pointer(&zero)).data == nil {
			return pointerShape(widestPart(t))
		}
	}
	return nil
}

// widestPart returns the part of an array or a struct that has all its size.
func widestPart(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Array {
		return t.Elem()
	}
	i := 0
	for t.Field(i).Type.Size() == 0 {
		i++
	}
	return t.Field(i).Type
}
