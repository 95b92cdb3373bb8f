package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireAsLibrary(t *testing.T, r *Regexp, text string) {
	t.Helper()
	want := slices.Concat(r.library.FindAllStringSubmatchIndex(text, -1)...)
	var all []int
	for match := range r.All(text, true) {
		all = append(all, match...)
	}
	first := slices.Clone(r.Find(text, 0, true))
	if whole := r.Find(text, 0, false); len(whole) != len(first) || len(whole) > 0 && !slices.Equal(whole[:2], first[:2]) {
		require.Failf(t, "not the same without groups", "%q in %q: %v, not %v", r, text, whole, first)
	}
	if r.Matches(text) != (want != nil) || !slices.Equal(all, want) || !slices.Equal(first, want[:min(len(want), 2*r.Groups())]) {
		require.Failf(t, "not as in Go's regexp", "%q in %q: %v, %v and %v, not %v", r, text, r.Matches(text), first, all, want)
	}
}

func built(t *testing.T, pattern string) *Regexp {
	t.Helper()
	r, err := Compile(pattern)
	require.NoError(t, err)
	r.uses = fewUses - 1
	require.True(t, r.hasDFA())
	return r
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "b", "ab", "é", "k", ".", "[ab]", "[^a]", `\pL`, `\w`, `\s`, "", "^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)", `[^\x00-\x{10FFFF}]`)
	}
	part := func() string { return randomPattern(random, random.IntN(depth)) }
	switch random.IntN(4) {
	case 0:
		return part() + "|" + part()
	case 1:
		return part() + part() + part()
	}
	return pick(random, "(", "(", "(?:", "(?i:", "(?s:") + part() + ")" + pick(random, "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,3}")
}

func TestFindsWhatGoFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		r := built(t, randomPattern(random, 5))
		withoutDFA := built(t, r.String())
		withoutDFA.dropDFA()
		for range 12 {
			var text strings.Builder
			for range random.IntN(1 + random.IntN(50)) {
				text.WriteString(pick(random, "a", "a", "b", "A", "é", "É", "\u212a", " ", "\n", "😀", "\xff"))
			}
			requireAsLibrary(t, r, text.String())
			requireAsLibrary(t, withoutDFA, text.String())
		}
	}
}

func TestWhatIsTooLargeIsLeftToGo(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), ""
	for range 30_000 {
		text += pick(random, "a", "b")
	}
	manyStates := built(t, "(a)[ab]{20}c")
	requireAsLibrary(t, manyStates, text+"a"+text[:20]+"c")
	require.Nil(t, manyStates.forward)
	longMatch := built(t, "(a|b)*(b)(a*)")
	requireAsLibrary(t, longMatch, text)
	require.NotNil(t, longMatch.forward)
	for _, groups := range []int{mostGroups - 1, mostGroups} {
		requireAsLibrary(t, built(t, strings.Repeat("(.)", groups)), text[:100])
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(?i)(\w+)@(é|k)*?\b$`, "Ann@\u212a")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if _, err := Compile(pattern); err == nil {
			requireAsLibrary(t, built(t, pattern), text)
		}
	})
}
