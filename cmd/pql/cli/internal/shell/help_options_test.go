package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
)

// An option is taken if, and only if, some code asks an option.Reader for it by name.
func TestTheFileOptionsAreThoseThatReadersAndWritersTake(t *testing.T) {
	asking := regexp.MustCompile(`(?:\b(?:r|options)\.(?:Has|Strings?|Choice|Bool|Counts?)\(|\bread\w+\(r, )"(\w+)"`)
	var taken []string

	err := filepath.WalkDir("../../../../../arrowio", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := os.ReadFile(path)
		for _, match := range asking.FindAllSubmatch(code, -1) {
			taken = append(taken, string(match[1]))
		}
		return err
	})

	require.NoError(t, err)
	slices.Sort(taken)
	require.Equal(t, slices.Compact(taken), namesOf(fileOptions))
}

func TestTheSettingsAreThoseThatSetTakes(t *testing.T) {
	var failure *diag.Error
	require.ErrorAs(t, pql.Run(t.Context(), pql.Text("SET nothing_like_it = 1")), &failure)
	require.ElementsMatch(t, regexp.MustCompile(`, | and | or `).Split(strings.TrimPrefix(failure.Hint, "choose from "), -1), namesOf(settings))
}
