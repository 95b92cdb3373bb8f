package enginetest

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestCheckLeavesTheSessionAndOneShotInputsAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	engine := setup{threads: 1}.open(t, pql.Options{})
	session := engine.NewSession()
	defer func() { require.NoError(t, session.Close()) }()
	require.NoError(t, session.Run(t.Context(), pql.Text("CREATE TABLE kept AS SELECT 1 AS n")))

	type row struct{ N int }
	inputs := []pql.RunOption{
		pql.Source("piped", pql.FromReader(strings.NewReader("n\n20\n"))),
		pql.Source("listed", pql.FromSeq(slices.Values([]row{{300}}))),
	}
	const script = pql.Text(`SELECT n FROM kept INTO 'one.csv'; DEFAULT $more = 4000;
		SELECT one.n + piped.n + listed.n + kept.n + $more AS n FROM 'one.csv', piped, listed, kept; DROP TABLE kept`)
	memory := engine.Memory()
	require.NoError(t, session.Check(t.Context(), script+"; SET memory = '77MiB'", inputs...))
	require.Equal(t, memory, engine.Memory())
	require.Equal(t, []string{"kept"}, session.Sources())
	require.NoFileExists(t, "one.csv")
	require.ErrorContains(t, session.Run(t.Context(), pql.Text("SELECT $more"), pql.To(io.Discard)), "has no value")

	var out strings.Builder
	require.NoError(t, session.Run(t.Context(), script, append(inputs, pql.To(&out))...))
	require.Equal(t, "n\n4322\n", out.String())
}

func TestALaterMistakeIsReportedAsItsOwnStatement(t *testing.T) {
	t.Chdir(t.TempDir())
	engine := setup{threads: 1}.open(t, pql.Options{})
	reports, err := reportsOf(t, engine, pql.Text("SET threads = 1; SELECT 1 AS n INTO 'one.csv'; ASSERT EMPTY (SELECT m FROM 'one.csv')"))
	require.ErrorIs(t, err, pql.ErrQuery)
	require.Len(t, reports, 2)
	require.Equal(t, 3, reports[1].Statement)
	require.Equal(t, err, reports[1].Err)
	written, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Empty(t, written)
}
