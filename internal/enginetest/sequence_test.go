package enginetest

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

// runsOnce returns an iterator over a channel that holds some rows.
func runsOnce(rows []numbered) iter.Seq[numbered] {
	channel := make(chan numbered, len(rows))
	for _, row := range rows {
		channel <- row
	}
	close(channel)
	return func(yield func(numbered) bool) {
		for row := range channel {
			if !yield(row) {
				return
			}
		}
	}
}

func TestASequenceThatRunsOnceNeverLosesRowsSilently(t *testing.T) {
	const count, refused = 20_000, "does not start again"
	rows, engine := numberedRows(count), setup{threads: 2}.open(t, pql.Options{})
	for script, isShared := range map[string]bool{
		"SELECT count(*) AS n FROM t a JOIN t b USING (n)":                                           false,
		"FROM t a JOIN t b GROUP BY n EMIT count(b.*) AS n FOR EACH GROUP ()":                        false,
		"SELECT count(*) AS n FROM t WHERE n >= (SELECT min(n) FROM t)":                              false,
		"SELECT count(*) - 1 AS n FROM ((SELECT n FROM t LIMIT 1) UNION ALL SELECT n FROM t)":        false,
		"CREATE VIEW v AS SELECT n FROM t; SELECT count(*) AS n FROM v JOIN t USING (n)":             false,
		"CREATE TABLE a AS SELECT n FROM t; SELECT count(*) AS n FROM t":                             false,
		"CREATE TABLE a AS SELECT n FROM t LIMIT 1; SELECT count(*) AS n FROM t":                     false,
		"CREATE TABLE a AS SELECT n FROM t; SELECT count(*) AS n FROM a x JOIN a y USING (n)":        true,
		"WITH v AS (SELECT n FROM t) SELECT count(*) AS n FROM v a JOIN v b USING (n)":               true,
		"CREATE VIEW v AS SELECT n FROM t; SELECT count(*) AS n FROM v WHERE n IN (SELECT n FROM v)": true,
	} {
		for _, order := range [][]pql.FileOption{nil, {pql.With("sorted_by", "n")}} {
			run := func(rows iter.Seq[numbered]) (string, error) {
				var out strings.Builder
				err := engine.Run(t.Context(), pql.Text(script), pql.Source("t", pql.FromSeq(rows, order...)), pql.To(&out))
				return out.String(), err
			}
			got, err := run(slices.Values(rows))
			assert.NoError(t, err, script)
			assert.Equal(t, fmt.Sprintf("n\n%d\n", count), got, script)

			once, err := run(runsOnce(rows))
			if err == nil || isShared {
				assert.NoError(t, err, script)
				assert.Equal(t, got, once, script)
			} else {
				assert.ErrorContains(t, err, refused, script)
				assert.ErrorIs(t, err, pql.ErrQuery, script)
			}
		}
	}
}

func TestASequenceInSeveralRuns(t *testing.T) {
	engine := setup{threads: 2}.open(t, pql.Options{})
	collect := func(table pql.Table) ([]numbered, error) { return pql.Collect[numbered](t.Context(), engine, table) }

	once := pql.FromSeq(runsOnce(numberedRows(3)))
	got, err := collect(once)
	require.NoError(t, err)
	require.Equal(t, numberedRows(3), got)
	for range 2 {
		_, err = collect(once)
		require.ErrorContains(t, err, "does not start again")
	}

	live := map[int]numbered{}
	repeated := pql.FromSeq(maps.Values(live))
	for _, count := range []int{0, 0, 2, 5, 0, 1} {
		clear(live)
		maps.Insert(live, slices.All(numberedRows(count)))
		got, err = collect(repeated)
		require.NoError(t, err)
		require.ElementsMatch(t, numberedRows(count), got)
	}
}
