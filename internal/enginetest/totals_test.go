package enginetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/mem"
)

// manyKeyed returns rows by their key, of which 0 is NULL, as is a value of 0.
func manyKeyed(count, keys int) (groups map[int][]keyed, csv string) {
	random, groups := rand.New(rand.NewPCG(uint64(count), uint64(keys))), map[int][]keyed{}
	text := []byte("id,k,v\n")
	for id := range count {
		row := keyed{id + 1, random.IntN(keys), random.IntN(2001) - 1000}
		groups[row.key] = append(groups[row.key], row)
		text = fmt.Appendf(text, "%d,%s,%s\n", row.id, nullable(row.key), nullable(row.value))
	}
	return groups, string(text)
}

func valuesOf(group []keyed) (values []int) {
	for _, row := range group {
		if row.value != 0 {
			values = append(values, row.value)
		}
	}
	return values
}

func requireLinesIn(t *testing.T, options pql.Options, csv, query string, want []string) (inOrder string) {
	t.Helper()
	var out strings.Builder
	options.FS, options.Stdout = filesOf(map[string]string{"a.csv": csv}), &out
	engine, err := pql.Open(options)
	require.NoError(t, err)
	require.NoError(t, runText(t.Context(), engine, "SOURCE a (id int, k int, v int) FROM 'a.csv';"+query))
	got := strings.Fields(out.String())[1:]
	slices.Sort(got)
	require.True(t, slices.Equal(slices.Sorted(slices.Values(want)), got), "%s with %d threads in %d bytes", query, options.Threads, options.Memory)
	return out.String()
}

var budgets = []pql.Options{{Threads: 1, Memory: mem.LeastLimit}, {Threads: 2, Memory: 64 * mem.MiB}, {Threads: 3, Memory: mem.GiB}}

func TestMediansAreThoseOfASort(t *testing.T) {
	for _, keys := range []int{1, 7, 3000, 5_000_000} {
		groups, csv := manyKeyed(150_000, keys)
		var want []string
		for key, group := range groups {
			values, twice := valuesOf(group), ""
			slices.Sort(values)
			if values != nil {
				twice = fmt.Sprint(values[(len(values)-1)/2] + values[len(values)/2])
			}
			if key != 3 {
				want = append(want, fmt.Sprintf("%s,%s,%[2]s,%[2]s,%d", nullable(key), twice, len(group)))
			}
		}
		for _, options := range budgets {
			requireLinesIn(t, options, csv, `SELECT k, (2 * median(v))::int AS a, (8 * median(v / 4))::int AS b, (4 * median(v * 0.5))::int AS c, count(*) AS n
				FROM a GROUP BY k HAVING k IS DISTINCT FROM 3`, want)
		}
	}
}

// Few partitions are totalled first, and many are sorted.
func TestWholePartitionsAreTotalled(t *testing.T) {
	for _, keys := range []int{1, 40, 16_000, 100_000} {
		groups, csv := manyKeyed(60_000, keys)
		var want []string
		for _, group := range groups {
			values := valuesOf(group)
			sum := 0
			squares := 0
			for _, value := range values {
				sum, squares = sum+value, squares+value*value
			}
			total, spread := ",", ""
			if n := len(values); n > 0 {
				total = fmt.Sprintf("%d,%d", sum, slices.Max(values))
				if n > 1 {
					spread = fmt.Sprint(math.Round(float64(n*squares-sum*sum)/float64(n*(n-1))*1e-2 + 1e-7))
				}
			}
			for _, row := range group {
				want = append(want, fmt.Sprintf("%d,%d,%s,%s", row.id, len(values), total, spread))
			}
		}
		for _, options := range budgets {
			requireLinesIn(t, options, csv, strings.ReplaceAll(
				"SELECT id, count(v) W AS n, sum(v) W AS s, max(v) W AS m, round(pow(stddev(v) W, 2) * 1e-2 + 1e-7)::int AS d FROM a", "W", "OVER (PARTITION BY 'k' || k)"), want)
		}
	}
}

