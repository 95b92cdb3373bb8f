package enginetest

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/tuple"
)

// These tests have a stand-in for Spark. Those in exec/spark use the real one.

var onCluster = setup{threads: 1, morselBytes: 64, rangeBytes: 300, sliceBytes: 500}

var partFile = regexp.MustCompile(`part-\d+`)

// failingGroup is the part of an error that names a key and its value. If several groups fail, a cluster may meet another first.
var failingGroup = regexp.MustCompile(`for \w+ = '\w+',|and \S+ does not fit`)

// written returns the files under a folder, with the parts of each of its folders joined in name order.
// They have no header.
func written(t *testing.T, folder string) (all map[string]string, parts int) {
	all = map[string]string{}
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		require.NotContains(t, entry.Name(), ".pql-")
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all[partFile.ReplaceAllString(path[len(folder):], "part")] += string(text)
		parts += len(partFile.FindAllString(path, -1))
		return err
	}))
	return all, parts
}

func TestCasesGiveTheSameOnACluster(t *testing.T) {
	cases, err := casefile.ReadAll("testdata/cases/*.txt")
	require.NoError(t, err)
	compared := 0
	for _, c := range cases {
		script := c.Sections["q.pql"]
		if _, isShell := c.Sections["run"]; isShell || regexp.MustCompile(`(?i)explain|sorted_by|set memory|'-'|create table|pivot `).MatchString(script) {
			continue
		}
		compared++
		t.Run(c.Name, func(t *testing.T) {
			run := func(s setup) (string, error) {
				t.Chdir(t.TempDir())
				require.NoError(t, c.WriteFiles("."))
				var out strings.Builder
				err := runText(t.Context(), s.open(t, pql.Options{Stdout: &out}), script)
				return out.String(), err
			}
			want, wantErr := run(setup{threads: 1})
			got, err := run(setup{threads: 1, sliceBytes: 16})
			if wantErr != nil {
				require.Error(t, err)
				require.Equal(t, failingGroup.ReplaceAllString(wantErr.Error(), ""), failingGroup.ReplaceAllString(err.Error(), ""))
			} else {
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		})
	}
	require.Greater(t, compared, 70)
}

func TestFilesAreCutWhereRowsEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		end, count := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end"), rapid.IntRange(1, 30).Draw(t, "rows")
		csv, objects := "a title"+end+end+"n,s"+end, []string{}
		for i := range count {
			csv += fmt.Sprint(i, ",", []string{`x`, `3" nail`, `"a` + end + `1,b"`, `"""` + end + `"""`, `"` + strings.Repeat(end+"2,", 30) + `"`}[random.IntN(5)], end)
			objects = append(objects, fmt.Sprintf(`{"n": %d, "s": [{"x": "}%s"}]}`, i, strings.Repeat(`\"`, random.IntN(9))))
		}
		texts := map[string]string{
			"a.csv": csv, "a.jsonl": strings.Join(objects, end), "a.json": "[" + strings.Join(objects, ","+end[1:]) + "]",
			"b.json": "[" + strings.ReplaceAll(strings.Join(objects, ","), "{", "\n{\n") + "]\n", "bad.csv": csv + "1,2,3" + end + "4,x",
		}
		cluster := setup{threads: 1, morselBytes: rapid.SampledFrom([]int{40, 1000}).Draw(t, "morsel"), rangeBytes: 300, sliceBytes: rapid.Int64Range(20, 400).Draw(t, "slice")}
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(texts))).Draw(t, "files")[:2] {
			script := "SELECT * FROM '" + name + "'"
			if strings.HasSuffix(name, ".csv") {
				script += " WITH (skip = 2, header = true, delimiter = ',')"
			}
			want, wantErr := setup{threads: 1}.run(t, texts, script)
			got, err := cluster.run(t, texts, script)
			if name == "bad.csv" {
				require.EqualError(t, err, wantErr.Error())
			} else {
				require.NoError(t, err, name)
				require.Equal(t, want, got, name)
			}
		}
	})
}

func writeNumbers(t *testing.T, path string, last string) {
	text := "k,n\n"
	for i := range 300 {
		text += fmt.Sprintf("%d,%d\n", i*7%31, i)
	}
	require.NoError(t, os.WriteFile(path, []byte(text+last), 0o666))
}

