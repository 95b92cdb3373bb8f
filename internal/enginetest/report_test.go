package enginetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/tuple"
)

func reportsOf(t *testing.T, runner pql.Runner, job pql.Job, options ...pql.RunOption) (reports []pql.Report, err error) {
	collect := pql.OnReport(func(r pql.Report) { reports = append(reports, r) })
	err = runner.Run(t.Context(), job, append(options, collect)...)
	return reports, err
}

// keyedRows returns CSV with the fields k and n.
func keyedRows(count int) string {
	var text strings.Builder
	text.WriteString("k,n\n")
	for i := range count {
		fmt.Fprintf(&text, "%d,%d\n", i%10, i)
	}
	return text.String()
}

func sizeOfCSVs(t *testing.T, root string) (size int64) {
	require.NoError(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && strings.Contains(name, ".csv") {
			size += info.Size()
		}
		return err
	}))
	return size
}

var hereAndOnSpark = []setup{{threads: 3, morselBytes: 256, rangeBytes: 1024}, {threads: 1, sliceBytes: 1000}}

func TestAReportCountsInputsAndOutputs(t *testing.T) {
	for _, s := range hereAndOnSpark {
		t.Chdir(t.TempDir())
		text, names := keyedRows(500)+"x,y\n1,z\n", "k,name\n1,one\n2,two\n"
		require.NoError(t, os.WriteFile("in.csv", []byte(text), 0o600))
		require.NoError(t, os.WriteFile("names.csv", []byte(names), 0o600))
		var out bytes.Buffer
		reports, err := reportsOf(t, s.open(t, pql.Options{}), pql.Text(`
			SOURCE s (k long, n long) FROM 'in.csv' WITH (rejects = 'bad.csv');
			SELECT * FROM s JOIN 'names.csv' USING (k) INTO 'out.csv.gz';
			SELECT * FROM s WHERE n < 300 INTO 'parts/' WITH (format = 'csv', partition_by = 'k');
			SELECT k FROM s GROUP BY k`), pql.To(&out))
		require.NoError(t, err)
		require.Len(t, reports, 4)
		require.Equal(t, "source", reports[0].Kind)
		require.Empty(t, reports[0].Inputs)

		in := pql.InputReport{Name: "s", Paths: []string{"in.csv"}, Rows: 500, Bytes: int64(len(text)), Rejected: 2}
		require.Equal(t, []pql.InputReport{in, {Name: "names.csv", Paths: []string{"names.csv"}, Rows: 2, Bytes: int64(len(names))}}, reports[1].Inputs)
		require.Equal(t, []pql.OutputReport{{Name: "out.csv.gz", Rows: 100, Bytes: sizeOfCSVs(t, "out.csv.gz")}}, reports[1].Outputs)
		require.Equal(t, []pql.OutputReport{{Name: "parts/", Rows: 300, Bytes: sizeOfCSVs(t, "parts")}}, reports[2].Outputs)
		last := reports[3]
		require.Equal(t, []pql.InputReport{in}, last.Inputs)
		require.Equal(t, []pql.OutputReport{{Name: "-", Rows: 10, Bytes: int64(out.Len())}}, last.Outputs)
		require.Equal(t, 4, last.Statement)
		require.Positive(t, last.PeakMemory)
	}
}

func TestCountersAreAddedUpOnce(t *testing.T) {
	schema := tuple.MustParseSchema("k long, n long")
	passOn := func(counter string) func(*tuple.Group, *tuple.Writer) error {
		return func(g *tuple.Group, out *tuple.Writer) error {
			for row := range g.All() {
				out.Count(counter, 1)
				out.Count("all", 2)
				_ = out.WriteRow(row)
			}
			return nil
		}
	}
	mapped := pql.Read("in.csv").MapParallel(schema, func() tuple.Mapper {
		return tuple.Mapper{Map: func(row tuple.Row, out *tuple.Writer) error {
			out.Count("mapped", 1)
			return out.WriteRow(row)
		}}
	})
	job := pql.Join(mapped.Combine(passOn("combined"))).GroupBy("k").
		ReduceParallel(schema, func() tuple.Reducer { return tuple.Reducer{Reduce: passOn("reduced")} })
	for _, s := range hereAndOnSpark {
		engine := s.open(t, pql.Options{FS: filesOf(map[string]string{"in.csv": keyedRows(700)}), Jobs: map[string]pql.Job{"count": job}})
		reads := 0
		standInForSpark(engine, asSent).Loses = func() bool { reads++; return reads == 5 }
		reports, err := reportsOf(t, engine, pql.Registered("count"), pql.To(io.Discard))
		require.NoError(t, err)
		require.Equal(t, "count", reports[0].Job)
		require.Equal(t, map[string]int64{"mapped": 700, "combined": 700, "reduced": 700, "all": 2800}, reports[0].Counters)
		require.EqualValues(t, 700, reports[0].Inputs[0].Rows)
	}
}

