package expr

import (
	"flag"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func TestADoubleIsCastToADecimalAsItIsSpelt(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		scale := rapid.IntRange(0, 25).Draw(t, "scale")
		to := tuple.Decimal(max(1, scale+rapid.IntRange(0, 13).Draw(t, "digits")), scale)
		for _, tenths := range rapid.SliceOfN(rapid.Int64Range(-1e16, 1e16), 50, 50).Draw(t, "tenths") {
			half := float64(tenths/10*10+5) / math.Pow10(scale+1)
			for _, x := range []float64{float64(tenths) / math.Pow10(scale+1), half, math.Nextafter(half, 0)} {
				want, fits := scalar.Spelling{Round: true}.ParseDecimal(strconv.FormatFloat(x, 'g', -1, 64), to)
				cast, err := Cast(Constant(tuple.Double, vector.Of(x)), to, true)
				require.NoError(t, err)
				got := Fold(cast)
				if require.Equal(t, fits, !got.IsNull(), x); fits {
					require.Equal(t, want, got.Value.Wides[0], x)
				}
			}
		}
	})
}
