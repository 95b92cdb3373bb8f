package mem

import "unsafe"

// MakeScattered makes a slice that is read at random places. If it is large, it lies in huge pages
// where the system has them, since otherwise nearly every read would walk the page table.
func MakeScattered[T any](n int) []T {
	values := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(*new(T))); bytes >= 2*hugePage {
		askForHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), bytes))
	}
	return values
}
