package expr

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/simd"
)

func drawText(t *rapid.T, longest int) string {
	length := rapid.IntRange(0, longest).Draw(t, "length")
	return rapid.StringOfN(rapid.RuneFrom([]rune("aabc")), length, length, -1).Draw(t, "text")
}

func TestEditDistanceAgreesWithTheWholeTable(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	var c textComparer
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawText(t, 250), drawText(t, 250)
		row := make([]int, len(b)+1)
		for j := range row {
			row[j] = j
		}
		for i := range len(a) {
			next := []int{i + 1}
			for j := range len(b) {
				next = append(next, min(next[j]+1, row[j+1]+1, row[j]+int(simd.Bit(a[i] != b[j]))))
			}
			row = next
		}
		require.Equal(t, row[len(b)], c.editDistance(a, b))
	})
}

func TestLongTextsArePairedAsShortOnesAre(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	var c textComparer
	rapid.Check(t, func(t *rapid.T) {
		a := drawText(t, 64)
		b := drawText(t, 64)
		radius := rapid.IntRange(0, 31).Draw(t, "radius")
		wantMatches, wantMisplaced := c.matchShort(b, a, radius)
		matches, misplaced := c.matchLong(a, b, radius)
		require.Equal(t, [2]int{wantMatches, wantMisplaced}, [2]int{matches, misplaced})
	})
}
