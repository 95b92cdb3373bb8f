package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAPatternMatchesHiddenNamesOnlyIfItSpellsThem(t *testing.T) {
	system := ReadOnly(fstest.MapFS{"d/a.csv": {}, "d/_b.csv": {}, "d/_pql.json": {}, "d/e/c.csv": {}, "d/e/c.txt": {}, "d/.f/g.csv": {}})
	for pattern, want := range map[string]string{"d": "d/a.csv d/e/c.csv d/e/c.txt", "d/*.csv": "d/a.csv", "d/_*": "d/_b.csv", "**/*.csv": "d/a.csv d/e/c.csv"} {
		entries, err := List(t.Context(), system, pattern, func(string, []fs.DirEntry) error { return nil })
		require.NoError(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		require.Equal(t, want, strings.Join(names, " "), pattern)
	}
}

func TestOutputsAppearTogetherOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a", []byte("old"), 0o600))
	var outputs []*Output
	for _, name := range []string{"a", "b"} {
		out, err := Create(t.Context(), Local{}, name)
		require.NoError(t, err)
		require.NoError(t, out.Write(t.Context(), []byte("new")))
		outputs = append(outputs, out)
	}
	require.NoError(t, os.Mkdir("b", 0o700)) // which no file can replace
	require.ErrorContains(t, Commit(t.Context(), outputs), "cannot replace b")
	require.NoError(t, errors.Join(outputs[0].Release(), outputs[1].Release()))
	text, err := os.ReadFile("a")
	require.NoError(t, err)
	require.Equal(t, "old", string(text))
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Len(t, left, 2)
}

func TestOnlyOneStatementReadsAPipeButThatOneMayStartAgain(t *testing.T) {
	text := strings.Repeat("0123456789", pipeHeadBytes/4)
	stdin := &Once{Reader: strings.NewReader(text)}
	var pipes Pipes
	take := func() (*Pipe, error) {
		return pipes.Take(t.Context(), Local{}, Entry{Name: Standard}, stdin, func() (Scratch, error) { return Local{}.Scratch(t.TempDir()) })
	}
	for range 2 {
		pipe, err := take()
		require.NoError(t, err)
		read, err := io.ReadAll(pipe.Open().Reader(t.Context()))
		require.NoError(t, err)
		require.True(t, text == string(read))
	}
	require.NoError(t, pipes.EndStatement())
	_, err := take()
	require.ErrorContains(t, err, "only once")
}

func TestSecretsInAnAddressAreNotShown(t *testing.T) {
	const address = "https://ann:secret@example.invalid/a.csv?key=secret"
	require.Equal(t, "https://example.invalid/a.csv", Shown(address))
	require.Equal(t, "FROM 'https://***********example.invalid/a.csv***********'", Masked("FROM '"+address+"'"))
}
