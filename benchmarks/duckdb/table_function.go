//go:build duckdb_arrow

package main

import (
	"cmp"
	"database/sql"
	"runtime"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"
)

// registerSlice gives DuckDB a table function that reads a slice where it lies, on all threads.
func registerSlice(conn *sql.Conn, name string, sales []sale) error {
	columns := []duckdb.ColumnInfo{{Name: "id"}, {Name: "customer"}, {Name: "shop"}, {Name: "cents"}, {Name: "weight"}, {Name: "sold"}}
	types := []duckdb.Type{duckdb.TYPE_BIGINT, duckdb.TYPE_BIGINT, duckdb.TYPE_VARCHAR, duckdb.TYPE_BIGINT, duckdb.TYPE_DOUBLE, duckdb.TYPE_TIMESTAMP}
	for i, t := range types {
		info, err := duckdb.NewTypeInfo(t)
		if err != nil {
			return err
		}
		columns[i].T = info
	}
	return duckdb.RegisterTableUDF(conn, name, duckdb.ParallelChunkTableFunction{
		BindArguments: func(map[string]any, ...any) (duckdb.ParallelChunkTableSource, error) {
			return &sliceSource{columns: columns, sales: sales}, nil
		},
	})
}

type sliceSource struct {
	columns []duckdb.ColumnInfo
	sales   []sale
	taken   atomic.Int64
}

func (s *sliceSource) ColumnInfos() []duckdb.ColumnInfo { return s.columns }
func (*sliceSource) NewLocalState() any                 { return nil }

func (s *sliceSource) Cardinality() *duckdb.CardinalityInfo {
	return &duckdb.CardinalityInfo{Cardinality: uint(len(s.sales)), Exact: true}
}

func (s *sliceSource) Init() duckdb.ParallelTableSourceInfo {
	s.taken.Store(0)
	return duckdb.ParallelTableSourceInfo{MaxThreads: runtime.GOMAXPROCS(0)}
}

func (s *sliceSource) FillChunk(_ any, chunk duckdb.DataChunk) error {
	size := duckdb.GetDataChunkCapacity()
	end := int(s.taken.Add(int64(size)))
	part := s.sales[min(end-size, len(s.sales)):min(end, len(s.sales))]
	for row := range part {
		from := &part[row]
		err := cmp.Or(
			duckdb.SetChunkValue(chunk, 0, row, from.ID), duckdb.SetChunkValue(chunk, 1, row, from.Customer),
			duckdb.SetChunkValue(chunk, 2, row, from.Shop), duckdb.SetChunkValue(chunk, 3, row, from.Cents),
			duckdb.SetChunkValue(chunk, 4, row, from.Weight), duckdb.SetChunkValue(chunk, 5, row, from.Sold))
		if err != nil {
			return err
		}
	}
	return chunk.SetSize(len(part))
}
