package combine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// middle is the two values in the middle of some, which are one if their count is odd.
type middle struct {
	values [2]int64
	count  int
}

// middleFinder selects in linear time, on average over its own random choices. It reuses its memory.
type middleFinder struct{ values []int64 }

func (f *middleFinder) find(ctx context.Context, chunks [][]int64) (found middle, err error) {
	for _, chunk := range chunks {
		found.count += len(chunk)
	}
	if found.count == 0 {
		return found, nil
	}
	values := slices.Grow(f.values[:0], found.count)
	for _, chunk := range chunks {
		values = append(values, chunk...)
	}
	f.values = values
	// rank is that of the lower value among those left, and above is the least that was dropped after them.
	rank, above := (found.count-1)/2, int64(math.MaxInt64)
	const few = 12
	for len(values) > few {
		if err := ctx.Err(); err != nil {
			return found, err
		}
		pivot := pivotFor(values, rank)
		below := moveBelow(values, pivot)
		if rank < below {
			values, above = values[:below], pivot
			continue
		}
		if below < len(values)/8 { // the pivot may be most of the values
			equal := len(values) - below
			if pivot < math.MaxInt64 {
				equal = moveBelow(values[below:], pivot+1)
			}
			if rank+1 < below+equal {
				return middle{[2]int64{pivot, pivot}, found.count}, nil
			}
			below += equal - 1
		}
		values, rank = values[below:], rank-below
	}
	slices.Sort(values)
	if found.values = [2]int64{values[rank], values[rank]}; found.count%2 == 0 {
		found.values[1] = append(slices.Clip(values), above)[rank+1]
	}
	return found, nil
}

// pivotFor returns a value near the given rank, but on the side of it that leaves fewer values.
func pivotFor(values []int64, rank int) int64 {
	var room [255]int64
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

// moveBelow moves the values below a pivot to the front, without a branch, and returns their number.
func moveBelow(values []int64, pivot int64) (below int) {
	for i, value := range values {
		values[i], values[below] = values[below], value
		step := 0
		if value < pivot {
			step = 1
		}
		below += step
	}
	return below
}
