package enginetest

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

// ascendingValues has some of each type, as the type is described and the values are spelt.
var ascendingValues = map[string][]string{
	"decimal(18, 2)":   {"-9999999999999999.99", "-0.01", "0.00", "9999999999999999.99"},
	"decimal(19, 2)":   {"-99999999999999999.99", "0.10", "99999999999999999.99"},
	"time":             {"00:00:00", "00:00:00.000001", "09:05:00", "23:59:59.5"},
	"timestamp_ns":     {"1678-01-01 00:00:00.000000001", "1969-12-31 23:59:59.999999999", "2031-05-04 07:00:00", "2031-05-04 07:00:00.12000001"},
	"timestamptz_ns":   {"1969-12-31 23:59:59.0000001Z", "2031-05-04 07:00:00.5Z"},
	"interval":         {"00:00:00.001", "1 day", "36:00:00", "1 day 123:00:00", "1 month 1 day", "1 year 2 months 3 days 04:05:06"},
	"json":             {`"a\nb"`, `5`, `[1,{"a":null}]`, `{"k":"é"}`},
	"list<long>":       {`[]`, `[null]`, `[-1,5]`, `[1]`, `[1,null]`, `[1,0]`, `[256]`},
	"list<list<date>>": {`[[]]`, `[[],[]]`, `[["1969-01-01"]]`, `[["2031-05-04",null]]`},
	"list<string>":     {`[""]`, `["","a"]`, `["\u0000"]`, `["a"]`, `["a","b"]`, `["aa"]`, `["b"]`},
	`struct<n double, "a b" list<json>, m decimal(9, 1)>`: {`{"n":null,"a b":[[1]],"m":0.5}`, `{"n":-2.5,"a b":null,"m":null}`, `{"n":1.0,"a b":[],"m":-1.0}`, `{"n":"nan","a b":[],"m":1.0}`},
	"map<int, struct<t time>>":                            {`{}`, `{"-1":null}`, `{"2":{"t":"01:00:00"},"1":{"t":null}}`, `{"10":{"t":"00:00:00"}}`},
}

// textsOf returns the first column of a script's result.
func textsOf(t *testing.T, s setup, script string) (texts []string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, runText(t.Context(), s.open(t, pql.Options{Stdout: &out}), script), script)
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		texts = append(texts, row[0])
	}
	return texts
}

// declaredSource writes many copies of some values in no order, and returns the statement that names them t.
func declaredSource(t *testing.T, typ string, values []string, copies int) string {
	var text strings.Builder
	rows := [][]string{{"id", "v"}}
	for id := range copies * len(values) {
		rows = append(rows, []string{strconv.Itoa(id), values[len(values)-1-id%len(values)]})
	}
	require.NoError(t, csv.NewWriter(&text).WriteAll(rows))
	require.NoError(t, os.WriteFile("t.csv", []byte(text.String()), 0o666))
	return "SOURCE t (id long, v " + typ + ") FROM 't.csv';"
}

func TestEachTypeIsSortedGroupedAndJoined(t *testing.T) {
	const copies = 150
	t.Chdir(t.TempDir())
	for typ, values := range ascendingValues {
		source, last := declaredSource(t, typ, values, copies), len(values)-1
		parsed, err := tuple.ParseSchema("v " + typ)
		require.NoError(t, err)
		require.Equal(t, typ, parsed[0].Type.String())
		for _, s := range []setup{{threads: 2}, {threads: 3, morselBytes: 500, rangeBytes: 1000, spills: true}, {threads: 1, sliceBytes: 8000}} {
			for query, want := range map[string][]string{
				"SELECT DISTINCT v FROM t ORDER BY v":                                                   values,
				"FROM t GROUP BY v EMIT v FOR EACH GROUP":                                               values,
				"SELECT v FROM t QUALIFY row_number() OVER (PARTITION BY v ORDER BY id) = 1 ORDER BY 1": values,
				"SELECT v FROM t ORDER BY v DESC LIMIT 1":                                               values[last:],
				"SELECT min(v) FROM t":                                                                  values[:1],
				"SELECT max(greatest(v, v)) FROM t":                                                     values[last:],
				"SELECT arg_max(v, v) FROM t":                                                           values[last:],
				"SELECT v FROM t WHERE v = (SELECT quantile_disc(v, 1) FROM t) LIMIT 1":                 values[last:],
				"SELECT count(*) FROM t AS a JOIN (SELECT v FROM t WHERE id < 300) AS b USING (v)":      {strconv.Itoa(300 * copies)},
				"WITH d AS (SELECT DISTINCT v FROM t) SELECT a.v FROM d AS a, d AS b WHERE a.v >= b.v GROUP BY 1 ORDER BY count(*)": values,
			} {
				require.Equal(t, want, textsOf(t, s, source+query), "%s: %s with %+v", typ, query, s)
			}
		}
	}
}

func TestEachTypeIsWrittenAndReadBack(t *testing.T) {
	for typ, values := range ascendingValues {
		t.Chdir(t.TempDir())
		source, s := declaredSource(t, typ, values, 1), setup{threads: 2}
		for _, file := range []struct{ path, options, fields string }{
			{"a.parquet", "", ""}, {"a.arrow", "", ""}, {"csv/", "", ""}, {"jsonl/", "WITH (format = 'jsonl')", ""}, {"parquet/", "WITH (format = 'parquet')", ""},
			{"a.jsonl", "", "(v " + typ + ")"}, {"a.tsv", "", "(v " + typ + ")"},
		} {
			write := fmt.Sprintf("%s SELECT * FROM t INTO '%s' %s; SOURCE back %s FROM '%[2]s';", source, file.path, file.options, file.fields)
			require.Equal(t, values, textsOf(t, s, write+"SELECT v FROM back ORDER BY v"), "%s in %s", typ, file.path)
			var out strings.Builder
			require.NoError(t, runText(t.Context(), s.open(t, pql.Options{Stdout: &out}), write+"DESCRIBE back"))
			require.Contains(t, strings.ReplaceAll(out.String(), `""`, `"`), typ, file.path)
		}
	}
}
