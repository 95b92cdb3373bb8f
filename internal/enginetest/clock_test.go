package enginetest

import (
	"database/sql"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

func TestNowIsAnewAtEachUseOfAViewOrAPreparedStatement(t *testing.T) {
	db, err := sql.Open("pql", "timezone=Asia/Tokyo")
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	db.SetMaxOpenConns(1)
	_, err = db.Exec("CREATE VIEW v AS SELECT now() AS at")
	require.NoError(t, err)
	statement, err := db.Prepare("SELECT at, at = now(), timezone(at) FROM v")
	require.NoError(t, err)
	defer func() { require.NoError(t, statement.Close()) }()
	for range 2 {
		time.Sleep(time.Millisecond)
		before := time.Now().Truncate(time.Microsecond)
		var at time.Time
		var same bool
		var ahead int
		require.NoError(t, statement.QueryRow().Scan(&at, &same, &ahead))
		require.WithinRange(t, at, before, time.Now())
		require.True(t, same)
		require.Equal(t, 9*3600, ahead)
	}
}

func TestNowStaysWhenAStatementStartsAgain(t *testing.T) {
	var seen sync.Map
	note := tuple.Func1(func(micros int64) (int64, error) {
		seen.Store(micros, true)
		return micros, nil
	})
	var out strings.Builder
	lateMisfit := map[string]string{"a.csv": "n\n" + strings.Repeat("1\n", 1_000_000) + "1.5\n"}
	engine := setup{threads: 1}.open(t, pql.Options{FS: filesOf(lateMisfit), Stdout: &out, Functions: map[string]tuple.Function{"note": note}})
	require.NoError(t, runText(background, engine, "SELECT sum(n) AS n, min(note(date_diff('us', TIMESTAMPTZ '1970-01-01', now()))) > 0 AS ran FROM 'a.csv'"))
	require.Equal(t, "n,ran\n1000001.5,true\n", out.String())
	instants := 0
	for range seen.Range {
		instants++
	}
	require.Equal(t, 1, instants)
}

func TestTasksHaveTheDriversClock(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a.csv", []byte("at\n"+strings.Repeat("2031-07-01T00:00:00Z\n", 200)), 0o666))
	type row struct {
		Now  time.Time
		Hour int64
	}
	before := time.Now().Truncate(time.Microsecond)
	script := pql.Text("SET timezone = 'Asia/Tokyo'; SELECT DISTINCT least(at + INTERVAL 1000 YEAR, now()) AS now, hour(at) AS hour FROM 'a.csv'")
	rows, err := pql.Collect[row](background, onCluster.open(t, pql.Options{}), script)
	require.NoError(t, err)
	require.Len(t, rows, 1)
	require.WithinRange(t, rows[0].Now, before, time.Now())
	require.EqualValues(t, 9, rows[0].Hour)
}

func TestAGoTimeIsTheSameInstantInAnyZone(t *testing.T) {
	var out strings.Builder
	engine := setup{threads: 1}.open(t, pql.Options{Stdout: &out, TimeZone: "Asia/Tokyo"})
	at := pql.Params{"at": time.Date(2031, 7, 1, 0, 0, 0, 0, time.UTC)}
	require.NoError(t, engine.Run(background, pql.Text("SELECT $at AS at, TIMESTAMPTZ '2031-07-01 09:00' = $at AS same"), at))
	require.Equal(t, "at,same\n2031-07-01 09:00:00+09,true\n", out.String())

	_, err := pql.Open(pql.Options{TimeZone: "Asia/Tokio"})
	require.ErrorContains(t, err, "Asia/Tokyo")
}
