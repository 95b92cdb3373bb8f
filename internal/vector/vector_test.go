package vector_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/vector"
)

func TestAViewHasItsRowsAndTheirNulls(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	var view vector.Vector
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(0, 2), 0, 40).Draw(t, "values")
		all := vector.Of(values...)
		for i, value := range values {
			all.SetNullIf(i, value == 0)
		}
		from := rapid.IntRange(0, len(values)).Draw(t, "from")
		to := rapid.IntRange(from, len(values)).Draw(t, "to")
		view.View(all, from, to)
		require.Equal(t, values[from:to], view.Ints)
		nulls := 0
		for i, value := range view.Ints {
			require.Equal(t, value == 0, view.IsNull(i))
			if value == 0 {
				nulls++
			}
		}
		require.Equal(t, nulls, view.NullCount())
	})
}

func TestSetASCII(t *testing.T) {
	v := vector.New(vector.String, 1)
	var want, got []string
	for length := range 40 {
		for odd := range length + 1 {
			text := []byte("0123456789abcdefghijklmnopqrstuvwxyzABCDE")
			text[odd] = 0x80
			require.Equal(t, odd == length, v.SetASCII(0, string(text[:length])))
			want, got = append(want, string(text[:length])), append(got, v.Strings[0])
		}
	}
	require.Equal(t, want, got)
}
