package textscan

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// continued is a format in which a backslash before a line break goes on with the row, so that some guesses are wrong.
// Each row becomes one string that starts with its line. One that starts with ! is bad.
type continued struct{ rows []string }

func (c *continued) Split(_ *File[bool], text []byte, _ bool) (size int, lines int64) {
	c.rows = nil
	for i, b := range text {
		if b == '\n' && (i == 0 || text[i-1] != '\\') {
			c.rows = append(c.rows, string(text[size:i+1]))
			size = i + 1
		}
	}
	return size, CountBreaks(string(text[:size]))
}

func (c *continued) Parse(start Rows, emit func(*vector.Batch) error) error {
	var faults Faults
	faults.Begin("in", strings.Join(c.rows, ""), start)
	var cells []string
	offset := 0
	for i, row := range c.rows {
		place := faults.PlaceAt(offset)
		cells = append(cells, fmt.Sprint(place.Line, row))
		if row[0] == '!' {
			faults.Add(i, diag.Data(place, "it is bad"))
		}
		offset += len(row)
	}
	batch := &vector.Batch{Len: len(cells), Columns: []*vector.Vector{vector.Of(cells...)}}
	return faults.Emit(batch, func(i int) int { return i }, func(i int) string { return cells[i] }, emit)
}

func TestEachRowIsReadOnceWithItsLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text string
		var wantGood, wantBad, good, bad []string
		for range random.IntN(30) {
			row := []string{"a", "a", "!"}[random.IntN(3)] + strings.Repeat("b\\\n", random.IntN(3)) + strings.Repeat("c", random.IntN(30)) + "\n"
			cell := fmt.Sprint(strings.Count(text, "\n")+1, row)
			if row[0] == '!' {
				wantBad = append(wantBad, cell)
			} else {
				wantGood = append(wantGood, cell)
			}
			text += row
		}
		in := formattest.Inputs(t, text, 4+random.IntN(60))
		in.Rejects = func(_ context.Context, rows []format.Reject) error {
			for _, row := range rows {
				bad = append(bad, row.Text)
			}
			return nil
		}
		opened := NewFiles(in, nil, func(context.Context, *File[bool]) error { return nil })
		source := opened.Source(func() Parser[bool] { return new(continued) }, table.Request{})
		var mu sync.Mutex
		require.NoError(t, flow.Run(t.Context(), in.Workers, source, flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
			mu.Lock()
			defer mu.Unlock()
			good = append(good, batch.Columns[0].Strings...)
			return nil
		})))
		require.ElementsMatch(t, wantGood, good, text)
		require.Equal(t, wantBad, bad, "bad rows come in order")
	}
}

func TestTheHintForBadBytesFitsTheTextAroundThem(t *testing.T) {
	require.Contains(t, EncodingHint("a\x00b\x00\xe9\x00", 4), "UTF-16")
	require.Contains(t, EncodingHint("caf\xe9", 3), "windows-1252")
	require.Contains(t, EncodingHint("café caf\xe9", 9), "mend this row")
	require.Empty(t, EncodingHint("\x01\x02\x03\xff", 3))
}
