package xlsx

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnyNumberFormatIsParsed(t *testing.T) {
	marks := []rune(`[]$-"\_*;#0?.,/%@<>=!:+ ()hmsdyeEAPMG年1`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		code := make([]rune, random.IntN(10))
		for i := range code {
			code[i] = marks[random.IntN(len(marks))]
		}
		require.NotPanics(t, func() { shownByCode(string(code)) }, string(code))
	}
}
