//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pql/pql"
)

// structsOut times the way from a Parquet file of a million rows to a slice of structs.
func structsOut(ctx context.Context, e *engines) (float64, error) {
	conn, err := e.duckDB.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	query := "SELECT id, customer, shop, cents, weight, sold FROM " + e.manyFile
	return compare(
		way[sale]{"PQL, Collect", func(int) ([]sale, error) { return pql.Collect[sale](ctx, e.pql, pql.Text(query)) }},
		way[sale]{"DuckDB, Scan", func(int) ([]sale, error) {
			rows, err := conn.QueryContext(ctx, query)
			if err != nil {
				return nil, err
			}
			return scanAll(rows, func(s *sale) []any { return []any{&s.ID, &s.Customer, &s.Shop, &s.Cents, &s.Weight, &s.Sold} })
		}},
		way[sale]{"DuckDB, Arrow and a loop for this struct", func(int) ([]sale, error) { return salesByArrow(ctx, conn, query) }},
	)
}

func salesByArrow(ctx context.Context, conn *sql.Conn, query string) ([]sale, error) {
	var parts [][]sale // joined once, since a slice that grew would be copied many times
	err := conn.Raw(func(raw any) error {
		bridge, err := duckdb.NewArrowFromConn(raw.(driver.Conn))
		if err != nil {
			return err
		}
		reader, err := bridge.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer reader.Release()
		for reader.Next() {
			parts = append(parts, salesOf(reader.RecordBatch()))
		}
		return reader.Err()
	})
	return slices.Concat(parts...), err
}

func salesOf(record arrow.RecordBatch) []sale {
	id := record.Column(0).(*array.Int64)
	customer := record.Column(1).(*array.Int64)
	shop := record.Column(2).(*array.String)
	cents := record.Column(3).(*array.Int64)
	weight := record.Column(4).(*array.Float64)
	sold := record.Column(5).(*array.Timestamp)
	text := string(shop.ValueBytes()) // one copy out of DuckDB's memory
	offsets := shop.ValueOffsets()
	sales := make([]sale, record.NumRows())
	for i := range sales {
		sales[i] = sale{
			ID: id.Value(i), Customer: customer.Value(i), Shop: text[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]],
			Cents: cents.Value(i), Weight: weight.Value(i), Sold: time.UnixMicro(int64(sold.Value(i))).UTC(),
		}
	}
	return sales
}