func TestTheFirstRanksAreThoseOfAWholeSort(t *testing.T) {
	_, csv := manyKeyed(9000, 60)
	texts := map[string]string{"a.csv": csv}
	for _, order := range []string{"v", "v DESC", "v // 50 NULLS LAST", "v / 3 DESC NULLS FIRST, id DESC", "v * 0.5"} {
		query := fmt.Sprintf("SELECT * FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY %s) AS r, row_number() OVER (PARTITION BY k ORDER BY %[1]s) AS n FROM a) AS t WHERE ", order)
		for _, kept := range []string{"r%s <= 3", "n%s = 1", "5 > n%s"} {
			want, err := setup{threads: 1}.run(t, texts, keyedSources+query+fmt.Sprintf(kept, " + 0"))
			require.NoError(t, err)
			for _, options := range budgets {
				require.Equal(t, want, requireLinesIn(t, options, csv, query+fmt.Sprintf(kept, ""), strings.Fields(want)[1:]))
			}
		}
	}
}

func TestDictionaryCodesChangeNoResult(t *testing.T) {
	_, csv := manyKeyed(20_000, 30)
	folder := t.TempDir()
	run := func(script string) (string, error) {
		var out strings.Builder
		engine, err := pql.Open(pql.Options{Stdin: strings.NewReader(csv), Stdout: &out})
		require.NoError(t, err)
		err = runText(t.Context(), engine, strings.ReplaceAll(script, "$/", filepath.ToSlash(folder)+"/"))
		return out.String(), err
	}
	_, err := run(`SELECT id, coalesce(k::varchar, 'none') AS s, DATE '2030-01-01' + coalesce(v, 0) AS day, v FROM '-' INTO '$/t.csv';
		SELECT * FROM '$/t.csv' WHERE id % 2 = 0 INTO '$/t0.parquet'; SELECT * FROM '$/t.csv' WHERE id % 2 = 1 INTO '$/t1.parquet';
		SELECT * FROM '$/t?.parquet' INTO '$/t.arrow'`)
	require.NoError(t, err)
	for _, query := range []string{
		"SELECT upper(s) AS u, nullif(s, '7') AS n, length(s) + 1 AS l, year(day) AS y, strftime(day, '%m') AS m FROM T",
		"SELECT id, s::int AS n FROM T WHERE s <> 'none' AND v > 900",
		"SELECT CASE WHEN v > 0 THEN s || '!' WHEN s IN ('1', '2') THEN 'low' WHEN s <> 'none' THEN (s::int * 2)::varchar END AS c FROM T",
		"SELECT substr(s, 1, 1) AS a, nullif(s, '3') AS b, month(day) AS m, count(*) AS n FROM T WHERE v % 3 = 0 GROUP BY ALL ORDER BY a, b, m",
		"SELECT lower(x) AS x, count(*) AS n FROM (SELECT s AS x FROM T UNION ALL SELECT upper(s) || '0' FROM T) AS both GROUP BY 1 ORDER BY 1",
		"SELECT s LIKE '1%' AS one, count(DISTINCT s || 'x') AS n, count(DISTINCT length(s)) AS l, median(v) AS m FROM T GROUP BY 1 ORDER BY 1",
		"SELECT upper(s) AS u, upper(s) || '.' AS v, length(upper(s)) AS n FROM T WHERE s = '3' AND v > 0 OR s IN ('4', '5') AND NOT v > 0",
		"SELECT a.s, lower(name) AS name, count(*) AS n FROM T AS a JOIN (SELECT DISTINCT v, nullif('N' || v % 7, 'N3') AS name FROM T) AS b USING (v) GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT a.s, b.s AS other, count(*) AS n FROM T AS a LEFT JOIN (SELECT * FROM T WHERE id < 900) AS b ON a.v = b.id GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT id, sum(v) OVER (PARTITION BY length(s)) AS total FROM T WHERE s LIKE '%1' OR s = 'none' ORDER BY id",
	} {
		want, err := run(strings.ReplaceAll(query, "FROM T", "FROM '$/t.arrow'"))
		require.NoError(t, err)
		got, err := run(strings.ReplaceAll(query, "FROM T", "FROM '$/t?.parquet'"))
		require.NoError(t, err)
		require.True(t, want == got && strings.Count(got, "\n") > 2, query)
	}
	_, err = run("SELECT sum(s::int) FROM '$/t?.parquet'")
	require.ErrorContains(t, err, "none")
}
