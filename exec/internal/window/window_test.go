package window_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/internal/mem"
)

func TestFramesAgreeWithARecount(t *testing.T) {
	tables := exectest.Catalog{"t": exectest.Random(4, 400, 3)}
	frames := map[string]func(row int) (from, to int){
		"3 PRECEDING AND CURRENT ROW":         func(row int) (int, int) { return row - 3, row + 1 },
		"2 FOLLOWING AND 9 FOLLOWING":         func(row int) (int, int) { return row + 2, row + 10 },
		"UNBOUNDED PRECEDING AND 1 PRECEDING": func(row int) (int, int) { return 0, row },
		"1 FOLLOWING AND UNBOUNDED FOLLOWING": func(row int) (int, int) { return row + 1, math.MaxInt },
	}
	for frame, edges := range frames {
		want := make([]exectest.Row, len(tables["t"].Rows))
		for _, partition := range exectest.Grouped(tables["t"].Rows, 1) {
			for i, row := range partition {
				var values []int
				from, to := edges(i)
				for j := max(from, 0); j < min(to, len(partition)); j++ {
					values = append(values, partition[j][2].(int))
				}
				result := exectest.Row{i + 1, nil, nil, 0}
				if values != nil {
					result = exectest.Row{i + 1, values[0], slices.Max(values), len(slices.Compact(slices.Sorted(slices.Values(values))))}
				}
				want[row[0].(int)] = result
			}
		}
		exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
			query := "SELECT row_number() OVER w AS a, first_value(x) OVER w AS b, max(x) OVER w AS c, count(DISTINCT x) OVER w AS d FROM t " +
				"WINDOW w AS (PARTITION BY k ORDER BY id ROWS BETWEEN " + frame + ") ORDER BY id"
			require.Equal(t, want, tables.Run(t, config, query), frame)
		})
	}
}

func TestAShortFrameOfLongTextsFitsTheLeastBudget(t *testing.T) {
	const rows = 4000
	texts := exectest.NewTable("id text")
	for id := range rows {
		texts.Rows = append(texts.Rows, exectest.Row{id, fmt.Sprintf("%01000d", id)})
	}
	// A RANGE frame makes the whole partition wait in the row store, which so takes all the memory that it can.
	for frame, memory := range map[string]int64{"ROWS 9": mem.LeastLimit, "RANGE 9": mem.LeastLimit, "RANGE 299": 64 * mem.MiB} {
		query := "SELECT max(n) FROM (SELECT count(DISTINCT text) OVER (ORDER BY id " + frame + " PRECEDING) AS n FROM t)"
		var unit string
		var preceding int
		_, err := fmt.Sscan(frame, &unit, &preceding)
		require.NoError(t, err)
		require.Equal(t, []exectest.Row{{preceding + 1}}, exectest.Catalog{"t": texts}.Run(t, exectest.Config(t, memory), query))
	}
}
