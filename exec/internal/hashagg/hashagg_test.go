package hashagg_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
)

func TestGroupsAgreeWithAMap(t *testing.T) {
	for _, keys := range []int{3, 300, 100_000} {
		tables := exectest.Catalog{"t": exectest.Random(3, 3000, keys)}
		var want []exectest.Row
		for _, group := range exectest.Grouped(tables["t"].Rows, 1) {
			sum := 0
			for _, row := range group {
				sum += row[2].(int)
			}
			want = append(want, exectest.Row{group[0][1], len(group), sum, group[0][0]})
		}
		exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
			const groups = "SELECT k, count(*) AS n, sum(x) AS x, min(id) AS id FROM t GROUP BY k"
			require.Equal(t, want, tables.Run(t, config, groups+" ORDER BY k NULLS FIRST"))
			// Where the order of the groups cannot show, they go past the sort.
			require.Equal(t, []exectest.Row{{len(want), 3000}}, tables.Run(t, config, "SELECT count(*), sum(n) FROM ("+groups+")"))
		})
	}
}
