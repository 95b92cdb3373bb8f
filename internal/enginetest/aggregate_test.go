package enginetest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/fastpath"
)

// These have the real thresholds, and keys that take each way through the partitions: few, in runs, skewed, repeating and unique.
func TestAHashAggregateGivesWhatASortDoes(t *testing.T) {
	defer fastpath.TurnOff()
	for _, keys := range []string{
		"n % 7", "n // 3", "n * 7919 % 60000", "CASE WHEN n % 4 = 0 THEN n END", "'key ' || (n * 7919 % 90000)", "n % 1000, n::double / 3 // 1",
	} {
		query := fmt.Sprintf(`SELECT count(*), sum(rows * rows), sum(total %% 1009), sum(round(mean * 8)), max(last), count(last) FROM (
			SELECT %[1]s, count(*) AS rows, sum(n * n) AS total, avg(n / 4) AS mean, max(nullif(n %% 5, 0)::varchar) AS last
			FROM range(250000) AS t(n) GROUP BY %[1]s)`, keys)
		fastpath.TurnOff("hash aggregates", "aggregate in partitions")
		want, err := resultOf(t, setup{threads: 2}, query, true)
		require.NoError(t, err)
		fastpath.TurnOff()
		for _, s := range []setup{{threads: 8}, {threads: 2, spills: true}} {
			got, err := resultOf(t, s, query, true)
			require.NoError(t, err)
			require.Equal(t, want, got, "by %s with %+v", keys, s)
		}
	}
}
