package display

import (
	"strconv"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var towns = types.Schema{{Name: "town", Type: types.String}, {Name: "n", Type: types.Long}}

func TestALongTableShowsItsEnds(t *testing.T) {
	text := formattest.Write(t, Table(formattest.Options("rows", "2")), towns, vector.Of("Oslo", "Rome", "NULL"), vector.Of[int64](1, 20, 300))
	require.Equal(t, `┌────────┬──────┐
│ town   │    n │
│ string │ long │
├────────┼──────┤
│ Oslo   │    1 │
│ ⋮      │    ⋮ │
│ 'NULL' │  300 │
└────────┴──────┘
3 rows (2 shown)
`, text)
}

func TestATableFitsItsWidthAndSendsNoControlCharacter(t *testing.T) {
	for width := 25; width < 80; width++ {
		create := Table(formattest.Options("width", strconv.Itoa(width)))
		text := formattest.Write(t, create, towns, vector.Of(strings.Repeat("東京", 30), "\x1b[2J\n"), vector.Of[int64](1, 2))
		require.NotContains(t, text, "\x1b")
		for line := range strings.Lines(text) {
			require.LessOrEqual(t, runewidth.StringWidth(line), width, text)
		}
	}
}

func TestMarkdownEscapesWhatWouldBeMarkup(t *testing.T) {
	layout, err := Markdown(towns, nil)
	require.NoError(t, err)
	text, _, err := layout.NewEncoder()(layout.Header, &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Of("a|b_c _d"), vector.Of[int64](1)}}, 0, 100)
	require.NoError(t, err)
	require.Equal(t, "| town | n |\n| --- | ---: |\n| a\\|b_c \\_d | 1 |\n", string(text))
}
