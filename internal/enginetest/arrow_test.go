package enginetest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

// manyTypes returns a record with a column of each layout, and NULLs in all but the first.
func manyTypes(t *testing.T, allocator memory.Allocator, rows int) arrow.Record {
	var fields []arrow.Field
	for i, typ := range []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32, arrow.FixedWidthTypes.Boolean,
		arrow.ListOf(arrow.BinaryTypes.String), arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
	} {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: typ, Nullable: true})
	}
	var text []string
	for i := range rows {
		text = append(text, fmt.Sprintf(`{"a":%d}`, i))
		if i%7 != 3 {
			text[i] = fmt.Sprintf(`{"a":%[1]d,"b":%[1]d.5,"c":"é%[1]d","d":%[1]d,"e":%[2]t,"f":["x",null,"%[1]d"],"g":"%[1]d","h":"longer than a view holds, %[1]d","i":"k%[3]d"}`, i, i%3 == 0, i%5)
		}
	}
	record, _, err := array.RecordFromJSON(allocator, arrow.NewSchema(fields, nil), strings.NewReader("["+strings.Join(text, ",")+"]"))
	require.NoError(t, err)
	return record
}

func TestUnchangedColumnsShareTheBuffersOfTheirInput(t *testing.T) {
	const rows = 20_000
	for _, wanted := range []int{rows, 1} { // the second leaves the result early
		allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
		input := manyTypes(t, allocator, rows)
		reader, err := array.NewRecordReader(input.Schema(), []arrow.Record{input})
		require.NoError(t, err)
		engine, err := pql.Open(pql.Options{Threads: 3})
		require.NoError(t, err)
		result, err := engine.Query(t.Context(), pql.Text("SELECT a, b, c, d, e, f, a + 1 AS next FROM input"), pql.Source("input", pql.FromRecords(reader)))
		require.NoError(t, err)

		var first arrow.Record
		for seen := 0; seen < wanted; seen += int(result.Record().NumRows()) {
			require.True(t, result.Next())
			for i, column := range result.Record().Columns()[:6] {
				require.True(t, array.SliceEqual(input.Column(i), int64(seen), int64(seen+column.Len()), column, 0, int64(column.Len())))
				for j, buffer := range column.Data().Buffers()[1:] {
					require.Same(t, &input.Column(i).Data().Buffers()[1+j].Bytes()[0], &buffer.Bytes()[0])
				}
			}
			if first == nil {
				first = result.Record()
				first.Retain()
			}
		}
		result.Release()
		reader.Release()
		input.Release()
		require.Equal(t, "é1", first.Column(2).(*array.String).Value(1))
		require.Positive(t, allocator.CurrentAlloc())
		first.Release()
		allocator.AssertSize(t, 0)
	}
}

func TestASlicesRecordSharesItsNumbersAndOutlivesIt(t *testing.T) {
	type row struct{ K, N int64 }
	rows := make([]row, 20_000)
	for i := range rows {
		rows[i] = row{int64(i / 300), int64(i)}
	}
	var kept []*array.Int64
	n := tuple.NewHandle[int64]("n")
	printed(t, setup{threads: 1}.open(t, pql.Options{}), pql.Join(pql.FromSlice(rows)).GroupBy("k").Reduce(nil, func(g *tuple.Group, _ *tuple.Writer) error {
		for slice := range g.Slices() {
			record := slice.Record()
			kept = append(kept, record.Column(1).(*array.Int64))
			assert.Same(t, &tuple.BorrowColumn(n, slice)[0], &kept[len(kept)-1].Int64Values()[0])
		}
		return nil
	}))
	next := int64(0)
	for _, values := range kept {
		for _, value := range values.Int64Values() {
			require.Equal(t, next, value)
			next++
		}
	}
	require.EqualValues(t, len(rows), next)
}

// arrowBytes returns a record as Arrow's own writer has it, three times over.
func arrowBytes(t require.TestingT, record arrow.Record, options ...arrowipc.Option) []byte {
	var stream bytes.Buffer
	writer := arrowipc.NewWriter(&stream, append(options, arrowipc.WithSchema(record.Schema()))...)
	for range 3 {
		require.NoError(t, writer.Write(record))
	}
	require.NoError(t, writer.Close())
	return stream.Bytes()
}

func TestArrowFilesReadAsTheirRecordsDo(t *testing.T) {
	record := manyTypes(t, memory.NewGoAllocator(), 30_000)
	run := func(columns string, input pql.Table) string {
		var out strings.Builder
		engine, err := pql.Open(pql.Options{Stdout: &out, Threads: 3})
		require.NoError(t, err)
		require.NoError(t, engine.Run(t.Context(), pql.Text("SELECT "+columns+" FROM input"), pql.Source("input", input)))
		return out.String()
	}
	for _, columns := range []string{"*", "a, b, c, d, e, g, i", "count(*)"} { // the second can be read in parts
		reader, err := array.NewRecordReader(record.Schema(), []arrow.Record{record, record, record})
		require.NoError(t, err)
		want := run(columns, pql.FromRecords(reader))
		for _, options := range [][]arrowipc.Option{nil, {arrowipc.WithLZ4()}, {arrowipc.WithZstd()}} {
			data, path := arrowBytes(t, record, options...), filepath.Join(t.TempDir(), "in.arrows")
			require.NoError(t, os.WriteFile(path, data, 0o600))
			require.True(t, want == run(columns, pql.Read(path)), "%s of a file", columns)
			require.True(t, want == run(columns, pql.FromReader(bytes.NewReader(data))), "%s of a pipe", columns)
		}
	}
}
