// Package sqlx_test tries the driver with sqlx, which the engine's own module does not require.
package sqlx_test

import (
	"database/sql"
	"encoding/json"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/types"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

type order struct {
	ID      int64
	Note    sql.NullString
	Placed  time.Time
	Shipped sql.NullTime
	Price   string
	Tags    []string
	Extra   json.RawMessage
}

var placed = time.Date(2031, 5, 4, 12, 0, 0, 0, time.UTC)

var orders = []order{
	{1, sql.NullString{String: "gift", Valid: true}, placed, sql.NullTime{Time: placed, Valid: true}, "3.50", []string{"a", "b"}, json.RawMessage(`{"n":1}`)},
	{2, sql.NullString{}, placed, sql.NullTime{}, "12.25", []string{"c"}, nil},
}

func open(t *testing.T) *sqlx.DB {
	engine, err := pql.Open(pql.Options{})
	require.NoError(t, err)
	db := sqlx.NewDb(sql.OpenDB(engine.Connector(pql.Text(`CREATE VIEW orders (id, note, placed, shipped, price, tags, extra) AS SELECT * FROM (VALUES
		(1, 'gift', TIMESTAMP '2031-05-04 12:00:00', TIMESTAMP '2031-05-04 12:00:00', 3.50, ['a', 'b'], '{"n":1}'::json),
		(2, NULL, TIMESTAMP '2031-05-04 12:00:00', NULL, 12.25, ['c'], NULL))`))), "pql")
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func TestSelectAndGet(t *testing.T) {
	db := open(t)
	var all []order
	require.NoError(t, db.Select(&all, "SELECT * FROM orders ORDER BY id"))
	require.Equal(t, orders, all)
	var one order
	require.NoError(t, db.Get(&one, "SELECT * FROM orders WHERE id = ?", 2))
	require.Equal(t, orders[1], one)
	require.ErrorIs(t, db.Get(&one, "SELECT * FROM orders WHERE id = ?", 3), sql.ErrNoRows)
	var tags types.JSONText
	require.NoError(t, db.Get(&tags, "SELECT tags FROM orders WHERE id = $1", 1))
	require.JSONEq(t, `["a","b"]`, tags.String())
}

func TestNamedQueryAndStructScan(t *testing.T) {
	rows, err := open(t).NamedQuery("SELECT * FROM orders WHERE note = :note AND placed = :placed AND price = :price AND tags = :tags", orders[0])
	require.NoError(t, err)
	defer rows.Close()
	var got order
	require.True(t, rows.Next())
	require.NoError(t, rows.StructScan(&got))
	require.Equal(t, orders[0], got)
	require.False(t, rows.Next())
	require.NoError(t, rows.Err())
}

func TestIn(t *testing.T) {
	db := open(t)
	query, args, err := sqlx.In("SELECT id FROM orders WHERE id IN (?) AND price > ?", []int{2, 3}, 1)
	require.NoError(t, err)
	var ids []int
	require.NoError(t, db.Select(&ids, db.Rebind(query), args...))
	require.Equal(t, []int{2}, ids)
}

func TestConnectAndMapScan(t *testing.T) {
	db, err := sqlx.Connect("pql", "threads=1")
	require.NoError(t, err)
	defer db.Close()
	row := map[string]any{}
	require.NoError(t, db.QueryRowx("SELECT 1 AS a, 'x' AS b, NULL AS c").MapScan(row))
	require.Equal(t, map[string]any{"a": int64(1), "b": "x", "c": nil}, row)
}
