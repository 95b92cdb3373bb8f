package enginetest

import (
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestAFailedAssertionCanBeToldApart(t *testing.T) {
	engine := setup{threads: 1}.open(t, pql.Options{FS: filesOf(map[string]string{"a.csv": "n\n1\n2\n"})})
	reports, err := reportsOf(t, engine, pql.Text("DEFAULT $most = 1; ASSERT EMPTY (FROM 'a.csv' WHERE n > $most) AS 'small'"))
	require.ErrorIs(t, err, pql.ErrAssertion)
	require.ErrorIs(t, err, pql.ErrData)
	require.EqualError(t, err, "script:1:27: assertion failed: small: n = 2")
	failure, _ := errors.AsType[*pql.Error](err)
	require.Equal(t, "n = 2", failure.Detail)

	require.Equal(t, "default", reports[0].Kind)
	require.Equal(t, "assert", reports[1].Kind)
	require.EqualValues(t, 2, reports[1].Inputs[0].Rows)
	require.Empty(t, reports[1].Outputs)

	require.NotErrorIs(t, runText(t.Context(), engine, "ASSERT (SELECT n FROM 'a.csv') = 1"), pql.ErrAssertion)
	require.NoError(t, engine.Check(t.Context(), pql.Text("ASSERT false")))
}

func TestADefaultLastsForTheSession(t *testing.T) {
	session := setup{threads: 1}.open(t, pql.Options{}).NewSession()
	run := func(text string, params pql.Params) string {
		var out strings.Builder
		require.NoError(t, session.Run(t.Context(), pql.Text(text), params, pql.To(&out, pql.NoHeader())))
		return out.String()
	}
	run("DEFAULT $n = 1", nil)
	require.Equal(t, "2\n", run("SELECT $n", pql.Params{"n": 2}))
	require.Equal(t, "1\n", run("SELECT $n", nil))
	require.NoError(t, session.Check(t.Context(), pql.Text("DEFAULT $n = 9")))
	require.Equal(t, "2\n", run("DEFAULT $n = $n + 1; SELECT $n", nil))

	script, err := pql.Parse("q", "#!/bin/pql -p $no\nDEFAULT $A = $b; SELECT $a")
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b"}, script.Params())
}

func TestASandboxHasItsOwnDefaultsAndAssertions(t *testing.T) {
	s := newSandboxed(t)
	require.NoError(t, s.Run(t.Context(), pql.Text("DEFAULT $secret = 'x'")))
	s.fails(pql.ErrQuery, "has no value", "SELECT $secret")
	s.gives("n\n1\n", "DEFAULT $name = 'a'; ASSERT true; FROM $name || '.csv'")
	require.ErrorContains(t, s.Run(t.Context(), pql.Text("SELECT $name"), pql.To(io.Discard)), "has no value")
	s.fails(pql.ErrAssertion, "n = 1", "ASSERT EMPTY (FROM 'a.csv')")
	s.refuses("ASSERT EMPTY (FROM '.' || './private.csv')")
	s.fails(pql.ErrBudget, "its limit", "DEFAULT $big = repeat('x', 1000000000)")
	s.fails(pql.ErrBudget, "defaults", "DEFAULT $big = repeat('x', 100000)")
	s.fails(pql.ErrBudget, "defaults", strings.Repeat("DEFAULT $n = 1;", 200))
}

func TestSQLTakesDefaultsAndAssertions(t *testing.T) {
	conn := holdConn(t, openPool(t))
	const query = "DEFAULT $step = 1; ASSERT $n > 0; SELECT $n + $step"
	require.Equal(t, 6, sqlValue[int](t, conn, query, sql.Named("n", 5)))
	require.Equal(t, 8, sqlValue[int](t, conn, query, sql.Named("n", 5), sql.Named("step", 3)))

	_, err := conn.ExecContext(t.Context(), query, sql.Named("n", 0))
	require.ErrorIs(t, err, pql.ErrAssertion)
	_, err = conn.ExecContext(t.Context(), query, sql.Named("n", 1), sql.Named("other", 1))
	require.ErrorContains(t, err, "no parameter for the argument $other")
	_, err = conn.ExecContext(t.Context(), "SELECT $step; DEFAULT $step = 2")
	require.ErrorContains(t, err, "$step has no value")
	require.ErrorIs(t, conn.QueryRowContext(t.Context(), "SELECT 1; ASSERT false").Scan(new(int)), pql.ErrAssertion)
}

func TestFieldsMayBePartlyDeclaredInGo(t *testing.T) {
	type sale struct {
		Item string
		Qty  int64
	}
	engine := setup{threads: 1}.open(t, pql.Options{FS: filesOf(map[string]string{"a.csv": "Item,Qty\ntea,2\n"})})
	partly := pql.Fields("Qty double, *")
	for _, sales := range []pql.Table{pql.Read("a.csv", partly), pql.FromSlice([]sale{{"tea", 2}}, partly)} {
		var out strings.Builder
		require.NoError(t, engine.Run(t.Context(), sales, pql.To(&out)))
		require.Equal(t, "Item,Qty\ntea,2.0\n", out.String())
	}
}
