package expr

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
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
			require.Equal(t, bit(model.MatchString(text)), marks[0], "%q", text)
		}
	})
}