func TestAFailureKeepsItsCounters(t *testing.T) {
	job := pql.Read("-", pql.Fields("k long, n long")).Map(tuple.MustParseSchema("n long"), func(row tuple.Row, out *tuple.Writer) error {
		out.Count(fmt.Sprint(row.Long("n")), 1)
		return nil
	})
	reports, err := reportsOf(t, setup{threads: 1}.open(t, pql.Options{Stdin: strings.NewReader(keyedRows(10_001))}), job, pql.To(io.Discard))
	require.ErrorContains(t, err, "more than 10000 names")
	require.Equal(t, err, reports[0].Err)
	require.Len(t, reports[0].Counters, 10_000)
}

func TestARestartIsReportedOnce(t *testing.T) {
	text := keyedRows(40_000) + "1,0.5\n"
	engine := setup{threads: 2, spills: true, morselBytes: 4096, rangeBytes: 4096}.open(t, pql.Options{Stdin: strings.NewReader(text)})
	reports, err := reportsOf(t, engine, pql.Text("CREATE TABLE t AS SELECT * FROM '-' ORDER BY n; SELECT count(*) FROM t, t AS u WHERE t.n = u.n"), pql.To(io.Discard))
	require.NoError(t, err)
	require.Equal(t, []pql.InputReport{{Name: "-", Paths: []string{"-"}, Rows: 40_001, Bytes: int64(len(text))}}, reports[0].Inputs)
	require.Equal(t, []pql.OutputReport{{Name: "t", Rows: 40_001}}, reports[0].Outputs)
	require.Positive(t, reports[0].Spilled)
	require.Equal(t, []pql.InputReport{{Name: "t", Rows: 40_001}}, reports[1].Inputs)
}

func TestTheEnginesHookGetsTheContextAndEveryFailure(t *testing.T) {
	type key struct{}
	var reports []pql.Report
	engine := setup{threads: 1}.open(t, pql.Options{OnReport: func(ctx context.Context, r pql.Report) {
		require.Equal(t, "request", ctx.Value(key{}))
		reports = append(reports, r)
	}})
	ctx := context.WithValue(t.Context(), key{}, "request")
	require.Error(t, runText(ctx, engine, "SELEC"))
	require.Error(t, runText(ctx, engine, "SET threads = 1; SELECT nothing; SELECT 1"))
	type row struct{ N int64 }
	_, err := pql.Collect[row](ctx, engine, pql.Text("SELECT * FROM mine"), pql.Source("mine", pql.FromSlice([]row{{1}, {2}})))
	require.NoError(t, err)

	var got []string
	for _, r := range reports {
		got = append(got, fmt.Sprint(r.Statement, " ", r.Kind, " ", r.Err != nil, r.Inputs, r.Outputs))
	}
	require.Equal(t, []string{"0  true [] []", "1 set false [] []", "2 query true [] []", "1 query false [{mine [] 2 0 0}] [{- 2 0}]"}, got)
	require.ErrorIs(t, engine.Run(ctx, pql.Text("SET threads = 1"), pql.OnReport(func(pql.Report) { panic("oh") })), pql.ErrUser)
}

// anyName is a system in which every name is the same file.
type anyName struct{ files.System }

func (s anyName) Open(string) (fs.File, error)     { return s.System.Open("in.csv") }
func (s anyName) Stat(string) (fs.FileInfo, error) { return s.System.Stat("in.csv") }

func TestAReportIsWrittenWithoutSecrets(t *testing.T) {
	engine := setup{threads: 1}.open(t, pql.Options{FS: anyName{filesOf(map[string]string{"in.csv": "n\n1\n"})}})
	const address = "'https://me:secret@host.invalid/in.csv?token=secret'"
	reports, err := reportsOf(t, engine, pql.Text("SELECT * FROM "+address+"; SELECT n + CAST("+address+" AS long) FROM "+address), pql.To(io.Discard))
	require.Error(t, err)
	encoded, err := json.Marshal(reports)
	require.NoError(t, err)
	var logged strings.Builder
	slog.New(slog.NewTextHandler(&logged, nil)).Info("ran", "first", reports[0], "second", reports[1])
	require.NotContains(t, string(encoded)+logged.String(), "secret")
	require.Contains(t, logged.String(), "first.inputs.0.name=https://host.invalid/in.csv first.inputs.0.rows=1")
	require.Contains(t, logged.String(), "second.error=")
	require.Contains(t, string(encoded), `"inputs":[{"name":"https://host.invalid/in.csv","paths":["https://host.invalid/in.csv"],"rows":1,"bytes":4,"rejected":0}],"outputs":[{"name":"-","rows":1,"bytes":4}]`)
	require.Contains(t, string(encoded), `"seconds":`)
	require.Contains(t, string(encoded), `"error":`)
}
