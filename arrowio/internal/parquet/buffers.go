package parquet

import (
	"math/bits"
	"sync"
)

// Pages are read into buffers that pass from one scan to the next, since fresh memory costs a short query as much as
// unpacking does. The collector empties the pools, and larger buffers are left to it at once.
const leastPooledBits, mostPooledBits = 10, 21

// spareBuffers has at each place those whose capacity has so many bits after the first.
var spareBuffers [mostPooledBits + 1]sync.Pool

// padded returns a buffer of a size, with [padding] after it. Its contents are arbitrary, and old is no longer to be used.
// Pages vary a little, so a new one has some room to spare.
func padded(old []byte, size int64) []byte {
	if int64(cap(old)) >= size+padding {
		return old[:size]
	}
	if class := classOf(size + padding); class <= mostPooledBits {
		if spare, ok := spareBuffers[class].Get().(*[]byte); ok && int64(cap(*spare)) >= size+padding {
			return (*spare)[:size]
		}
	}
	return make([]byte, size, size+size/8+padding)
}

func classOf(capacity int64) int { return bits.Len64(uint64(capacity)) - 1 }

// recycle takes a buffer that nothing points into.
func recycle(buffer []byte) {
	if class := classOf(int64(cap(buffer))); class >= leastPooledBits && class <= mostPooledBits {
		spareBuffers[class].Put(&buffer)
	}
}
