package vector

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnIntervalPacksWholeOrNotAtAll(t *testing.T) {
	edges := []int64{0, 1, -1, 31, -MaxDays / 30, MaxDays/30 - 1, MaxDays, -MaxDays, 1 << 31, 1 << 62, math.MaxInt64, math.MinInt64}
	packs := 0
	for _, months := range edges {
		for _, days := range edges {
			for _, micros := range edges {
				interval := Interval{months, days, micros}
				packed, ok := interval.Pack()
				if !ok {
					continue
				}
				packs++
				length := new(big.Int).Mul(big.NewInt(months*monthDays+days), big.NewInt(dayMicros))
				require.Equal(t, length.Add(length, big.NewInt(micros)).String(), fmt.Sprint(packed.HighBits()), interval)
				require.Equal(t, interval, IntervalOf(packed))
			}
		}
	}
	require.Greater(t, packs, 200)
}
