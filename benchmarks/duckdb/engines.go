//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pql/pql"
)

const (
	memoryMiB = 256
	manyRows  = 1_000_000
	fewRows   = 1000
	shops     = 20
	customers = 100_000
)

// sale is a row of every input.
type sale struct {
	ID       int64
	Customer int64
	Shop     string
	Cents    int64
	Weight   float64
	Sold     time.Time
}

// total is a row of every aggregate.
type total struct {
	Name  string
	Sales int64
	Cents int64
}

// engines are the two, and the data that they share.
type engines struct {
	pql           *pql.Engine
	pqlDB, duckDB *sql.DB
	sales         []sale
	// These are Parquet files of all the sales and of the first few, quoted for SQL. DuckDB writes them.
	manyFile, fewFile string
}

func openEngines(ctx context.Context, folder string) (*engines, error) {
	threads := runtime.GOMAXPROCS(0)
	engine, err := pql.Open(pql.Options{Memory: memoryMiB << 20, Threads: threads, TempDir: folder})
	if err != nil {
		return nil, err
	}
	connector, err := duckdb.NewConnector(fmt.Sprintf("?memory_limit=%dMiB&threads=%d&autoinstall_known_extensions=false", memoryMiB, threads), nil)
	if err != nil {
		return nil, err
	}
	e := &engines{
		pql: engine, pqlDB: sql.OpenDB(engine.Connector()), duckDB: sql.OpenDB(connector), sales: randomSales(),
		manyFile: "'" + filepath.Join(folder, "many.parquet") + "'", fewFile: "'" + filepath.Join(folder, "few.parquet") + "'",
	}
	if err := e.setUpDuckDB(ctx, folder); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func (e *engines) setUpDuckDB(ctx context.Context, folder string) error {
	conn, err := e.duckDB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := registerSlice(conn, "many_sales", e.sales); err != nil {
		return err
	}
	if err := registerSlice(conn, "few_sales", e.sales[:fewRows]); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, `
		SET GLOBAL temp_directory = '`+filepath.Join(folder, "spill")+`';
		SET GLOBAL parquet_metadata_cache = true;
		COPY (FROM many_sales() ORDER BY id) TO `+e.manyFile+`;
		COPY (FROM few_sales() ORDER BY id) TO `+e.fewFile)
	return err
}

func (e *engines) close() error { return errors.Join(e.pqlDB.Close(), e.duckDB.Close()) }

func randomSales() []sale {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	sales := make([]sale, manyRows)
	for i := range sales {
		sales[i] = sale{
			ID: int64(i), Customer: random.Int64N(customers), Shop: fmt.Sprint("shop number ", random.IntN(shops)),
			Cents: random.Int64N(10_000), Weight: random.Float64(), Sold: start.Add(time.Duration(i) * time.Second),
		}
	}
	return sales
}

// scanAll reads and closes the rows of a query. fields returns where a row's columns go.
func scanAll[Row any](rows *sql.Rows, fields func(*Row) []any) ([]Row, error) {
	defer rows.Close()
	var all []Row
	var row Row
	into := fields(&row)
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func queryTotals(ctx context.Context, statement *sql.Stmt, args ...any) ([]total, error) {
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, func(t *total) []any { return []any{&t.Name, &t.Sales, &t.Cents} })
}
