package ordered_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/vector"
)

func newTarget(out *strings.Builder) format.Target {
	return ordered.NewTarget(formattest.Env(64), files.Stream("out", out), ordered.Format{
		Header: []byte("["), Separator: []byte(" | "), Footer: []byte("]"),
		NewEncoder: func() ordered.Encoder {
			var lines ordered.Lines
			return func(dst []byte, batch *vector.Batch, from, limit int) ([]byte, int, error) {
				lines.Reset(batch.Len, "<")
				lines.Add(batch.Columns[0].Strings, "> and a text that is longer than one part holds;")
				dst, next := lines.Append(dst, from, limit)
				return dst, next, nil
			}
		},
	})
}

func TestMorselsAreWrittenInOrderWhicheverEndsFirst(t *testing.T) {
	var out strings.Builder
	target := newTarget(&out)
	for _, morsel := range []int{2, 1, 0} {
		writer := target.NewWriter()
		writer.Begin(morsel)
		require.Empty(t, out.String())
		if morsel != 1 { // an empty one gets no separator
			require.NoError(t, writer.Write(t.Context(), &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Of(strconv.Itoa(morsel))}}))
		}
		require.NoError(t, writer.End(t.Context()))
	}
	require.NoError(t, target.Finish(t.Context()))
	require.Equal(t, "[<0> and a text that is longer than one part holds; | <2> and a text that is longer than one part holds;]", out.String())
}

func TestWithNoRowsThereIsStillAHeader(t *testing.T) {
	var out strings.Builder
	require.NoError(t, newTarget(&out).Finish(t.Context()))
	require.Equal(t, "[]", out.String())
}
