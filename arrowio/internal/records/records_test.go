package records_test

import (
	"context"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

func TestGuardBlamesTheFileForAnIndexOutOfRange(t *testing.T) {
	page := []error{nil}
	err := records.Guard("in.parquet", func() error { return page[len(page)] })
	require.ErrorIs(t, err, diag.ErrData)
	require.ErrorContains(t, err, "in.parquet")
	require.ErrorContains(t, err, "it is damaged: its sizes do not agree with its contents")
}

// openJSON reads files that each have one record: a line of name:type, with types from columnTypes, and then its rows as JSON.
var openJSON = records.FileReader(func(file io.Reader) (array.RecordReader, error) {
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	header, rows, _ := strings.Cut(string(text), "\n")
	var fields []arrow.Field
	for column := range strings.FieldsSeq(header) {
		name, typ, _ := strings.Cut(column, ":")
		fields = append(fields, arrow.Field{Name: name, Type: columnTypes[typ], Nullable: true})
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		return nil, err
	}
	return array.NewRecordReader(record.Schema(), []arrow.Record{record})
})

const null = formattest.Null

var columnTypes = map[string]arrow.DataType{
	"int8": arrow.PrimitiveTypes.Int8, "int64": arrow.PrimitiveTypes.Int64, "uint64": arrow.PrimitiveTypes.Uint64,
	"float64": arrow.PrimitiveTypes.Float64, "view": arrow.BinaryTypes.StringView, "date64": arrow.FixedWidthTypes.Date64,
	"coded": &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
	"list":  arrow.ListViewOf(arrow.PrimitiveTypes.Int32), "clock": arrow.FixedWidthTypes.Time64ns,
}

func readJSON(t *testing.T, declared types.Schema, texts ...string) ([][]string, error) {
	in := formattest.Files(t, texts...)
	in.Declared = declared
	_, rows, err := formattest.Rows(t.Context(), openJSON, in)
	return rows, err
}

func TestArrowsLayoutsAreImported(t *testing.T) {
	got, err := readJSON(t, nil, `a:uint64 b:view c:coded d:list e:date64
		[{"a": 7, "b": "longer than twelve bytes", "c": "tea", "d": [1, null], "e": "2031-03-04"}, {"b": "é", "d": []}]`)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"7", "longer than twelve bytes", "tea", "[1,null]", "2031-03-04"}, {null, "é", null, "[]", null}}, got)
}

func TestASchemaEvolvesOverFiles(t *testing.T) {
	got, err := readJSON(t, nil, "n:int8 old:view\n"+`[{"n": 1, "old": "a"}]`, "new:int8 N:float64\n"+`[{"N": 2.5, "new": 3}]`)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1.0", "a", null}, {"2.5", null, "3"}}, got)
}

func TestAValueThatWouldChangeIsRefusedAtItsRow(t *testing.T) {
	for _, c := range []struct {
		declared   types.Schema
		file, want string
	}{
		{types.Schema{{Name: "n", Type: types.Long}}, "n:float64\n" + `[{"n": 1}, {"n": 1.5}]`, "the field n has 1.5"},
		{types.Schema{{Name: "n", Type: types.Long, NotNull: true}}, "n:int64\n" + `[{"n": 1}, {}]`, "field n"},
		{nil, "n:clock\n" + `[{"n": 1000}, {"n": 1001}]`, "finer digits"},
	} {
		_, err := readJSON(t, c.declared, c.file)
		require.ErrorIs(t, err, diag.ErrData)
		require.ErrorContains(t, err, "row 2")
		require.ErrorContains(t, err, c.want)
	}
}

func TestStructsAndRecordsGiveTheirRowsInOrder(t *testing.T) {
	parcels := formattest.Parcels(9000) // which is several morsels
	fields, batch := formattest.BatchOf(t, parcels)
	record, err := batch.Record(fields.Arrow())
	require.NoError(t, err)
	want := formattest.CellsOf(t, parcels, 11)
	for _, open := range []format.Opener{
		func(_ context.Context, in *format.Inputs) (format.Table, error) {
			return records.FromStructs(in, -1, records.NewSequence(slices.Values(parcels)).Chunks)
		},
		func(ctx context.Context, in *format.Inputs) (format.Table, error) {
			return records.FromReader(ctx, in, func() (array.RecordReader, error) {
				return array.NewRecordReader(record.Schema(), []arrow.Record{record})
			})
		},
	} {
		_, got, err := formattest.Select(t.Context(), open, formattest.Files(t), table.Request{MayDefer: true}, 11)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestASequenceThatDoesNotStartAgainFailsItsSecondScan(t *testing.T) {
	left := []int{1, 2}
	sequence := records.NewSequence(func(yield func(int) bool) {
		slices.Values(left)(yield)
		left = nil
	})
	scan := func() error { return sequence.Chunks(t.Context().Err, func([]int) bool { return true }) }
	require.NoError(t, scan())
	require.ErrorContains(t, scan(), "does not start again")
}

func TestBigEndianAgreesWithBigInt(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 1000 {
		raw := make([]byte, 1+i%18)
		_, _ = random.Read(raw)
		want := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			want.Sub(want, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		got, fits := records.BigEndian(raw)
		require.Equal(t, want.BitLen() < 128, fits)
		if fits {
			require.Equal(t, want.String(), got.BigInt().String())
		}
	}
}

func TestHalfFloat(t *testing.T) {
	for bits, want := range map[uint16]float64{0x0001: 0x1p-24, 0x03FF: 0x3FFp-24, 0x3C00: 1, 0xC100: -2.5, 0x7BFF: 65504, 0xFC00: math.Inf(-1)} {
		require.Equal(t, want, records.HalfFloat(bits))
	}
}
