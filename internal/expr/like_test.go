package expr

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/simd"
)

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune("aé%%__")), 0, 7, -1).Draw(t, "pattern")
		compiled, err := compileLike(pattern, "")
		require.NoError(t, err)
		model := regexp.MustCompile("(?s)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aaé\n")), 0, 7, -1), 100, 100).Draw(t, "texts") {
			marks := []int64{7}
			compiled.mark(marks, []string{text})
			require.Equal(t, simd.Bit(model.MatchString(text)), marks[0], "%q", text)
		}
	})
}

func TestLongPartsOfLikeAgreeWithShortOnes(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune("aé____")), 1, 200, -1).Draw(t, "pattern")
		pattern = strings.Repeat(pattern, rapid.IntRange(1, 12).Draw(t, "repeats"))
		parts, err := cutLike(pattern, "")
		require.NoError(t, err)
		automaton := newShiftAnd(parts[0])
		noise := rapid.StringOfN(rapid.RuneFrom([]rune("aéb")), 0, 90, -1)
		match := strings.ReplaceAll(pattern, "_", "é")
		for _, middle := range []string{match, strings.Replace(match, "a", "b", 1), match[:len(match)/2] + match} {
			text := strings.ToValidUTF8(noise.Draw(t, "before")+middle+noise.Draw(t, "after"), "")
			want, wanted := parts[0].cutFirst(text)
			got, found := automaton.cutFirst(text)
			require.Equal(t, wanted, found)
			require.True(t, !found || want == got)
		}
	})
}
