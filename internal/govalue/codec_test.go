package govalue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/vector"
)

type benchmarkRow struct {
	ID     int64
	Shop   string
	Weight float64
	Sold   time.Time
	Note   *string
	Tags   []string
}

func benchmarkRows() []benchmarkRow {
	rows := make([]benchmarkRow, vector.BatchRows)
	for i := range rows {
		rows[i] = benchmarkRow{int64(i), "a shop's name", 0.5, time.Unix(int64(i), 0), nil, []string{"a", "b"}}
		if i%3 == 0 {
			rows[i].Note = &rows[i].Shop
		}
	}
	return rows
}

func BenchmarkStructsIn(b *testing.B) {
	rows, schema := benchmarkRows(), SchemaOf[benchmarkRow]()
	batch := vector.NewBatch(schema)
	for b.Loop() {
		require.NoError(b, FillFromStructs(batch, schema, rows))
	}
}

func BenchmarkStructsOut(b *testing.B) {
	schema := SchemaOf[benchmarkRow]()
	batch := vector.NewBatch(schema)
	require.NoError(b, FillFromStructs(batch, schema, benchmarkRows()))
	for b.Loop() {
		_, err := Structs[benchmarkRow](nil, schema, batch)
		require.NoError(b, err)
	}
}