func TestAClusterWritesWhatOneMachineDoes(t *testing.T) {
	schema, plain := tuple.MustParseSchema("k long, n long"), pql.NoHeader()
	newJobs := func() map[string]pql.Job {
		input := pql.Read("in.csv", pql.Schema(schema))
		passing := func(row tuple.Row, out *tuple.Writer) error {
			return cmp.Or(out.WriteRow(row), out.To("copy").WriteRow(row))
		}
		split := input.MapParallel(schema, func() tuple.Mapper { return tuple.Mapper{Map: passing} }, pql.Named("copy", schema))
		numbered := func() tuple.Reducer {
			groups := 0
			return tuple.Reducer{
				Setup:  func() error { groups = 0; return nil },
				Reduce: func(g *tuple.Group, out *tuple.Writer) error { groups++; return out.Write(g.Key().Long("k"), groups) },
			}
		}
		sums := tuple.Reducer{Reduce: func(g *tuple.Group, out *tuple.Writer) error {
			var sum int64
			for row := range g.All() {
				sum += row.Long("n")
			}
			return cmp.Or(out.Write(g.Key().Long("k"), sum), out.To("odd").Write(sum%2, sum))
		}}
		var rows int
		counting := tuple.Mapper{Setup: func() error { rows = 0; return nil }, Map: func(row tuple.Row, out *tuple.Writer) error {
			rows++
			return cmp.Or(out.Write(rows%5, row.Long("n")), out.To("seen").WriteRow(row))
		}}
		return map[string]pql.Job{
			"ports": pql.Join(split, split.Output("copy")).GroupBy("k").
				ReduceParallel(schema, func() tuple.Reducer { return sums }, pql.Named("odd", schema).Into("odd", plain, pql.With("partition_by", "k"))).Into("sums/", plain),
			"serial": pql.Join(input.MapWith(schema, counting, pql.Named("seen", schema).Into("seen.csv"))).GroupBy("k").ReduceWith(schema, numbered()).Into("numbered/", plain),
			"script": pql.Text(`SOURCE s FROM 'in.csv';
				FROM s GROUP BY k ORDER BY n DESC EMIT k, n, sum(n) FOR EACH s INTO 'running/' WITH (header = false) EMIT k, count(*) FOR EACH GROUP INTO 'counts.jsonl';
				SELECT * FROM s WHERE n < 0 INTO 'none/';
				SELECT * FROM s INTO 'typed.parquet'; SELECT * FROM s INTO 'typed.arrow'; SELECT * FROM s INTO 'packed.csv.gz';
				SELECT * FROM 'typed.parquet' UNION ALL SELECT * FROM 'typed.arrow' UNION ALL SELECT * FROM 'packed.csv.gz' INTO 'all/' WITH (header = false);
				SELECT n % 3 AS m, k, n FROM s WHERE n > (SELECT avg(n) FROM s) AND k <> $k INTO 'by_m' WITH (partition_by = m, header = false);
				SELECT max(n) FROM 'late.csv' INTO 'late_type.csv';
				SOURCE checked (k long, n long) FROM 'late.csv' WITH (rejects = 'rejects.csv'); SELECT count(*) FROM s JOIN checked USING (n) INTO 'joined.csv'`),
		}
	}
	for _, name := range slices.Sorted(maps.Keys(newJobs())) {
		run := func(s setup) (map[string]string, int) {
			folder := t.TempDir()
			t.Chdir(folder)
			writeNumbers(t, "in.csv", "")
			writeNumbers(t, "late.csv", "1,1000.5\n")
			for range 2 { // the second time, it replaces its own folders
				require.NoError(t, s.open(t, pql.Options{Jobs: newJobs()}).Run(t.Context(), pql.Registered(name), pql.Params{"k": 7}), name)
			}
			all, parts := written(t, folder)
			maps.DeleteFunc(all, func(name, _ string) bool {
				return slices.Contains([]string{".gz", ".arrow", ".parquet", ".json"}, filepath.Ext(name))
			})
			return all, parts
		}
		want, localParts := run(setup{threads: 1})
		got, parts := run(onCluster)
		require.Equal(t, want, got, name)
		require.Equal(t, name != "serial", parts > localParts, name)
	}
}

func TestWhatAClusterCannotRunIsRefusedBeforeItStarts(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	t.Setenv("SPARK_HOME", "")
	writeNumbers(t, "in.csv", "")
	engine, err := pql.Open(pql.Options{Spark: &pql.Spark{Master: "local"}, Stdout: io.Discard, Jobs: map[string]pql.Job{"slice": pql.FromSlice(sales(3))}})
	require.NoError(t, err)
	for _, job := range []pql.Job{pql.Text("SELECT * FROM '-'"), pql.Registered("slice"), pql.Read("in.csv"), pql.Text("EXPLAIN ANALYZE SELECT 1")} {
		err := engine.Run(t.Context(), job)
		require.ErrorIs(t, err, pql.ErrQuery)
		require.ErrorContains(t, err, "cannot run on Spark")
	}
	require.ErrorContains(t, engine.Run(t.Context(), pql.Text("SELECT * FROM s"), pql.Source("s", pql.Read("in.csv"))), "cannot run on Spark")
	require.ErrorContains(t, engine.Run(t.Context(), pql.Registered("slices")), "slice")
	require.NoError(t, engine.Run(t.Context(), pql.Text("DESCRIBE 'in.csv'; EXPLAIN SELECT * FROM 'in.csv'")))
	require.ErrorContains(t, engine.Run(t.Context(), pql.Text("SELECT * FROM 'in.csv' INTO 'out/'")), "pip install pyspark")
	require.NoDirExists(t, "out")
}

func TestATaskRefusesAFileThatHasChanged(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	engine := onCluster.open(t, pql.Options{})
	standInForSpark(engine, func(blocks [][]byte) [][]byte {
		writeNumbers(t, "in.csv", "1,1\n")
		return blocks
	})
	require.ErrorContains(t, runText(t.Context(), engine, "SELECT count(*) FROM 'in.csv'"), "has changed")
}
