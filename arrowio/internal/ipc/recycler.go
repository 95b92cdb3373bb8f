package ipc

import (
	"math/bits"

	"github.com/pql/pql/internal/flow"
)

// recycler is an Arrow allocator that hands out again what was freed. The library's writer takes
// a new buffer for each one that it compresses, and fresh pages cost a third as much as compressing.
type recycler struct {
	free [23]flow.Pool[[]byte] // by the logarithm of their capacity
}

func (r *recycler) Allocate(size int) []byte {
	const alignment = 64
	class := bits.Len(uint(max(size, alignment) - 1))
	if class >= len(r.free) {
		return make([]byte, size)
	}
	buffer, ok := r.free[class].Get()
	if !ok {
		return make([]byte, size, 1<<class)
	}
	clear(buffer[:size])
	return buffer[:size]
}

func (r *recycler) Reallocate(size int, buffer []byte) []byte {
	if size <= len(buffer) {
		return buffer[:size]
	}
	larger := r.Allocate(size)
	copy(larger, buffer)
	r.Free(buffer)
	return larger
}

func (r *recycler) Free(buffer []byte) {
	if class := bits.Len(uint(cap(buffer))) - 1; class >= 0 && class < len(r.free) {
		r.free[class].Put(buffer)
	}
}
