package vector

import (
	"flag"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAnIntervalFitsExactlyIfItsLengthDoes(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		const most = MaxDays/monthDays - 1
		months, micros := rapid.Int64Range(-most, most).Draw(t, "months"), rapid.Int64().Draw(t, "micros")
		length := new(big.Int).Add(big.NewInt(months*monthMicros), big.NewInt(micros))
		interval, ok := MakeInterval(months, micros)
		require.Equal(t, length.IsInt64(), ok)
		if ok {
			gotMonths, gotMicros := IntervalParts(interval)
			require.Equal(t, []int64{length.Int64(), months, micros}, []int64{interval.HighBits(), gotMonths, gotMicros})
		}
	})
}
