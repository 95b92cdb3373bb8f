package govalue

import (
	"reflect"
	"unsafe"
)

// cells is Go values of one type that are evenly spaced in memory: the elements of a slice, or one field of each.
// Whoever reads a cell must know its type, or one of the same layout.
type cells struct {
	first  unsafe.Pointer
	stride uintptr
	len    int
}

func cellsOf[T any](values []T) cells {
	return cells{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(values[0]), len(values)}
}

// newCells allocates n zero values.
func newCells(t reflect.Type, n int) cells {
	if n == 1 { // a slice would take a second allocation
		return cells{reflect.New(t).UnsafePointer(), t.Size(), 1}
	}
	return cells{reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer(), t.Size(), n}
}

func cell[T any](c cells, i int) *T { return (*T)(c.address(i)) }

func (c cells) address(i int) unsafe.Pointer { return unsafe.Add(c.first, uintptr(i)*c.stride) }

// pointer returns the address of a cell of type t.
func (c cells) pointer(t reflect.Type, i int) reflect.Value { return reflect.NewAt(t, c.address(i)) }

// slice is c[from:to]. An empty one keeps the first address, since none may be past the end.
func (c cells) slice(from, to int) cells {
	if from == to {
		return cells{c.first, c.stride, 0}
	}
	return cells{c.address(from), c.stride, to - from}
}

// field returns the field at an offset in each of some structs.
func (c cells) field(offset uintptr) cells {
	if c.len > 0 {
		c.first = unsafe.Add(c.first, offset)
	}
	return c
}

// isNil reports whether a pointer, a slice, a map or an interface is nil, as the first word of each tells.
func (c cells) isNil(i int) bool { return *cell[unsafe.Pointer](c, i) == nil }

// pointee returns what a pointer points to. It may not be nil.
func (c cells) pointee(i int) cells { return cells{*cell[unsafe.Pointer](c, i), 0, 1} }

// pointTo makes each pointer point to the target in its place.
func (c cells) pointTo(targets cells) {
	for i := range c.len {
		*cell[unsafe.Pointer](c, i) = targets.address(i)
	}
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// sliceElements returns those of a slice, each of the given size.
func (c cells) sliceElements(i int, size uintptr) cells {
	header := cell[sliceHeader](c, i)
	return cells{header.data, size, header.len}
}

// setSlice makes a slice of elements that are next to each other.
func (c cells) setSlice(i int, elements cells) {
	*cell[sliceHeader](c, i) = sliceHeader{elements.first, elements.len, elements.len}
}

// arrayElements returns those of an array of type t.
func (c cells) arrayElements(i int, t reflect.Type) cells {
	return cells{c.address(i), t.Elem().Size(), t.Len()}
}

// bytes returns the memory of cells that are bytes next to each other.
func (c cells) bytes() []byte { return unsafe.Slice((*byte)(c.first), c.len) }

// slabBytes is about the most that one small value keeps alive by sharing an allocation.
const slabBytes = 4096

// slab hands out zero values of one type, many to an allocation.
type slab struct {
	of   reflect.Type
	free cells
	size int // of the last allocation, in values
}

func (s *slab) take(n int) cells {
	if n > s.free.len || s.size == 0 {
		s.size = max(n, 1, min(2*s.size, slabBytes/max(int(s.of.Size()), 1)))
		s.free = newCells(s.of, s.size)
	}
	taken := s.free.slice(0, n)
	s.free = s.free.slice(n, s.free.len)
	return taken
}

// TextSlab copies text, many short ones to an allocation.
type TextSlab struct {
	free []byte
	size int // of the last allocation
}

// Copy returns bytes that are never nil, and have no room to grow into.
func (s *TextSlab) Copy(text string) []byte {
	if len(text) > len(s.free) || s.size == 0 {
		s.size = max(len(text), 32, min(4*s.size, slabBytes))
		s.free = make([]byte, s.size)
	}
	kept := s.free[:len(text):len(text)]
	s.free = s.free[copy(kept, text):]
	return kept
}
