package xlsx_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/files"
)

// BenchmarkBesideLibrary sets the reader and the writer beside the streaming ones of excelize, whose reader gives only text.
func BenchmarkBesideLibrary(b *testing.B) {
	const rows = 50_000
	script := fmt.Sprintf(`SELECT n, 'town ' || n %% 500 AS town, n / 8 AS price FROM range(%d) t(n) INTO '-' WITH (format = 'xlsx')`, rows)
	written, err := query(b, nil, script)
	require.NoError(b, err)
	file := []byte(written)
	b.Run("read/pql", func(b *testing.B) {
		engine, err := pql.Open(pql.Options{FS: files.ReadOnly(fstest.MapFS{"a.xlsx": {Data: file}}), Stdout: io.Discard, Threads: 1})
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, engine.Run(b.Context(), pql.Text("SELECT sum(n), max(town), sum(price) FROM 'a.xlsx'")))
		}
	})
	b.Run("read/excelize", func(b *testing.B) {
		for b.Loop() {
			book, err := excelize.OpenReader(bytes.NewReader(file))
			require.NoError(b, err)
			rows, err := book.Rows("Sheet1")
			for err == nil && rows.Next() {
				_, err = rows.Columns(excelize.Options{RawCellValue: true})
			}
			require.NoError(b, err)
			require.NoError(b, book.Close())
		}
	})
	b.Run("write/pql", func(b *testing.B) {
		engine, err := pql.Open(pql.Options{Stdout: io.Discard, Threads: 1})
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, engine.Run(b.Context(), pql.Text(script)))
		}
	})
	b.Run("write/excelize", func(b *testing.B) {
		for b.Loop() {
			book := excelize.NewFile()
			sheet, err := book.NewStreamWriter("Sheet1")
			for n := 0; n < rows && err == nil; n++ {
				err = sheet.SetRow(fmt.Sprint("A", n+1), []any{n, fmt.Sprint("town ", n%500), float64(n) / 8})
			}
			require.NoError(b, err)
			require.NoError(b, sheet.Flush())
			require.NoError(b, book.Write(io.Discard))
			require.NoError(b, book.Close())
		}
	})
}
