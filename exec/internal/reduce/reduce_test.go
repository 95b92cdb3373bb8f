package reduce_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
)

// Under tiny sizes every group spans many morsels, so all that an EMIT sees must be handed on.
func TestEmitsAgreeWithALoopOverTheRows(t *testing.T) {
	tables := exectest.Catalog{"t": exectest.Random(5, 600, 4)}
	var atRows, atEnds, atSplits []exectest.Row
	for _, group := range exectest.Grouped(tables["t"].Rows, 1) {
		var sum, inPart int
		for i, row := range group {
			x := row[2].(int)
			sum += x
			var next any
			if i+1 < len(group) {
				next = group[i+1][2]
			}
			atRows = append(atRows, exectest.Row{row[0], sum, next})
			if inPart+x > 300 {
				atSplits = append(atSplits, exectest.Row{row[1], inPart})
				inPart = 0
			}
			inPart += x
		}
		atEnds = append(atEnds, exectest.Row{group[0][1], group[0][2], sum})
		atSplits = append(atSplits, exectest.Row{group[0][1], inPart})
	}
	exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
		const grouped = "FROM t GROUP BY k ORDER BY id "
		require.Equal(t, atRows, tables.Run(t, config, grouped+"EMIT id, sum(x) AS a, next(x) AS b FOR EACH t"))
		require.Equal(t, atEnds, tables.Run(t, config, grouped+"EMIT k, first(x) AS a, sum(x) AS b FOR EACH GROUP"))
		require.Equal(t, atSplits, tables.Run(t, config, grouped+"SPLIT WHEN sum(x) > 300 EMIT k, sum(x) AS a FOR EACH GROUP"))
	})
}
