package delimited

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func randomCell(random *rand.Rand, parts []string) string {
	var cell strings.Builder
	for range random.IntN(4) {
		cell.WriteString(parts[random.IntN(len(parts))])
	}
	return cell.String()
}

// TestRowsSurviveAnyMorselSize writes random cells, and reads them back here and with encoding/csv.
func TestRowsSurviveAnyMorselSize(t *testing.T) {
	schema := types.Schema{{Name: "x", Type: types.String}, {Name: "y", Type: types.String}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		parts := []string{"a", "bc", "ø", ",", `"`, "\n"}[:3+random.IntN(4)]
		var want [][]string
		var xs, ys []string
		for i := range 1 + random.IntN(40) {
			xs = append(xs, "k"+randomCell(random, parts))
			ys = append(ys, randomCell(random, parts))
			want = append(want, []string{xs[i], ys[i]})
		}
		layout, err := Writer(CSV, formattest.Options())(schema, nil)
		require.NoError(t, err)
		text := formattest.Write(t, func(_ context.Context, env *format.Env, out *files.Output, _ types.Schema) (format.Target, error) {
			return ordered.NewTarget(env, out, layout), nil
		}, schema, vector.Of(xs...), vector.Of(ys...))

		byLibrary, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err)
		require.Equal(t, want, byLibrary[1:])

		in := formattest.Inputs(t, text, 4+random.IntN(100))
		in.Declared = schema
		_, rows, err := formattest.Rows(t.Context(), Reader(CSV, formattest.Options()), in)
		require.NoError(t, err, text)
		require.Equal(t, want, rows, text)
	}
}

func TestTheTableIsFoundAmongWhatIsNoData(t *testing.T) {
	for name, text := range map[string]string{
		"semicolons":   "town;n\r\nOslo;1\r\nRome;2\r\n",
		"stated":       "sep=|\ntown|n\nOslo|1\nRome|2",
		"title":        "Report\n\ntown,n\nOslo,1\nRome,2\n",
		"comments":     "# made today\ntown,n\nOslo,1\nRome,2\n",
		"units":        "town,n\n,[kg]\nOslo,1\nRome,2\n",
		"header again": "town,n\nOslo,1\ntown,n\nRome,2\n",
		"totals":       "town,n\nOslo,1\nRome,2\nTotal,3\n",
	} {
		schema, rows, err := formattest.Rows(t.Context(), Reader(CSV, formattest.Options()), formattest.Inputs(t, text, 1<<10))
		require.NoError(t, err, name)
		require.Equal(t, types.Schema{{Name: "town", Type: types.String}, {Name: "n", Type: types.Long}}, schema, name)
		require.Equal(t, [][]string{{"Oslo", "1"}, {"Rome", "2"}}, rows, name)
	}
}

func TestACommentIsNoRowOfTotals(t *testing.T) {
	text := "town,n\n" + strings.Repeat("Oslo,1\n# the total so far\n", 20)
	for morselBytes := 16; morselBytes < 64; morselBytes++ {
		_, rows, err := formattest.Rows(t.Context(), Reader(CSV, formattest.Options("comment", "#")), formattest.Inputs(t, text, morselBytes))
		require.NoError(t, err)
		require.Len(t, rows, 20)
	}
}

func TestACommentAboveTheHeaderMayLeaveAQuoteOpen(t *testing.T) {
	text := "# sizes,\"in inches\ntown,n\n" + strings.Repeat("Oslo,1\n", 100)
	_, rows, err := formattest.Rows(t.Context(), Reader(CSV, formattest.Options()), formattest.Inputs(t, text, 64))
	require.NoError(t, err)
	require.Len(t, rows, 100)
}

// BenchmarkBesideLibrary cuts a morsel into the strings of all its cells.
func BenchmarkBesideLibrary(b *testing.B) {
	const width = 5
	var text []byte
	for i := 0; len(text) < 256<<10; i++ {
		text = fmt.Appendf(text, "%d,name%d,2024-03-01,%d.25,some words\n", i, i%997, i%5000)
	}
	b.Run("csv/pql", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		var s splitter
		var cells []string
		for b.Loop() {
			s.split(dialect{delimiter: ",", quote: '"', escape: '"'}, text, width, true)
			cells = vector.Resized(cells, s.count)
			for column := range width {
				cutCells(cells, s.text, s.marks[column:], s.stride, s.quote)
			}
		}
		require.Equal(b, "some words", cells[len(cells)-1])
	})
	b.Run("csv/encoding_csv", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			reader := csv.NewReader(bytes.NewReader(text))
			reader.ReuseRecord = true
			var err error
			for err == nil {
				_, err = reader.Read()
			}
			require.Equal(b, io.EOF, err)
		}
	})
}
