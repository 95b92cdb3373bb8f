package enginetest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple"
)

func asSent(blocks [][]byte) [][]byte { return blocks }

// atRead returns a function that is true at one of its calls, and a way to tell whether that came.
func atRead(turn int) (is, came func() bool) {
	calls := 0
	is = func() bool {
		calls++
		return calls == turn+1
	}
	return is, func() bool { return calls > turn }
}

func TestLostOrRepeatedBlocksAreNeverUsed(t *testing.T) {
	const script = "FROM 'in.csv' AS s GROUP BY k EMIT n FOR EACH s INTO 'rows/' WITH (header = false) EMIT count(*) FOR EACH GROUP INTO 'counts.csv'"
	folder := t.TempDir()
	t.Chdir(folder)
	writeNumbers(t, "in.csv", "")
	before, _ := written(t, folder)
	takeFiles := func() map[string]string {
		all, _ := written(t, folder)
		delete(all, filepath.FromSlash("/rows/_pql.json")) // it lists the parts
		require.NoError(t, cmp.Or(os.RemoveAll("rows"), os.RemoveAll("counts.csv")))
		return all
	}
	require.NoError(t, runText(t.Context(), setup{threads: 1}.open(t, pql.Options{}), script))
	want := takeFiles()
	for name, spoil := range map[string]func([][]byte, int) [][]byte{
		"cut short": func(blocks [][]byte, at int) [][]byte { return blocks[:at] },
		"lost":      func(blocks [][]byte, at int) [][]byte { return slices.Concat(blocks[:at], blocks[at+1:]) },
		"repeated":  func(blocks [][]byte, at int) [][]byte { return slices.Concat(blocks[:at+1], blocks[at:]) },
	} {
		failed, mended := 0, 0
		for turn := 0; ; turn++ {
			engine := onCluster.open(t, pql.Options{})
			isTurn, came := atRead(turn)
			standInForSpark(engine, func(blocks [][]byte) [][]byte {
				if isTurn() && len(blocks) > 0 {
					return spoil(blocks, turn%len(blocks))
				}
				return blocks
			})
			// A fetch is tried again. A task fails, and the stand-in does not run it again as Spark would.
			if err := runText(t.Context(), engine, script); err != nil {
				require.ErrorContains(t, err, "missing, repeated or damaged", name)
				require.Equal(t, before, takeFiles())
				failed++
				continue
			}
			require.Equal(t, want, takeFiles())
			if !came() {
				break
			}
			mended++
		}
		require.Greater(t, min(failed, mended), 2, name)
	}
	engine := onCluster.open(t, pql.Options{})
	standInForSpark(engine, func(blocks [][]byte) [][]byte { return blocks[:len(blocks)/2] })
	require.ErrorContains(t, runText(t.Context(), engine, script), "missing, repeated or damaged")
}

func TestFetchesAreBoundedInBytesAndReadEachBlockTwiceAtMost(t *testing.T) {
	text := "n,s\n"
	for i := range 40 {
		text += fmt.Sprintf("%d,%s\n", i, strings.Repeat("x", 1+i*i*10))
	}
	var out strings.Builder
	engine := setup{threads: 1, sliceBytes: 40_000}.open(t, pql.Options{FS: filesOf(map[string]string{"in.csv": text}), Stdout: &out})
	spark := standInForSpark(engine, asSent)
	require.NoError(t, runText(t.Context(), engine, "SELECT * FROM 'in.csv'"))
	require.Equal(t, text, out.String())
	require.Greater(t, len(spark.Fetched), len(text)/int(spark.PageBytes))
	require.Less(t, slices.Max(spark.Fetched), 2*spark.PageBytes)
	require.Less(t, spark.Read, int64(len(text))*5/2)
}

func TestAnExecutorMayBeLostAtAnyRead(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	const script = "SELECT k, n, 'a text that fills several pages' AS s FROM 'in.csv' WHERE n > (SELECT min(n) FROM 'in.csv') ORDER BY k"
	var want strings.Builder
	require.NoError(t, runText(t.Context(), setup{threads: 1}.open(t, pql.Options{Stdout: &want}), script))
	for turn, came := 0, func() bool { return true }; came(); turn++ {
		var got strings.Builder
		engine := setup{threads: 1, sliceBytes: 1000}.open(t, pql.Options{Stdout: &got})
		standInForSpark(engine, asSent).Loses, came = atRead(turn)
		require.NoError(t, runText(t.Context(), engine, script), turn)
		require.Equal(t, want.String(), got.String(), turn)
	}
}

