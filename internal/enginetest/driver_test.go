package enginetest

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func openPool(t *testing.T, setup ...pql.Job) *sql.DB {
	engine, err := pql.Open(pql.Options{Threads: 2})
	require.NoError(t, err)
	db := sql.OpenDB(engine.Connector(setup...))
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func holdConn(t *testing.T, db *sql.DB) *sql.Conn {
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	return conn
}

type sqlHandle interface {
	QueryRowContext(context.Context, string, ...any) *sql.Row
	ExecContext(context.Context, string, ...any) (sql.Result, error)
}

func sqlValue[T any](t *testing.T, db sqlHandle, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}

func sqlExec(t *testing.T, db sqlHandle, query string, args ...any) (affected int64) {
	t.Helper()
	result, err := db.ExecContext(t.Context(), query, args...)
	require.NoError(t, err)
	affected, err = result.RowsAffected()
	require.NoError(t, err)
	return affected
}

func TestSQLArgumentsMatchParameters(t *testing.T) {
	db := openPool(t)
	require.NoError(t, db.PingContext(t.Context()))
	require.Equal(t, "a?b", sqlValue[string](t, db, "SELECT ? || '?' || ? -- ?", "a", "b"))
	require.Equal(t, 7, sqlValue[int](t, db, "SELECT $2 + $1 * $2 + $Name", 1, 2, sql.Named("nAME", 3)))
	require.Equal(t, 3, sqlValue[int](t, db, "SELECT coalesce(?, ?)", sql.NullInt64{}, new(3)))
	for _, c := range []struct {
		query string
		args  []any
		want  string
	}{
		{"SELECT ?, ?", []any{1}, "no argument for the parameter $2: the query has 2 parameters, and is given 1 argument"},
		{"SELECT ?", []any{1, 2}, "no parameter for the argument $2"},
		{"SELECT $2", []any{1, 2}, "no parameter for the argument $1"},
		{"SELECT 1", []any{sql.Named("a", 1)}, "no parameter for the argument $a"},
		{"SELECT $a", []any{1}, "no argument for the parameter $a"},
		{"SELECT $a", []any{sql.Named("a", 1), sql.Named("A", 2)}, "$a is given twice"},
		{"CREATE VIEW v AS SELECT ?", nil, "no argument for the parameter $1"},
		{"SELECT ?", []any{make(chan int)}, "chan int"},
	} {
		_, execErr := db.ExecContext(t.Context(), c.query, c.args...)
		for _, err := range []error{execErr, db.QueryRowContext(t.Context(), c.query, c.args...).Err()} {
			require.ErrorIs(t, err, pql.ErrQuery)
			require.ErrorContains(t, err, c.want)
		}
	}
}

func TestASliceIsTheChoicesOfIn(t *testing.T) {
	db := openPool(t)
	long := make([]int64, 5000)
	for i := range long {
		long[i] = int64(i) << 20
	}
	day := time.Date(2031, 5, 4, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		test string
		list any
		want any
	}{
		{"2 IN (?)", []int{1, 2}, true},
		{"3 IN (?)", []int{1, 2}, false},
		{"3 IN (?, 3)", []int{1, 2}, true},
		{"3 IN (1 + 2, ?)", []int{}, true},
		{"2 IN (?)", 2, true},
		{"2 IN (?)", []int{}, false},
		{"2 NOT IN (?)", []int(nil), true},
		{"NULL IN (?)", []string{}, false},
		{"NULL IN (?)", []int{1}, nil},
		{"1 IN (?)", []*int{new(1), nil}, true},
		{"2 NOT IN (?)", []any{1, nil}, nil},
		{"4999 * 1048576::long IN (?)", long, true},
		{"1 IN (?)", long, false},
		{"'b' IN (?)", []string{"a", "b"}, true},
		{"DATE '2031-05-04' IN (?)", []string{"2031-05-04"}, true},
		{"TIMESTAMP '2031-05-04 00:00:00' IN (?)", []time.Time{day}, true},
		{"'ab'::bytes IN (?)", []byte("ab"), true},
		{"[1, 2] IN (?)", []int{1, 2}, true},
		{"[1, 2] IN (?)", [][]int{{3}, {1, 2}}, true},
	} {
		require.Equal(t, c.want, sqlValue[any](t, db, "SELECT "+c.test, c.list), c.test)
	}
	require.ErrorIs(t, db.QueryRowContext(t.Context(), "SELECT 1 IN (?)", []time.Duration{1000}).Err(), pql.ErrQuery)

	engine := setup{threads: 1}.open(t, pql.Options{})
	script := pql.Text("SELECT range FROM range(9) WHERE range IN ($ids)")
	require.Equal(t, "range\n3\n5\n", printed(t, engine, script, pql.Params{"ids": []int{5, 3, 11}}))
	built := pql.From(pql.FromSlice([]struct{ K int }{{1}, {2}})).Where(pql.Col("K").In([]int{2, 3}))
	require.Equal(t, "K\n2\n", printed(t, engine, built))
}

func TestRowsAffectedAreThoseWritten(t *testing.T) {
	conn := holdConn(t, openPool(t))
	path := filepath.Join(t.TempDir(), "out.csv")
	require.EqualValues(t, 5, sqlExec(t, conn, "CREATE TABLE t AS SELECT * FROM range(5)"))
	require.EqualValues(t, 2, sqlExec(t, conn, "SELECT * FROM t WHERE range < ? INTO ?", 2, path))
	require.EqualValues(t, 7, sqlExec(t, conn, "CREATE TABLE u AS SELECT * FROM $1; SELECT * FROM t INTO $1", path))
	require.Zero(t, sqlExec(t, conn, "SELECT * FROM t; CREATE VIEW v AS SELECT * FROM t; DROP TABLE u"))
}

func TestColumnTypesDescribeTheValues(t *testing.T) {
	rows, err := openPool(t).QueryContext(t.Context(), `SELECT true, 1, 1::long, 1.5::double, 1.25::decimal(7, 2), 'a', 'a'::bytes, DATE '2031-05-04', now(),
		TIME '01:02:03', INTERVAL 1 HOUR, '{}'::json, [1.5], {a: 1}`)
	require.NoError(t, err)
	defer closeRows(rows)
	columns, err := rows.ColumnTypes()
	require.NoError(t, err)
	values := make([]any, len(columns))
	into := make([]any, len(columns))
	for i := range into {
		into[i] = &values[i]
	}
	require.True(t, rows.Next())
	require.NoError(t, rows.Scan(into...))
	var names []string
	for i, column := range columns {
		names = append(names, column.DatabaseTypeName())
		require.Equal(t, reflect.TypeOf(values[i]), column.ScanType(), names[i])
	}
	require.Equal(t, "[BOOL INT LONG DOUBLE DECIMAL STRING BYTES DATE TIMESTAMPTZ TIME INTERVAL JSON LIST STRUCT]", fmt.Sprint(names))
	require.Equal(t, "7 2 true", fmt.Sprint(columns[4].DecimalSize()))
	require.Equal(t, "true true", fmt.Sprint(columns[0].Nullable()))
	require.NoError(t, rows.Err())
}

func TestScanTakesWhatAStructFieldWould(t *testing.T) {
	db := openPool(t)
	type point struct{ X, Y int }
	require.Equal(t, []int64{1, 2}, sqlValue[[]int64](t, db, "SELECT [1, 2]"))
	require.Equal(t, "[1,2]", sqlValue[string](t, db, "SELECT [1, 2]"))
	require.Equal(t, []point{{1, 2}}, sqlValue[[]point](t, db, "SELECT [{x: 1, y: 2}]"))
	require.Nil(t, sqlValue[*point](t, db, "SELECT CASE WHEN false THEN {x: 1, y: 2} END"))
	require.Equal(t, sql.Null[[]string]{V: []string{"a"}, Valid: true}, sqlValue[sql.Null[[]string]](t, db, "SELECT ['a']"))
	require.Equal(t, point{1, 2}, sqlValue[point](t, db, `SELECT '{"X": 1, "Y": 2}'::json`))
	require.JSONEq(t, `{"a":1}`, string(sqlValue[json.RawMessage](t, db, `SELECT '{"a": 1}'::json`)))
	require.Equal(t, time.Hour, sqlValue[time.Duration](t, db, "SELECT INTERVAL 1 HOUR"))
	require.Equal(t, netip.IPv6Loopback(), sqlValue[netip.Addr](t, db, "SELECT '::1'"))
	require.InDelta(t, 1.25, sqlValue[float64](t, db, "SELECT 1.25"), 0)
	require.Equal(t, sql.NullString{String: "1.25", Valid: true}, sqlValue[sql.NullString](t, db, "SELECT 1.25"))
	for _, dest := range []any{new([]int8), new(point), (*[]int64)(nil), []int64{}, nil} {
		require.Error(t, db.QueryRowContext(t.Context(), "SELECT [300]").Scan(dest))
	}
}

func TestNamesAndSettingsStayWithTheirConnection(t *testing.T) {
	db := openPool(t, pql.Text("CREATE VIEW everywhere AS SELECT 7 AS n"))
	first := holdConn(t, db)
	second := holdConn(t, db)
	sqlExec(t, first, "CREATE TABLE kept AS SELECT * FROM range(100000)")
	open, err := first.QueryContext(t.Context(), "CREATE VIEW early AS SELECT 1 AS n; SELECT * FROM kept; CREATE VIEW late AS SELECT n + 1 AS n FROM meanwhile")
	require.NoError(t, err)
	defer closeRows(open)
	require.True(t, open.Next())
	sqlExec(t, first, "SET timezone = 'Asia/Tokyo'; CREATE TABLE meanwhile AS SELECT n FROM early")
	_, err = first.ExecContext(t.Context(), "DROP TABLE kept")
	require.ErrorContains(t, err, "has open rows")
	require.NoError(t, open.Close())
	require.NoError(t, open.Err())

	require.Equal(t, 11, sqlValue[int](t, first, "SELECT early.n + meanwhile.n + late.n + everywhere.n FROM early, meanwhile, late, everywhere"))
	require.Equal(t, 9*3600, sqlValue[int](t, first, "SELECT timezone(now())"))
	require.Zero(t, sqlValue[int](t, second, "SELECT timezone(now()) FROM everywhere"))
	require.ErrorContains(t, second.QueryRowContext(t.Context(), "SELECT * FROM kept").Err(), "hold a sql.Conn")

	cancelled, cancel := context.WithCancel(t.Context())
	open, err = first.QueryContext(cancelled, "SELECT * FROM kept")
	require.NoError(t, err)
	defer closeRows(open)
	cancel()
	for open.Next() {
	}
	require.ErrorIs(t, open.Err(), context.Canceled)
	require.Equal(t, 100000, sqlValue[int](t, first, "SELECT count(*) FROM kept; DROP TABLE kept"))
	require.ErrorContains(t, first.QueryRowContext(t.Context(), "SELECT * FROM kept").Err(), "no source kept")

	require.ErrorIs(t, openPool(t, pql.Text("SET nothing = 1")).PingContext(t.Context()), pql.ErrQuery)
}

func TestAViewKeepsTheArgumentsThatItWasMadeWith(t *testing.T) {
	conn := holdConn(t, openPool(t))
	for i, name := range []string{"one", "two"} {
		path := filepath.Join(t.TempDir(), "n.csv")
		sqlExec(t, conn, "SELECT ? AS n INTO ?", i+1, path)
		sqlExec(t, conn, "CREATE OR REPLACE VIEW latest AS SELECT * FROM ?", path)
		sqlExec(t, conn, "CREATE VIEW "+name+" AS WITH w AS (SELECT * FROM latest) SELECT * FROM w")
	}
	sqlExec(t, conn, "DROP VIEW latest")
	require.Equal(t, 12, sqlValue[int](t, conn, "SELECT 10 * one.n + two.n FROM one, two"))
}

func TestAScriptHasAResultSetForEachQuery(t *testing.T) {
	rows, err := openPool(t).QueryContext(t.Context(), `SELECT 1 AS a WHERE false; CREATE VIEW v AS SELECT range AS b FROM range(5000);
		SELECT * FROM v; SELECT 2 AS c; SELECT 3 AS d WHERE false`)
	require.NoError(t, err)
	defer closeRows(rows)
	var got []string
	for more := true; more; more = rows.NextResultSet() {
		names, err := rows.Columns()
		require.NoError(t, err)
		got = append(got, names...)
		for read, value := 0, ""; read < 2 && rows.Next(); read++ {
			require.NoError(t, rows.Scan(&value))
			got = append(got, value)
		}
	}
	require.NoError(t, rows.Err())
	require.Equal(t, []string{"a", "b", "0", "1", "c", "2", "d"}, got)
}

func TestALateErrorReachesRowsErr(t *testing.T) {
	db := openPool(t)
	for query, cause := range map[string]error{
		"SELECT (CASE WHEN range < 50000 THEN '1' ELSE 'x' END)::int FROM range(50001)": pql.ErrData,
		"SELECT 1; SELECT * FROM nowhere":                                               pql.ErrQuery,
	} {
		rows, err := db.QueryContext(t.Context(), query)
		require.NoError(t, err)
		require.True(t, rows.Next())
		for rows.Next() {
		}
		require.ErrorIs(t, rows.Err(), cause)
		require.NoError(t, rows.Close())
	}
}

// closeRows is for rows whose errors the test has checked already.
func closeRows(rows *sql.Rows) { _ = rows.Close() }
