//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/pql/pql"
)

// smallShapes have one parameter, and %s for their table.
var smallShapes = []struct{ name, query string }{
	{"look-up", "SELECT shop AS name, customer AS sales, cents FROM %s WHERE id = ?"},
	{"top groups", "SELECT shop AS name, count(*) AS sales, sum(cents)::bigint AS cents FROM %s WHERE cents > ? GROUP BY shop ORDER BY 3 DESC, 1 LIMIT 5"},
}

// smallQueries times prepared statements on a thousand rows, and returns the geometric mean of their ratios.
func smallQueries(ctx context.Context, e *engines) (float64, error) {
	ours, err := connWithTable(ctx, e.pqlDB, e.fewFile)
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	theirs, err := connWithTable(ctx, e.duckDB, e.fewFile)
	if err != nil {
		return 0, err
	}
	defer theirs.Close()
	product := 1.0
	count := 0.0
	for _, shape := range smallShapes {
		on := func(table string) string { return fmt.Sprintf(shape.query, table) }
		for _, pair := range [][2]way[total]{
			{prepared(ctx, "PQL, table", ours, on("kept")), prepared(ctx, "DuckDB, table", theirs, on("kept"))},
			{prepared(ctx, "PQL, Parquet", ours, on(e.fewFile)), prepared(ctx, "DuckDB, Parquet", theirs, on(e.fewFile))},
			// DuckDB's table function takes several times as long as its table, so a program would load the slice once.
			{parsed(ctx, "PQL, slice", e, on("sales")), prepared(ctx, "DuckDB, table", theirs, on("kept"))},
		} {
			ratio, err := compare(pair[0], pair[1])
			if err != nil {
				return 0, err
			}
			fmt.Printf("  %-44s %11.2fx\n", "= "+shape.name, ratio)
			product *= ratio
			count++
		}
	}
	return math.Pow(product, 1/count), nil
}

func connWithTable(ctx context.Context, db *sql.DB, file string) (*sql.Conn, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, "CREATE TABLE kept AS SELECT * FROM "+file); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// prepared leaves its statement for the database to close.
func prepared(ctx context.Context, name string, conn *sql.Conn, query string) way[total] {
	statement, err := conn.PrepareContext(ctx, query)
	return way[total]{name, func(call int) ([]total, error) {
		if err != nil {
			return nil, err
		}
		return queryTotals(ctx, statement, int64(call%fewRows))
	}}
}

func parsed(ctx context.Context, name string, e *engines, query string) way[total] {
	script, err := pql.Parse("query", query)
	source := pql.Source("sales", pql.FromSlice(e.sales[:fewRows]))
	return way[total]{name, func(call int) ([]total, error) {
		if err != nil {
			return nil, err
		}
		return pql.Collect[total](ctx, e.pql, script, source, pql.Params{"1": int64(call % fewRows)})
	}}
}
