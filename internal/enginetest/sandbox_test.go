package enginetest

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// sandboxed is a session that works in a folder with private files, of which a sandbox has only the folder "open".
type sandboxed struct {
	*pql.Session
	pql.Sandbox
	t      *testing.T
	engine *pql.Engine
}

func newSandboxed(t *testing.T) *sandboxed {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"private.csv": "n\n7\n8\n", "a.csv": "n\n100\n", "open/a.csv": "n\n1\n", "open/d/k=1/b.csv": "n\n2\n"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	engine := setup{threads: 2}.open(t, pql.Options{FS: https.Over(files.Local{}), Stdin: strings.NewReader("n\n9\n")})
	s := &sandboxed{engine.NewSession(), pql.Sandbox{FS: os.DirFS("open"), Memory: 48 * mem.MiB}, t, engine}
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func (s *sandboxed) run(script string, options ...pql.RunOption) (string, error) {
	var out strings.Builder
	err := s.Run(s.t.Context(), pql.Text(script), append([]pql.RunOption{s.Sandbox, pql.To(&out)}, options...)...)
	require.Zero(s.t, heldBy(s.engine))
	return out.String(), err
}

func (s *sandboxed) gives(want, script string, options ...pql.RunOption) {
	s.t.Helper()
	got, err := s.run(script, options...)
	require.NoError(s.t, err, script)
	require.Equal(s.t, want, got, script)
}

func (s *sandboxed) fails(cause error, message, script string, options ...pql.RunOption) (text string) {
	s.t.Helper()
	_, err := s.run(script, options...)
	require.ErrorIs(s.t, err, cause, script)
	require.ErrorContains(s.t, err, message, script)
	return err.Error()
}

func (s *sandboxed) refuses(script string, options ...pql.RunOption) (text string) {
	s.t.Helper()
	return s.fails(pql.ErrQuery, "not allowed in a sandbox", script, options...)
}

func TestASandboxReadsItsFilesAndTheHostsSources(t *testing.T) {
	s := newSandboxed(t)
	require.NoError(t, s.Run(t.Context(), pql.Text("CREATE VIEW mine AS SELECT * FROM 'private.csv' WHERE n = 7; SOURCE outer_a FROM 'a.csv'")))
	s.gives("n\n1\n", "SELECT n FROM './a.csv'")
	s.gives("s\n2\n", "SELECT sum(n) AS s FROM '**/b*.csv'")
	s.gives("n,k\n2,1\n", "SELECT * FROM 'd/'")
	s.gives("s\n108\n", "SELECT m.n + a.n + o.n AS s FROM mine AS m, 'a.csv' AS a, outer_a AS o")
	s.gives("s\n15\n", "SELECT sum(n) AS s FROM given", pql.Source("given", pql.Read("private.csv")))
	s.gives("n\n1\n", "SET timezone = 'Europe/Oslo'; CREATE TABLE t AS SELECT * FROM 'a.csv'; CREATE VIEW v AS SELECT * FROM t; FROM v; DROP TABLE t")
	s.fails(pql.ErrIO, "no such file", "FROM 'private.csv'")

	// A view that a sandbox leaves behind does not gain the host's reach, and the host keeps its own.
	s.gives("", "CREATE VIEW planted AS SELECT * FROM 'private.csv'")
	require.ErrorIs(t, s.Run(t.Context(), pql.Text("FROM planted")), fs.ErrNotExist)
	require.NoError(t, s.Run(t.Context(), pql.Text("FROM 'private.csv' INTO 'copy.csv'")))

	s.FS = nil
	s.gives("n\n7\n", "FROM mine")
	s.refuses("FROM 'a.csv'")
}

func TestASandboxReadsNothingElse(t *testing.T) {
	s := newSandboxed(t)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	here, err := os.Getwd()
	require.NoError(t, err)
	for _, path := range []string{"../private.csv", here + "/private.csv", "d/../../private.csv", "../*.csv", "*/../../private.csv", `..\private.csv`, "-", "./-", "..", server.URL + "/private.csv"} {
		for _, script := range []string{"FROM $p", "DESCRIBE $p", "SOURCE s FROM $p; FROM s", "WITH w AS (FROM $p) SELECT (SELECT max(n) FROM w)", "PIVOT (FROM $p) ON n", "CREATE TABLE t AS FROM $p"} {
			s.refuses(script, pql.Params{"p": path})
		}
		require.ErrorContains(t, s.Run(t.Context(), pql.Read("a.csv", pql.Also(path)), s.Sandbox), "not allowed in a sandbox")
	}
	require.Zero(t, requests.Load())
	there, missing := s.refuses("FROM '../private.csv'"), s.refuses("FROM '../missing.csv'")
	require.Equal(t, there, strings.ReplaceAll(missing, "missing", "private"))

	if os.Symlink("..", "open/up") != nil || os.Symlink("../missing.csv", "open/d/dangling.csv") != nil {
		t.Skip("the system makes no links")
	}
	for _, path := range []string{"up/private.csv", "up/missing.csv", "up/*.csv", "u*/private.csv", "d/dangling.csv", "d/"} {
		s.fails(pql.ErrIO, "follows no symbolic link", "FROM $p", pql.Params{"p": path})
	}
}

func TestASandboxChangesNothing(t *testing.T) {
	s := newSandboxed(t)
	require.NoError(t, s.Run(t.Context(), pql.Text("CREATE TABLE mine AS SELECT 1 AS n")))
	before := sizeOfCSVs(t, ".")
	for _, script := range []string{
		"SELECT 1 INTO 'out.csv'", "SELECT 1 INTO 'open/a.csv'", "SELECT 1 INTO 'folder/'", "SELECT 1 INTO '-'",
		"FROM 'a.csv' GROUP BY n EMIT n FOR EACH GROUP INTO 'out.csv'", "FROM 'a.csv' WITH (rejects = 'out.csv')",
		"SET memory = '1GB'", "SET threads = 1", "SET temp_dir = 'open'", "EXPLAIN FROM mine", "EXPLAIN ANALYZE FROM mine",
		"DROP TABLE mine", "CREATE OR REPLACE TABLE MINE AS SELECT 2", "SOURCE mine FROM 'a.csv'",
	} {
		s.refuses(script)
	}
	require.Equal(t, before, sizeOfCSVs(t, "."))
	require.NoDirExists(t, "folder")
	s.gives("n\n1\n", "FROM mine")
	s.fails(pql.ErrQuery, "only one sandbox", "SELECT 1", pql.Sandbox{})
	require.ErrorContains(t, setup{threads: 1, sliceBytes: 1000}.open(t, pql.Options{}).Run(t.Context(), pql.Text("SELECT 1"), pql.Sandbox{}), "cannot run on Spark")
}

func TestASandboxLimitsWhatExpressionsMake(t *testing.T) {
	s := newSandboxed(t)
	doubling, many := "SELECT 'x' || n AS s FROM 'a.csv'", ""
	for i := range 30 {
		doubling = "SELECT s || s AS s FROM (" + doubling + ")"
		many += fmt.Sprintf(", repeat('x', 2000000 + %d * n)", i)
	}
	for _, script := range []string{
		"SELECT length(repeat('x', 200000000))", "SELECT 1 LIMIT length(lpad('', 200000000, 'x'))",
		"SELECT length(repeat('x', 200000000 * n)) FROM 'a.csv'", "SELECT n FROM 'a.csv' JOIN range(9) ON range = length(repeat('x', 200000000 * n))",
		"SELECT len(list_transform(range(100), lambda i: repeat('x', 2000000)))", "PIVOT 'a.csv' ON length(repeat('x', 200000000 * n))",
		"SELECT n" + many + " FROM 'a.csv'", "SELECT 1" + strings.ReplaceAll(many, " * n", ""), doubling,
		"FROM range(40) AS r ORDER BY range STATE (s string DEFAULT 'x') SET s = s || s FOR EACH r EMIT length(s) FOR EACH r",
	} {
		s.fails(pql.ErrBudget, "limit of", script)
	}
	s.fails(pql.ErrBudget, "too long", "SELECT levenshtein(repeat('a', 1000000), repeat('b', 1000000))")
	s.fails(pql.ErrBudget, "too long", "SELECT regexp_matches(repeat('a', 1000000), '(a|b){1000}c')")
	s.fails(pql.ErrBudget, "pattern", "SELECT regexp_matches('a', repeat('[a-z]{1000}', 3000))")
	s.fails(pql.ErrBudget, "nested fields", strings.Repeat("SELECT {'a': s, 'b': s} AS s FROM (", 40)+"SELECT 1 AS s"+strings.Repeat(")", 40))
	s.fails(pql.ErrQuery, "too large for a sandbox", "SELECT 1"+strings.Repeat(" + (SELECT 1 FROM range(1))", 300))
	s.fails(pql.ErrBudget, "more aggregates", "SELECT 1"+strings.Repeat(", arg_max(s, 1)", 40)+" FROM (SELECT 'x' || n AS s FROM 'a.csv')")
	// Rows that are too slow together are computed one at a time.
	s.gives("n\n512\n", "SELECT count(*) AS n FROM range(1024) WHERE regexp_extract(repeat('a', 200) || nullif(range % 2, 0), '\\d$|b{900}') = '1'")
	s.fails(pql.ErrBudget, "script is longer", "SELECT '"+strings.Repeat("x", 50_000)+"'")
	s.fails(pql.ErrBudget, "a row is larger", "SELECT s, s, s, s FROM (SELECT repeat('x', 1000000) AS s)")
	// Text that is made again and again in the same room is counted once.
	s.gives("s\n30000000\n", "SELECT sum(length(repeat('x', 1000) || 'y')) - count(upper(repeat(CAST(range AS string), 200))) AS s FROM range(30000)")
}

func TestASandboxLimitsMemoryDiskAndResults(t *testing.T) {
	s := newSandboxed(t)
	const sorts = "SELECT max(length(s)) AS l FROM (SELECT lag(repeat('x', 2000 + range % 2)) OVER (ORDER BY -range) AS s FROM range(30000))"
	const rows = " AS SELECT repeat('x', 1000 + range % 2) FROM range(600)"
	var report pql.Report
	s.gives("l\n2001\n", sorts, pql.OnReport(func(r pql.Report) { report = r }))
	require.Positive(t, report.Spilled, "the engine's whole budget would have held the rows")
	require.LessOrEqual(t, report.PeakMemory, s.Memory)

	s.TempBytes, s.ResultBytes = mem.MiB, 1000
	s.fails(pql.ErrBudget, "temporary files", sorts)
	s.gives("", "CREATE TABLE t"+rows)
	s.fails(pql.ErrBudget, "temporary files", "CREATE TABLE u"+rows)
	s.gives("", "DROP TABLE t; CREATE TABLE u"+rows)
	s.fails(pql.ErrBudget, "the result is larger", "FROM range(1000000000000)")
}

func TestASandboxLimitsTime(t *testing.T) {
	s := newSandboxed(t)
	s.Timeout = 30 * time.Millisecond
	for _, script := range []string{
		"SELECT sum(range % 7) FROM range(1000000000000000)",
		"PIVOT range(1000000000000000) ON range % 2",
		"SELECT list_transform(range(50000), lambda i: len(list_filter(range(50000 + i), lambda j: j < 0)))",
	} {
		s.fails(context.DeadlineExceeded, "time limit of 30ms", script)
	}
}
