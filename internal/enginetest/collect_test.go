package enginetest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestCollectIsRightWhateverTheEstimate(t *testing.T) {
	type row struct {
		N    int
		Note *string
	}
	rows := make([]row, 40_000)
	for i := range rows {
		rows[i].N = i
		if i%3 == 0 {
			rows[i].Note = new(fmt.Sprint(i))
		}
	}
	engine := setup{threads: 2}.open(t, pql.Options{})
	for _, count := range []int{0, 1, 1500, 5000, 13_000, 39_999, 40_000} {
		for _, query := range []string{"SELECT * FROM t WHERE n + 0 < $count", "SELECT * FROM t LIMIT $count"} {
			got, err := pql.Collect[row](t.Context(), engine, pql.Text(query), pql.Params{"count": count}, pql.Source("t", pql.FromSlice(rows)))
			require.NoError(t, err)
			require.Equal(t, rows[:count], append([]row{}, got...), query)
		}
	}
}
