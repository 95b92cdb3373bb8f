//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pql/pql"
)

// summaryOf reads every field, so that no engine is spared converting one. It has no WHERE, which duckdb-go's Arrow views get wrong.
func summaryOf(table string) string {
	return `SELECT shop AS name, count(*) FILTER (WHERE weight < 0.99 AND sold > '2030-01-01 01:00:00') AS sales,
		(sum(cents) + max(id) + max(customer))::bigint AS cents FROM ` + table + ` GROUP BY shop ORDER BY shop`
}

// structsIn times the way from a million structs to a summary of them.
func structsIn(ctx context.Context, e *engines) (float64, error) {
	conn, err := e.duckDB.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	return compare(
		way[total]{"PQL, FromSlice", func(int) ([]total, error) {
			return pql.Collect[total](ctx, e.pql, pql.Text(summaryOf("sales")), pql.Source("sales", pql.FromSlice(e.sales)))
		}},
		way[total]{"DuckDB, appender", func(int) ([]total, error) { return summarizeAppended(ctx, conn, e.sales) }},
		way[total]{"DuckDB, table function", func(int) ([]total, error) { return summarize(ctx, conn, "many_sales()") }},
		way[total]{"DuckDB, Arrow view", func(int) ([]total, error) { return summarizeAsArrow(ctx, conn, e.sales) }},
	)
}

func summarize(ctx context.Context, conn *sql.Conn, table string) ([]total, error) {
	statement, err := conn.PrepareContext(ctx, summaryOf(table))
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	return queryTotals(ctx, statement)
}

func summarizeAppended(ctx context.Context, conn *sql.Conn, sales []sale) ([]total, error) {
	if _, err := conn.ExecContext(ctx, "CREATE TABLE appended AS FROM few_sales() LIMIT 0"); err != nil {
		return nil, err
	}
	err := conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", "appended")
		if err != nil {
			return err
		}
		for i := 0; i < len(sales) && err == nil; i++ {
			s := &sales[i]
			err = appender.AppendRow(s.ID, s.Customer, s.Shop, s.Cents, s.Weight, s.Sold)
		}
		return errors.Join(err, appender.Close())
	})
	if err != nil {
		return nil, err
	}
	totals, err := summarize(ctx, conn, "appended")
	_, dropErr := conn.ExecContext(ctx, "DROP TABLE appended")
	return totals, errors.Join(err, dropErr)
}

func summarizeAsArrow(ctx context.Context, conn *sql.Conn, sales []sale) ([]total, error) {
	var release func()
	err := conn.Raw(func(raw any) error {
		bridge, err := duckdb.NewArrowFromConn(raw.(driver.Conn))
		if err != nil {
			return err
		}
		release, err = bridge.RegisterView(&saleRecords{left: sales}, "records")
		return err
	})
	if err != nil {
		return nil, err
	}
	defer release()
	return summarize(ctx, conn, "records")
}

var saleSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "customer", Type: arrow.PrimitiveTypes.Int64},
	{Name: "shop", Type: arrow.BinaryTypes.String}, {Name: "cents", Type: arrow.PrimitiveTypes.Int64},
	{Name: "weight", Type: arrow.PrimitiveTypes.Float64}, {Name: "sold", Type: &arrow.TimestampType{Unit: arrow.Microsecond}},
}, nil)

// saleRecords builds each record when it is asked for, so that DuckDB works on one meanwhile. The collector frees them.
type saleRecords struct {
	left   []sale
	record arrow.RecordBatch
}

func (*saleRecords) Retain()                          {}
func (*saleRecords) Release()                         {}
func (*saleRecords) Err() error                       { return nil }
func (*saleRecords) Schema() *arrow.Schema            { return saleSchema }
func (r *saleRecords) Record() arrow.RecordBatch      { return r.record }
func (r *saleRecords) RecordBatch() arrow.RecordBatch { return r.record }

func (r *saleRecords) Next() bool {
	const recordRows = 16 << 10
	part := r.left[:min(recordRows, len(r.left))]
	if len(part) == 0 {
		return false
	}
	r.left = r.left[len(part):]
	r.record = recordOf(part)
	return true
}

func recordOf(sales []sale) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, saleSchema)
	defer builder.Release()
	id := builder.Field(0).(*array.Int64Builder)
	customer := builder.Field(1).(*array.Int64Builder)
	shop := builder.Field(2).(*array.StringBuilder)
	cents := builder.Field(3).(*array.Int64Builder)
	weight := builder.Field(4).(*array.Float64Builder)
	sold := builder.Field(5).(*array.TimestampBuilder)
	builder.Reserve(len(sales))
	shop.ReserveData(len(sales) * len(sales[0].Shop))
	for i := range sales {
		s := &sales[i]
		id.UnsafeAppend(s.ID)
		customer.UnsafeAppend(s.Customer)
		shop.Append(s.Shop)
		cents.UnsafeAppend(s.Cents)
		weight.UnsafeAppend(s.Weight)
		sold.UnsafeAppend(arrow.Timestamp(s.Sold.UnixMicro()))
	}
	return builder.NewRecordBatch()
}
