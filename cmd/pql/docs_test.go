package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExampleScripts(t *testing.T) {
	scripts, _ := filepath.Glob("../../examples/*/*.pql")
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		folder := filepath.Dir(script)
		want, err := os.ReadFile(filepath.Join(folder, "expected.csv"))
		require.NoError(t, err)
		stdout, stderr, _ := shell(t, folder, "pql -f "+filepath.Base(script))
		require.Equal(t, string(want), stdout, "%s: %s", script, stderr)
	}
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")

// TestDocs runs the examples of each page in one folder. A block whose language is followed by a
// name is saved as that file. An sql or sh block that is followed by an output block must print it.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	ran := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		folder, blocks := t.TempDir(), codeBlock.FindAllStringSubmatch(string(text), -1)
		require.NoError(t, os.CopyFS(folder, os.DirFS("../../examples/urlresolution")))
		for i, block := range blocks {
			language, name, body := block[1], block[2], block[3]
			if name != "" {
				require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(body), 0o666))
			}
			if language != "output" {
				require.False(t, language == "sql" && name == "" && (i+1 == len(blocks) || blocks[i+1][1] != "output"), "%s: no output for %s", page, body)
				continue
			}
			script := blocks[i-1][3]
			if blocks[i-1][1] == "sql" {
				script = "pql <<'END'\n" + script + "END"
			}
			stdout, _, _ := shell(t, folder, "exec 2>&1\n"+script)
			require.Equal(t, body, stdout, page)
			ran++
		}
	}
	require.NotZero(t, ran)
}
