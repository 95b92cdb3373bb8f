package regex

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkBesideLibrary times each way of searching on 1,024 lines of a log.
func BenchmarkBesideLibrary(b *testing.B) {
	const pattern = `user(\d+)@(\w+)\.(com|org)`
	texts := make([]string, 1024)
	for i := range texts {
		texts[i] = fmt.Sprintf("GET /orders/%d 200 by user%d@example.%s", i*7919, i, []string{"com", "org", "net"}[i%3])
	}
	ours, err := Compile(pattern)
	require.NoError(b, err)
	library := regexp.MustCompile(pattern)
	run := func(name string, search func(text string)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, text := range texts {
					search(text)
				}
			}
		})
	}
	run("regex_match/pql", func(text string) { ours.Matches(text) })
	run("regex_match/regexp", func(text string) { library.MatchString(text) })
	run("regex_find/pql", func(text string) { ours.Find(text, 0, false) })
	run("regex_find/regexp", func(text string) { library.FindStringIndex(text) })
	run("regex_groups/pql", func(text string) { ours.Find(text, 0, true) })
	run("regex_groups/regexp", func(text string) { library.FindStringSubmatchIndex(text) })
}
