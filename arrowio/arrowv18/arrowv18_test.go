package arrowv18_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/arrowv18"
	"github.com/pql/pql/internal/casefile"
)

func Example() {
	ctx := context.Background()
	engine, _ := pql.Open(pql.Options{})
	result, _ := engine.Query(ctx, pql.Text("SELECT unnest([1, 2]) AS n"))
	defer result.Release()
	records, _ := arrowv18.ToV18(result)
	defer records.Release()
	for records.Next() {
		fmt.Println(records.RecordBatch().Column(0))
	}
	// Output: [1 2]
}

var schema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "flag", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "view", Type: arrow.BinaryTypes.StringView, Nullable: true},
	{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
	{Name: "price", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}, Nullable: true},
	{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	{Name: "lines", Type: arrow.ListOf(arrow.StructOf(arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int32, Nullable: true})), Nullable: true},
	{Name: "tags", Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64), Nullable: true},
}, nil)

const rows = `[{"id": 0, "name": "cut off", "kind": "jam", "lines": [{"n": 9}]},
	{"id": 1, "flag": true, "name": "Zoë", "view": "longer than twelve bytes", "kind": "tea", "price": "1.50", "at": "2031-05-04T07:00:00Z",
	 "lines": [{"n": 2}, null], "tags": [{"key": "a", "value": 0.5}]},
	{}]`

// sample returns a reader of a record with an offset, which holds the only reference to it.
func sample(t *testing.T, from memory.Allocator) (array.RecordReader, arrow.RecordBatch) {
	whole, _, err := array.RecordFromJSON(from, schema, strings.NewReader(rows))
	require.NoError(t, err)
	defer whole.Release()
	record := whole.NewSlice(1, 3)
	defer record.Release()
	reader, err := array.NewRecordReader(schema, []arrow.RecordBatch{record})
	require.NoError(t, err)
	return reader, record
}

func TestRecordsComeBackAsTheyWent(t *testing.T) {
	reader, record := sample(t, memory.DefaultAllocator)
	there, err := arrowv18.ToV17(reader)
	require.NoError(t, err)
	back, err := arrowv18.ToV18(there)
	require.NoError(t, err)
	require.True(t, back.Next())
	require.True(t, array.RecordEqual(record, back.RecordBatch()), "%v", back.RecordBatch())
	require.False(t, back.Next())
}

func TestAQueryReadsEveryType(t *testing.T) {
	reader, _ := sample(t, memory.DefaultAllocator)
	in, err := arrowv18.ToV17(reader)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, pql.Run(t.Context(), pql.FromRecords(in), pql.To(&out, pql.NoHeader())))
	require.Equal(t, `1,true,Zoë,longer than twelve bytes,tea,1.50,2031-05-04 07:00:00Z,"[{""n"":2},null]","{""a"":0.5}"`+"\n,,,,,,,,\n", out.String())
}

func TestAResultSharesItsInputAndFreesItLast(t *testing.T) {
	checked := memory.NewCheckedAllocator(memory.DefaultAllocator)
	reader, record := sample(t, checked)
	firstID := &record.Column(0).(*array.Int64).Int64Values()[0]
	in, err := arrowv18.ToV17(reader)
	require.NoError(t, err)
	engine, err := pql.Open(pql.Options{})
	require.NoError(t, err)
	result, err := engine.Query(t.Context(), pql.From(pql.FromRecords(in)).Select("id"))
	require.NoError(t, err)
	out, err := arrowv18.ToV18(result)
	require.NoError(t, err)
	require.True(t, out.Next())
	kept := out.RecordBatch()
	kept.Retain()
	out.Release()
	result.Release()
	in.Release()
	reader.Release()

	require.Same(t, firstID, &kept.Column(0).(*array.Int64).Int64Values()[0])
	require.NotZero(t, checked.CurrentAlloc())
	kept.Release()
	checked.AssertSize(t, 0)
}

func TestAReadersErrorFailsTheQuery(t *testing.T) {
	lost := errors.New("the connection was lost")
	in, err := arrowv18.ToV17(array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) { yield(nil, lost) }))
	require.NoError(t, err)
	defer in.Release()
	require.ErrorIs(t, pql.Run(t.Context(), pql.FromRecords(in), pql.To(new(strings.Builder))), lost)
}

func TestNarrowDecimalsAreRefused(t *testing.T) {
	narrow := arrow.NewSchema([]arrow.Field{{Name: "prices", Type: arrow.ListOf(&arrow.Decimal64Type{Precision: 9, Scale: 2})}}, nil)
	reader, err := array.NewRecordReader(narrow, nil)
	require.NoError(t, err)
	_, err = arrowv18.ToV17(reader)
	require.ErrorContains(t, err, "prices")
	casefile.RequireHint(t, err, "make them decimal128")

	wide := arrow.NewSchema([]arrow.Field{{Name: "prices", Type: arrow.ListOf(&arrow.Decimal128Type{Precision: 9, Scale: 2})}}, nil)
	reader, err = array.NewRecordReader(wide, nil)
	require.NoError(t, err)
	converted, err := arrowv18.ToV17(reader)
	require.NoError(t, err)
	converted.Release()
}
