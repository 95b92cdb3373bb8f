package enginetest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestAFolderGrowsOnACluster(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	for _, mode := range []string{"replace", "append", "partitions"} {
		days := map[string]string{"replace": "0, 1", "append": "1, 2", "partitions": "2"}[mode]
		script := "SELECT k AS day, sum(n) AS n FROM 'in.csv' WHERE k IN (" + days + ") GROUP BY k INTO 'out/' WITH (partition_by = day, mode = '" + mode + "')"
		require.NoError(t, runText(t.Context(), onCluster.open(t, pql.Options{}), script))
	}
	var out strings.Builder
	require.NoError(t, runText(t.Context(), setup{threads: 1}.open(t, pql.Options{Stdout: &out}), "SELECT day, n FROM 'out' ORDER BY day"))
	require.Equal(t, "day,n\n0,1395\n1,1485\n1,1485\n2,1575\n", out.String())
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Len(t, left, 2)
}