// dealtAtRandom returns the options for a job that gives each row another key whenever it runs, unless step is 0.
func dealtAtRandom(job string, step int64, out *strings.Builder, notices *int) pql.Options {
	schema := tuple.MustParseSchema("k long, n long")
	var shift int64
	key := func(n int64) int64 {
		shift += step
		return (n + shift) % 31
	}
	write := func(row tuple.Row, out *tuple.Writer) error { return out.Write(key(row.Long("n")), row.Long("n")) }
	reduce := func(g *tuple.Group, out *tuple.Writer) (err error) {
		for row := range g.All() {
			err = cmp.Or(err, write(row, out))
		}
		return err
	}
	input := pql.Read("in.csv", pql.Schema(schema))
	reduced := pql.Join(input).GroupBy("k").ReduceParallel(schema, func() tuple.Reducer { return tuple.Reducer{Reduce: reduce} })
	options := pql.Options{Stdout: out, Notice: func(string) { *notices++ }, Jobs: map[string]pql.Job{
		"function": pql.Text("SELECT key_of(n) AS k, n FROM 'in.csv' WHERE n >= (SELECT min(n) FROM 'in.csv') ORDER BY 1"),
		"mapper":   pql.Join(input.MapParallel(schema, func() tuple.Mapper { return tuple.Mapper{Map: write} })).GroupBy("k"),
		"reducer":  pql.Join(reduced.As("reduced")).GroupBy("k"),
	}}
	if job == "function" {
		options.Functions = map[string]tuple.Function{"key_of": tuple.Func1(func(n int64) (int64, error) { return key(n), nil })}
	}
	return options
}

// inChangingOrder returns a delivery that puts the senders in another order each time, as Spark may.
func inChangingOrder() func([][]byte) [][]byte {
	direction := 1
	return func(blocks [][]byte) [][]byte {
		direction = -direction
		return slices.SortedStableFunc(slices.Values(blocks), func(a, b []byte) int { return direction * cmp.Compare(a[0], b[0]) })
	}
}

func TestGoCodeThatVariesLosesAndRepeatsNoRows(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	for _, job := range []string{"mapper", "reducer", "function"} {
		for step := range int64(2) {
			startsOver := 0
			for turn, came := 0, func() bool { return true }; came(); turn++ {
				var out strings.Builder
				engine := setup{threads: 1, sliceBytes: 1000}.open(t, dealtAtRandom(job, step, &out, &startsOver))
				standInForSpark(engine, inChangingOrder()).Loses, came = atRead(turn)
				require.NoError(t, engine.Run(t.Context(), pql.Registered(job)))
				seen := map[string]bool{}
				for line := range strings.Lines(out.String()) {
					_, n, _ := strings.Cut(line, ",")
					require.False(t, seen[n], "%s repeats %s", job, n)
					seen[n] = true
				}
				require.Len(t, seen, 301, job)
			}
			require.Equal(t, step > 0, startsOver > 0, job)
		}
	}
}

func TestAllReadersSeeTheSameRowsOfGoCodeThatVaries(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	for _, query := range []string{
		"WITH t AS (SELECT n, next_number(n) AS drawn FROM 'in.csv') SELECT count(*) = 300 AS same FROM t AS a JOIN t AS b USING (n, drawn)",
		"WITH t AS (SELECT next_number(n) AS drawn FROM 'in.csv') SELECT sum(drawn) = (SELECT sum(drawn) FROM t) AS same FROM t",
		"SELECT count(DISTINCT drawn) = 1 AS same FROM 'in.csv', (SELECT next_number(1) AS drawn)",
	} {
		var out strings.Builder
		var calls atomic.Int64
		next := tuple.Func1(func(int64) (int64, error) { return calls.Add(1), nil })
		engine := setup{threads: 1, sliceBytes: 1000}.open(t, pql.Options{
			Stdout: &out, Functions: map[string]tuple.Function{"next_number": next}, Jobs: map[string]pql.Job{"job": pql.Text(query)},
		})
		require.NoError(t, engine.Run(t.Context(), pql.Registered("job")))
		require.Equal(t, "same\ntrue\n", out.String(), query)
	}
}

func TestAQueryThatNeverSettlesFailsWithNoRows(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	var out strings.Builder
	startsOver := 0
	engine := setup{threads: 1, sliceBytes: 1000}.open(t, dealtAtRandom("mapper", 1, &out, &startsOver))
	spark := standInForSpark(engine, asSent)
	spark.PageBytes, spark.Loses = mem.MiB, func() bool { return true }
	err := engine.Run(t.Context(), pql.Registered("mapper"))
	require.ErrorIs(t, err, pql.ErrUser)
	require.ErrorContains(t, err, "in each of 4 runs")
	require.Equal(t, 3, startsOver)
	require.Empty(t, out.String())

	casefile.RequireHint(t, err, "make mappers, reducers and functions give the same rows for the same input, or use executors that are not taken away")
	engine = setup{threads: 1, sliceBytes: 1000}.open(t, dealtAtRandom("mapper", 0, &out, &startsOver))
	spark = standInForSpark(engine, asSent)
	spark.PageBytes, spark.Loses = mem.MiB, func() bool { return true }
	require.NoError(t, engine.Run(t.Context(), pql.Registered("mapper")))
	require.NotEmpty(t, out.String())
}

func TestEachStatementReleasesItsStagesAndALargerBudgetGetsNewExecutors(t *testing.T) {
	t.Chdir(t.TempDir())
	writeNumbers(t, "in.csv", "")
	engine := onCluster.open(t, pql.Options{})
	spark := standInForSpark(engine, asSent)
	const sort = "SELECT * FROM 'in.csv' ORDER BY k INTO 'out/';"
	require.NoError(t, runText(t.Context(), engine, sort+"SET memory = '256MiB';"+sort+"SET memory = '1GiB';"+sort))
	require.Zero(t, spark.Held())
	require.Equal(t, []int64{512 * mem.MiB, mem.GiB}, spark.Started)
}
