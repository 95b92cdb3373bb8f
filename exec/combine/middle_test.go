package combine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheMiddleIsThatOfASort(t *testing.T) {
	random, finder := rand.New(rand.NewPCG(1, 1)), middleFinder{}
	for range 3000 {
		values, spread := make([]int64, 1+random.IntN(1<<random.IntN(13))), int64(1)<<random.IntN(14)
		for i := range values {
			values[i] = []int64{random.Int64N(spread), math.MaxInt64 - random.Int64N(spread), math.MinInt64, int64(i)}[random.IntN(1+int(spread%5)%4)]
		}
		found, err := finder.find(t.Context(), slices.Collect(slices.Chunk(values, 100)))
		require.NoError(t, err)
		slices.Sort(values)
		require.Equal(t, middle{[2]int64{values[(len(values)-1)/2], values[len(values)/2]}, len(values)}, found)
	}
}
