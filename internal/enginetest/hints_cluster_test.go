package enginetest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple"
)

func TestHintsAboutWhatAClusterCannotRun(t *testing.T) {
	h := newHinted(t)
	h.gives("", keyedNumbers.Into("x.csv"))
	job := pql.From(pql.Read("x.csv")).Select("n")
	h.options.Spark = &pql.Spark{Master: "a stand-in"}
	h.options.Jobs = map[string]pql.Job{"file": job, "slice": keyedNumbers}

	casefile.RequireHint(t, h.failure(job), "put it in the engine's Jobs, and run it as pql.Registered(name)")
	casefile.RequireHint(t, h.failure(pql.Registered("slice")), "first write the rows to a file, without Spark")
	h.gives("n\n20\n10\n", pql.Registered("file"))

	err := h.failure(pql.Text("SELECT n FROM s"), pql.Source("s", pql.Read("x.csv")))
	casefile.RequireHint(t, err, "declare the source in the script, or build the job from the table")
	h.gives("n\n20\n10\n", pql.Text("SOURCE s FROM 'x.csv'; SELECT n FROM s"))

	casefile.RequireHint(t, h.failure(pql.Text("EXPLAIN ANALYZE FROM 'x.csv'")), "EXPLAIN alone shows the plan, and Spark's own pages what each stage took")
	plan, err := h.run(pql.Text("EXPLAIN FROM 'x.csv'"))
	require.NoError(t, err)
	require.Contains(t, plan, "x.csv")

	doubling := func(from, to int) (script pql.Text) {
		for i := from; i < to; i++ {
			script += pql.Text(fmt.Sprintf("SOURCE s%d AS SELECT n FROM s%d UNION ALL SELECT n FROM s%[2]d;", i+1, i))
		}
		return script
	}
	const start = "SOURCE s0 FROM 'x.csv';"
	casefile.RequireHint(t, h.failure(start+doubling(0, 15)+"FROM s15"), "write some of them to files first")
	script := pql.Text(start)
	for i := 0; i < 15; i += 3 {
		script += doubling(i, i+3) + pql.Text(fmt.Sprintf("FROM s%d INTO '%[1]d.parquet'; SOURCE s%[1]d FROM '%[1]d.parquet';", i+3))
	}
	h.gives("n\n65536\n", script+"SELECT count(*) AS n FROM s15")
}

func TestHintsToRunAQueryAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = "SELECT count(DISTINCT k) > 0 AS found FROM 'in.csv'"
	writeNumbers(t, "in.csv", "")
	var out strings.Builder
	engine := onCluster.open(t, pql.Options{Stdout: &out})

	standInForSpark(engine, func(blocks [][]byte) [][]byte { return blocks[:len(blocks)/2] })
	casefile.RequireHint(t, runText(t.Context(), engine, script), "run the query again")

	standInForSpark(engine, func(blocks [][]byte) [][]byte {
		writeNumbers(t, "in.csv", "1,1\n")
		return blocks
	})
	casefile.RequireHint(t, runText(t.Context(), engine, script), "run it again; if the file is still being written, read a copy")

	out.Reset()
	standInForSpark(engine, asSent)
	require.NoError(t, runText(t.Context(), engine, script))
	require.Equal(t, "found\ntrue\n", out.String())
}

func TestTheHintAboutAJobThatDiffersInATask(t *testing.T) {
	h := newHinted(t)
	h.gives("", keyedNumbers.Into("x.csv"))
	above := func(least any) pql.Job { return pql.From(pql.Read("x.csv")).Where(pql.Col("n").Gt(least)).Select("n") }
	h.options.Spark = &pql.Spark{Master: "a stand-in"}
	// The stand-in's tasks share the engine's jobs, so a job that changes in the first stage stands for one that read an argument.
	h.options.Jobs = map[string]pql.Job{"job": pql.From(pql.Read("x.csv")).Select("n").OrderBy(pql.Asc("n"))}
	engine := h.open(io.Discard)
	standInForSpark(engine, func(blocks [][]byte) [][]byte {
		h.options.Jobs["job"] = above(0)
		return blocks
	})
	err := engine.Run(t.Context(), pql.Registered("job"))
	casefile.RequireHint(t, err, "a registered job must be the same in every process, which has no arguments there: use parameters")
	h.options.Jobs["job"] = above(pql.Param("least"))
	h.gives("n\n20\n", pql.Registered("job"), pql.Params{"least": 15})
}

func TestTheHintAboutAnotherWriter(t *testing.T) {
	h := newHinted(t)
	h.gives("", pql.Text("SELECT 1 AS n INTO 'out/'"))
	var intruded atomic.Bool
	job := keyedNumbers.Map(justN, func(row tuple.Row, out *tuple.Writer) error {
		if !intruded.Swap(true) {
			if err := h.failure(pql.Text("SELECT 2 AS n INTO 'out/' WITH (mode = 'append')")); err != nil {
				return err
			}
		}
		return out.Write(row.Long("n"))
	}).Into("out/")
	casefile.RequireHint(t, h.failure(job), "run this one again to replace that too")
	h.gives("", job)
	h.gives("n\n20\n10\n", pql.Read("out"))
}

func TestTheHintAboutSpillFiles(t *testing.T) {
	h := newHinted(t)
	h.options.Memory = mem.LeastLimit
	h.options.TempDir = t.TempDir()
	const script = pql.Text("SELECT max(length(s)) AS n FROM (SELECT lag(repeat('x', 2000 + i % 2)) OVER (ORDER BY -i) AS s FROM range(15000) AS r(i))")
	engine, err := pql.Open(h.options)
	require.NoError(t, err)
	require.NoError(t, os.Remove(h.options.TempDir))
	casefile.RequireHint(t, engine.Run(t.Context(), script, pql.To(new(strings.Builder))), "spill files go to the temp folder, which --temp-dir sets")
	h.options.TempDir = filepath.Dir(h.options.TempDir)
	h.gives("n\n2001\n", script)
}
