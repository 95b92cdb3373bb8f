package enginetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

// keyed is a row of the models below. A key of 0 is NULL.
type keyed struct{ id, key, value int }

func randomKeyed(random *rand.Rand) (rows []keyed, csv string) {
	count, keys := []int{0, 3, 40, 300}[random.IntN(4)], []int{2, 5, 100}[random.IntN(3)]
	csv = "id,k,v\n"
	unique := random.Perm(2 * count)[:[]int{0, 0, count * 3 / 4, count}[random.IntN(4)]] // the first keys
	for id := range count {
		row := keyed{id + 1, random.IntN(keys), random.IntN(9)}
		if id < len(unique) {
			row.key = unique[id]
		}
		rows = append(rows, row)
		csv = csv + fmt.Sprintf("%d,%s,%d\n", row.id, nullable(row.key), row.value)
	}
	return rows, csv
}

func nullable(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

var selectSetups = []setup{{threads: 1}, {threads: 3, morselBytes: 200, rangeBytes: 300}, {threads: 2, morselBytes: 700, rangeBytes: 200, spills: true}, onCluster}

const keyedSources = "SOURCE a (id int, k int, v int) FROM 'a.csv'; SOURCE b (id int, k int, v int) FROM 'b.csv';"

func requireLines(t *testing.T, texts map[string]string, query string, want []string) {
	t.Helper()
	requireLinesWith(t, selectSetups, texts, query, want)
}

func requireLinesWith(t *testing.T, setups []setup, texts map[string]string, query string, want []string) {
	t.Helper()
	slices.Sort(want)
	for _, s := range setups {
		out, err := s.run(t, texts, keyedSources+query)
		require.NoError(t, err, query)
		got := strings.Split(out, "\n")
		got = got[1 : len(got)-1]
		slices.Sort(got)
		require.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"), "%s with %+v", query, s)
	}
}

func TestWindowsMatchRescanning(t *testing.T) {
	for seed := range uint64(90) {
		random := rand.New(rand.NewPCG(seed, 1))
		rows, text := randomKeyed(random)
		from, byValue := random.IntN(12)-8, seed%2 == 0
		to, running := from+random.IntN(8), seed%3 == 0
		if running && byValue {
			to = 0
		}
		slices.SortStableFunc(rows, func(a, b keyed) int { return cmp.Or(a.key-b.key, a.value-b.value) })
		var want []string
		for i, row := range rows {
			var count, sum, most int
			for j, other := range rows {
				if apart := []int{j - i, other.value - row.value}[bit(byValue)]; other.key == row.key && (running || apart >= from) && apart <= to {
					count = count + 1
					sum = sum + other.id
					most = max(most, other.id)
				}
			}
			want = append(want, fmt.Sprintf("%d,%d,%s,%s", row.id, count, nullable(sum), nullable(most)))
		}
		edge := func(n int) string { return fmt.Sprint(max(n, -n), []string{" FOLLOWING", " PRECEDING"}[bit(n < 0)]) }
		start, end := edge(from), edge(to)
		if running {
			start, end = "UNBOUNDED PRECEDING", strings.Replace(end, "0 FOLLOWING", "CURRENT ROW", 1)
		}
		over := fmt.Sprintf("OVER (PARTITION BY k ORDER BY v %s BETWEEN %s AND %s)", []string{"ROWS", "RANGE"}[bit(byValue)], start, end)
		requireLines(t, map[string]string{"a.csv": text}, fmt.Sprintf("SELECT id, count(*) %s AS n, sum(id) %[1]s AS total, max(id) %[1]s AS most FROM a", over), want)
	}
}

func TestRanksAndShiftsCarryOverFromMorselToMorsel(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 5))
		rows, text := randomKeyed(random)
		back, ahead := random.IntN(4), random.IntN(4)
		slices.SortStableFunc(rows, func(a, b keyed) int { return cmp.Or(a.key-b.key, a.value-b.value) })
		var want []string
		var first, rank, dense int
		for i, row := range rows {
			if i == 0 || row.key != rows[i-1].key {
				first, rank, dense = i, 1, 1
			} else if row.value != rows[i-1].value {
				rank, dense = i-first+1, dense+1
			}
			idAt := func(j int) string {
				if j < first || j >= len(rows) || rows[j].key != row.key {
					return ""
				}
				return fmt.Sprint("r", rows[j].id)
			}
			want = append(want, fmt.Sprintf("%d,%[1]d,%d,%d,%d,%s,%s", row.id, i-first+1, rank, dense, idAt(i-back), idAt(i+ahead)))
		}
		query := fmt.Sprintf("SELECT id, row_number() OVER (), row_number() W, rank() W, dense_rank() W, lag('r' || id, %d) W, lead('r' || id, %d) W FROM a", back, ahead)
		requireLines(t, map[string]string{"a.csv": text}, strings.ReplaceAll(query, " W", " OVER (PARTITION BY k ORDER BY v)"), want)
	}
}

func TestLimitTakesTheFirstRows(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		rows, text := randomKeyed(random)
		skip := random.IntN(20)
		count := random.IntN(20)
		order := ""
		rows = slices.Concat(rows, rows)
		if seed%2 == 0 {
			order = "ORDER BY v"
			slices.SortStableFunc(rows, func(a, b keyed) int { return a.value - b.value })
		}
		var want []string
		for _, row := range rows[min(skip, len(rows)):min(skip+count, len(rows))] {
			want = append(want, fmt.Sprintf("%d,%d", row.id, row.value))
		}
		query := fmt.Sprintf("SELECT id, v FROM a UNION ALL SELECT id, v FROM a %s LIMIT %d OFFSET %d", order, count, skip)
		requireLines(t, map[string]string{"a.csv": text}, query, want)
	}
}

func TestTopRowsAreThoseOfAWholeSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	text := "id,k,v\n"
	for id := range 2000 {
		text += fmt.Sprintf("%d,%s,%d\n", id, nullable(random.IntN(300)), random.IntN(900)-400)
	}
	for _, key := range []string{"v", "k", "k / 7", "'x' || k", "k * 1.5"} {
		for _, direction := range []string{"", "DESC", "NULLS LAST", "DESC NULLS FIRST"} {
			query := fmt.Sprintf("SELECT id FROM a ORDER BY %s %s", key, direction)
			whole, err := setup{threads: 1}.run(t, map[string]string{"a.csv": text}, keyedSources+query)
			require.NoError(t, err)
			requireLines(t, map[string]string{"a.csv": text}, query+" LIMIT 12", strings.Fields(whole)[1:13])
		}
	}
}

func TestCombinedAggregatesMatchAWalkOverEachGroup(t *testing.T) {
	for seed := range uint64(40) {
		rows, text := randomKeyed(rand.New(rand.NewPCG(seed, 4)))
		groups := map[int][]keyed{}
		for _, row := range rows {
			groups[row.key] = append(groups[row.key], row)
		}
		var picked, sorted, spread []string
		for key, group := range groups {
			var values []int
			sum := 0
			squares := 0
			byValue := func(a, b keyed) int { return a.value - b.value }
			for _, row := range group {
				values = append(values, row.value)
				sum = sum + row.value
				squares = squares + row.value*row.value
			}
			slices.Sort(values)
			n, distinct := len(values), slices.Compact(slices.Clone(values))
			twiceMedian := func(values []int) int { return values[(len(values)-1)/2] + values[len(values)/2] }
			picked = append(picked, fmt.Sprintf("%s,%d,r%d,r%d,%d", nullable(key), group[0].id, group[n-1].id, slices.MinFunc(group, byValue).id, slices.MaxFunc(group, byValue).id))
			sorted = append(sorted, fmt.Sprintf("%s,%d,%d,%d,%d", nullable(key), twiceMedian(values), twiceMedian(distinct), len(distinct), sum))
			if n > 1 {
				spread = append(spread, fmt.Sprintf("%s,%d", nullable(key), n*squares-sum*sum))
			}
		}
		texts := map[string]string{"a.csv": text}
		requireLines(t, texts, "SELECT k, first(id), last('r' || id), arg_min('r' || id, v), arg_max(id, 'v' || v) FROM a GROUP BY k", picked)
		requireLines(t, texts, "SELECT k, (2 * median(v / 1))::int, (2 * median(DISTINCT v))::int, count(DISTINCT v), sum(v) FROM a GROUP BY k", sorted)
		requireLines(t, texts, "SELECT k, (pow(stddev(v + 1000000), 2) * count(*) * (count(*) - 1))::int FROM a GROUP BY k HAVING count(*) > 1", spread)
	}
}

func TestBuiltSelects(t *testing.T) {
	a, b := pql.Read("a.csv").As("a"), pql.Read("b.csv").As("b")
	keysOfB := pql.From(b).Select("k")
	window := pql.PartitionBy("k").OrderBy(pql.Asc("v")).Rows(pql.Preceding(nil), pql.CurrentRow())
	engine := setup{threads: 2}.open(t, pql.Options{FS: filesOf(map[string]string{"a.csv": "k,v\n1,5\n1,7\n2,6\n", "b.csv": "k,w\n1,x\n3,y\n"})})
	for want, job := range map[string]pql.Job{
		"k,v,w\n1,7,x\n2,6,\n": pql.From(a).LeftJoin(b, pql.Using{"k"}).OrderBy(pql.Desc("v")).Limit(2),
		"w,n\nx,2\n":           pql.From(a).FullJoin(b, "a.k = b.k").GroupBy("w").Select("w, count(*) AS n").Having("count(*) > 1"),
		"v\n6\n":               pql.From(a).Where(keysOfB.Contains(pql.Col("k")).Not()).Select("v"),
		"k\n2\n3\n":            pql.From(a).Select("k").Union(keysOfB).OrderBy(pql.Asc("k")).Offset(1),
		"k\n3\n":               pql.From(a).Select("k").UnionAll(keysOfB).Where("k > 2"),
		"total\n12\n":          pql.From(a).Select(pql.Call("sum", pql.Col("v")).Over(window).As("total")).Qualify("total > 6"),
		"next\n7\n\n\n":        pql.From(a).Select(pql.Call("max", pql.Col("v")).Over(window.Rows(pql.Following(1), pql.Following(nil))).As("next")).OrderBy(pql.Desc("next")),
		"n\n6\n":               pql.From(pql.Read("a.csv", pql.Also("a.csv"))).Select("count(*) AS n"),
		"twice,last\n12,3\n":   pql.From(a.Alias("v * 2", "twice").Where("k = 2")).Select("twice", pql.From(b).Select("max(k)").Value().As("last")),
		"k,n\n1,1\n2,1\n":      pql.Join(pql.From(a).Select("k").Distinct().As("keys")).GroupBy("k").Emit(pql.Emit("k, count(*) AS n").ForEachGroup()),
		"v,w\n5,x\n6,x\n7,x\n": pql.From(a).AsOfJoin(b, "a.k >= b.k").Select("v, w").OrderBy(pql.Asc("v")),
		"v\n5\n7\n":            pql.From(a).SemiJoin(b, pql.Using{"k"}).Select("v").OrderBy(pql.Asc("v")),
	} {
		var out strings.Builder
		require.NoError(t, engine.Run(background, job, pql.To(&out)), want)
		require.Equal(t, want, out.String())
	}
}
