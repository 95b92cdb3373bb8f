package xlsx_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/pql/pql"
)

func TestExcelizeReadsWhatIsWritten(t *testing.T) {
	const text, number = excelize.CellTypeInlineString, excelize.CellTypeUnset
	for _, c := range []struct {
		value, shown string
		typ          excelize.CellType
	}{
		{"'=1+1'", "=1+1", text},
		{"' <a> & _x0041_ '", " <a> & _x0041_ ", text},
		{"999999999999999", "999999999999999", number},
		{"1000000000000000", "1000000000000000", text},
		{"1.5::decimal(30, 2)", "1.50", number},
		{"0.1234567890123456", "0.1234567890123456", text},
		{"'nan'::double", "nan", text},
		{"true", "TRUE", excelize.CellTypeBool},
		{"DATE '2031-03-04'", "2031-03-04", number},
		{"DATE '1900-02-28'", "1900-02-28", text},
		{"TIMESTAMP '2031-03-04 09:05:07'", "2031-03-04 09:05:07", number},
		{"TIMESTAMP '2031-03-04 09:05:07.000001'", "2031-03-04 09:05:07.000001", text},
		{"TIME '09:05:07'", "09:05:07", number},
		{"INTERVAL 36 hour", "36:00:00", number},
		{"INTERVAL 1 month", "1 month", text},
		{"[1, 2]", "[1,2]", text},
	} {
		file, err := query(t, nil, "SELECT "+c.value+" AS v INTO '-' WITH (format = 'xlsx', sheet = 'A & B')")
		require.NoError(t, err)
		book, err := excelize.OpenReader(strings.NewReader(file))
		require.NoError(t, err)
		shown, err := book.GetCellValue("A & B", "A2")
		require.NoError(t, err)
		assert.Equal(t, c.shown, shown)
		typ, err := book.GetCellType("A & B", "A2")
		require.NoError(t, err)
		assert.Equal(t, c.typ, typ, c.value)
	}
}

func TestWhatNoSheetHoldsIsRefused(t *testing.T) {
	_, err := query(t, nil, "SELECT '"+strings.Repeat("😀", 16384)+"' AS v INTO '-' WITH (format = 'xlsx')")
	require.ErrorContains(t, err, "the column v has a text of over 32767")
	_, err = query(t, nil, "SELECT 1 AS v INTO '-' WITH (format = 'xlsx', sheet = 'a/b')")
	require.ErrorContains(t, err, "a sheet's name")
}

// FuzzText holds that any text comes back as it was written.
func FuzzText(f *testing.F) {
	for _, text := range []string{"", " a\r\n\t", "_x000D_", "_x0041\x01", "_x005F_x0041_", "\x00\uffff]]>", "</row></sheetData>", "=A1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 1000 {
			t.Skip()
		}
		type row struct {
			N    int64
			Text string
		}
		var file strings.Builder
		engine, err := pql.Open(pql.Options{})
		require.NoError(t, err)
		want := []row{{1, text}}
		require.NoError(t, engine.Run(t.Context(), pql.From(pql.FromSlice(want)), pql.To(&file, pql.With("format", "xlsx"))))
		got, err := pql.Collect[row](t.Context(), engine, pql.From(pql.FromReader(strings.NewReader(file.String()), pql.With("format", "xlsx"))))
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
