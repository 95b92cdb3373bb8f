package vector

import "unsafe"

// A loop that reads memory at random waits for few cache misses at a time, because the work that
// depends on each load fills the processor's queues. A loop of nothing but loads waits for twenty at
// once, and takes a seventh of the time. So large tables are touched first, and then read from cache.
// Prefetch instructions do not do this: they are dropped when many are under way.

// CacheBytes is about the most of one table that stays in a core's cache while batches pass through it.
const CacheBytes = 512 << 10

// Touch loads the listed values into the cache, unless all of them fit there. A place may be out of
// range. Its result means nothing.
//
//go:noinline
func Touch[T any, I int32 | uint32](values []T, places []I) (sum byte) {
	if len(values)*int(unsafe.Sizeof(*new(T))) > CacheBytes {
		last := uint(len(values) - 1)
		for _, place := range places {
			sum |= *(*byte)(unsafe.Add(unsafe.Pointer(&values[0]), min(uint(place), last)*uint(unsafe.Sizeof(values[0]))))
		}
	}
	return sum
}

// TouchFirsts loads the listed slices into the cache, and then the first value of each. Its result means nothing.
//
//go:noinline
func TouchFirsts[T any](lists [][]T, places []int32) (sum byte) {
	Touch(lists, places)
	for _, place := range places {
		if list := lists[place]; len(list) > 0 {
			sum |= *(*byte)(unsafe.Pointer(&list[0]))
		}
	}
	return sum
}

// Touch loads the listed rows into the cache.
func (v *Vector) Touch(rows []int32) {
	switch v.class {
	case Int:
		Touch(v.Ints, rows)
	case Float:
		Touch(v.Floats, rows)
	case Wide:
		Touch(v.Wides, rows)
	case String:
		Touch(v.Strings, rows)
	}
}

// touchText loads both ends of each string.
//
//go:noinline
func touchText(texts []string) (sum byte) {
	for _, text := range texts {
		if text != "" {
			sum |= text[0] | text[len(text)-1]
		}
	}
	return sum
}
