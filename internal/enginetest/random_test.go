package enginetest

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/sqlgen"
)

var (
	queryCount = flag.Uint64("queries", 0, "how many random queries to draw, if not the usual number")
	firstSeed  = flag.Uint64("first-seed", 0, "the seed of the first random query")
)

// storedTables writes each table in every form, and returns the statements that name them, by table.
func storedTables(t *testing.T, tables []sqlgen.Table) [][]string {
	declared := " (" + sqlgen.Fields + ")"
	forms := []struct{ path, write, fields, read string }{
		{".csv", "", declared, ""},
		{".sorted.csv", "", declared, " WITH (sorted_by = id)"},
		{".tsv.gz", "", declared, ""},
		{".jsonl", "", declared, ""},
		{".arrow", "", "", ""},
		{".parquet", "", "", ""},
		{".zstd.parquet", " WITH (compression = 'zstd')", "", " WITH (sorted_by = id)"},
		{"-by-i/", " WITH (format = 'parquet', partition_by = i)", "", ""},
		{"-by-s/", " WITH (partition_by = (b, s))", "", ""},
	}
	sources := make([][]string, len(tables))
	for i, table := range tables {
		require.NoError(t, os.WriteFile("seed.csv", []byte(table.CSV(1)), 0o666))
		for _, form := range forms {
			path := "'" + table.Name + form.path + "'"
			script := fmt.Sprintf("SOURCE s%s FROM 'seed.csv'; SELECT * FROM s INTO %s%s", declared, path, form.write)
			require.NoError(t, runText(t.Context(), setup{threads: 1, morselBytes: 3000, rangeBytes: 3000}.open(t, pql.Options{}), script))
			sources[i] = append(sources[i], fmt.Sprintf("SOURCE %s%s FROM %s%s;\n", table.Name, form.fields, path, form.read))
		}
	}
	return sources
}

// cell is a value as text, or as a number, since engines differ in the types of those.
type cell struct {
	text   string
	number float64
}

func parseCell(text string) cell {
	if text != "" && text[0] <= '9' && strings.Count(text, "-") < 2 {
		if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < 1<<53 {
			return cell{number: number}
		}
	}
	return cell{text: "'" + text + "'"}
}

// compareCells ignores the last digits of a fraction, in which means and deviations may differ.
func compareCells(a, b cell) int {
	x, y := a.number, b.number
	if math.Abs(x-y) <= 1e-7+1e-12*math.Abs(x) && (x != math.Trunc(x) || y != math.Trunc(y)) {
		x = y
	}
	return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(x, y))
}

// resultOf returns the rows of a script. Unless they are ordered, it sorts them.
func resultOf(t *testing.T, s setup, script string, ordered bool) (rows [][]cell, _ error) {
	var out strings.Builder
	engine := s.open(t, pql.Options{Stdout: &out})
	if err := runText(t.Context(), engine, script+" INTO '-' WITH (format = 'tsv', null = 'NULL', header = false)"); err != nil {
		return nil, err
	}
	require.Zero(t, heldBy(engine))
	for line := range strings.Lines(out.String()) {
		var row []cell
		for text := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\t") {
			row = append(row, parseCell(text))
		}
		rows = append(rows, row)
	}
	if !ordered {
		slices.SortFunc(rows, func(a, b []cell) int { return slices.CompareFunc(a, b, compareCells) })
	}
	return rows, nil
}

// difference describes the first between two results, or is empty.
func difference(want, got [][]cell) string {
	for i := range min(len(want), len(got)) {
		if slices.CompareFunc(want[i], got[i], compareCells) != 0 {
			return fmt.Sprintf("row %d of %d (%d wanted) is %v, not %v", i, len(got), len(want), got[i], want[i])
		}
	}
	if len(want) != len(got) {
		return fmt.Sprintf("there are %d rows, not %d", len(got), len(want))
	}
	return ""
}

// rareQueries have shapes that a few hundred draws may miss.
var rareQueries = []string{
	"SELECT b.s, sum(a.x), count(a.i), max(a.s) FROM many AS a JOIN several AS b ON a.k = b.k GROUP BY b.s",
	"SELECT b.s, a.b, avg(a.m), min(a.t) FROM many AS a JOIN more AS b ON a.k = b.id GROUP BY b.s, a.b",
}

func TestNoRuleOrFastPathChangesAResult(t *testing.T) {
	t.Chdir(t.TempDir())
	fastpath.Shrink(true)
	defer fastpath.Shrink(false)
	defer fastpath.TurnOff()
	tables := []sqlgen.Table{{Name: "none"}, {Name: "few", Rows: 7}, {Name: "several", Rows: 40}, {Name: "more", Rows: 150}, {Name: "many", Rows: 1500}}
	sources := storedTables(t, tables)
	count := cmp.Or(*queryCount, 400)
	withRows := 0
	tables = append(tables, tables[1:]...) // so that the empty one is rare
	end := *firstSeed + count + count/10
	for seed := *firstSeed; seed < end+uint64(len(rareQueries)); seed++ {
		random := rand.New(rand.NewPCG(seed, 1))
		query := sqlgen.Draw(seed, tables, 6000)
		script := ""
		if seed >= end {
			query = sqlgen.Query{PQL: rareQueries[seed-end]}
		} else if seed >= *firstSeed+count {
			query = sqlgen.DrawRecurrence(seed, tables)
		}

		for _, forms := range sources {
			script += forms[random.IntN(len(forms))]
		}
		script += query.PQL
		fastpath.TurnOff(fastpath.Names()...)
		want, err := resultOf(t, setup{threads: 1}, script, query.Ordered)
		if !assert.NoError(t, err, "seed %d\n%s", seed, script) {
			continue
		}
		withRows += min(len(want), 1)
		some := slices.DeleteFunc(fastpath.Names(), func(string) bool { return random.IntN(4) > 0 })
		for _, off := range [][]string{nil, some} {
			s := setup{threads: []int{1, 2, 3, 8}[random.IntN(4)]}
			switch random.IntN(12) {
			case 0:
				s = setup{threads: 1, morselBytes: 4000, rangeBytes: 4000, sliceBytes: 30_000}
			case 1, 2, 3, 4, 5, 6:
				s.morselBytes = 500 << random.IntN(5)
				s.rangeBytes = 1000 << random.IntN(5)
				s.spills = random.IntN(2) == 0
			}
			fastpath.TurnOff(off...)
			got, err := resultOf(t, s, script, query.Ordered)

			if problem := difference(want, got); err != nil || problem != "" {
				t.Errorf("seed %d with %+v and without %q: %s %v\n%s", seed, s, off, problem, err, script)
				break
			}
		}
	}
	if *queryCount == 0 {
		require.Greater(t, withRows, int(count)/2)
		require.Empty(t, fastpath.Unused(), "no query took these paths")
	}
}
