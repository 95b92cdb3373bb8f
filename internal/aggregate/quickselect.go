package aggregate

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/pql/pql/internal/simd"
)

// quickselect returns the values at a rank and the one after it, or the first twice if it is the last. It reorders
// the values, in linear time on average over its own random choices. For rank 3 of 7 1 9 4 2, the pivot 4 has two
// values below it, so the search goes on for rank 1 of 7 9 4 alone.
func quickselect[T item](ctx context.Context, values []T, rank int) (at, next T, err error) {
	const few = 12
	var above []T // the least value that was dropped after those left, if any
	for len(values) > few {
		if err := ctx.Err(); err != nil {
			return at, next, err
		}
		pivot := pivotFor(values, rank)
		below := moveToFront(values, pivot, false)
		if rank < below {
			values, above = values[:below], append(above[:0], pivot)
			continue
		}
		if below < len(values)/8+1 { // the pivot may be most of the values
			equal := moveToFront(values[below:], pivot, true)
			if rank+1 < below+equal {
				return pivot, pivot, nil
			}
			if rank+1 == below+equal {
				return pivot, leastOr(values[rank+1:], above, pivot), nil
			}
			below += equal
		}
		values, rank = values[below:], rank-below
	}
	slices.Sort(values)
	return values[rank], leastOr(values[rank+1:], above, values[rank]), nil
}

func leastOr[T item](values, above []T, otherwise T) T {
	if len(values) == 0 {
		values = append(above, otherwise)[:1]
	}
	return slices.Min(values)
}

// pivotFor returns a value near the given rank, but on the side of it that leaves fewer values.
func pivotFor[T item](values []T, rank int) T {
	var room [255]T
	sample := room[:min(len(values)/64+1, len(room))]
	for i := range sample {
		sample[i] = values[rand.IntN(len(values))]
	}
	slices.Sort(sample)
	at, margin := rank*len(sample)/len(values), len(sample)/16
	if rank < len(values)/2 {
		return sample[at+margin]
	}
	return sample[at-margin]
}

// moveToFront moves the values below a pivot, or up to it, without a branch, and returns their number.
func moveToFront[T item](values []T, pivot T, orEqual bool) (moved int) {
	for i, value := range values {
		values[i], values[moved] = values[moved], value
		moved += int(simd.Bit(value < pivot) | simd.Bit(orEqual)&simd.Bit(value == pivot))
	}
	return moved
}
