package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestExamples runs each example's script and program on a copy of its folder. Each must print
// expected.csv, and a program must write any other expected-NAME as NAME.
func TestExamples(t *testing.T) {
	programs := t.TempDir()
	_, stderr, status := shell(t, "../../examples", "go build -ldflags='-s -w' -o '"+programs+"' ./...")
	require.Zero(t, status, stderr)
	results, _ := filepath.Glob("../../examples/*/expected.csv")
	require.NotEmpty(t, results)
	for _, result := range results {
		folder, name := t.TempDir(), filepath.Base(filepath.Dir(result))
		require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Dir(result))))
		stdout, stderr, status := shell(t, folder, `shopt -s nullglob
			for script in *.pql; do pql -f $script | diff - expected.csv; echo ran; done
			for program in *.go; do '`+programs+"/"+name+`' | diff - expected.csv; echo ran; done
			for file in expected-*; do diff $file ${file#expected-}; done`)
		require.Zero(t, status, "%s: %s%s", name, stdout, stderr)
		require.Contains(t, stdout, "ran", name)
	}
}

// TestOwnCommand builds the program in docs/go-api.md as a module of its own, with no cgo.
func TestOwnCommand(t *testing.T) {
	page, err := os.ReadFile("../../docs/go-api.md")
	require.NoError(t, err)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	folder := t.TempDir()
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		if block[2] == "main.go" {
			require.NoError(t, os.WriteFile(filepath.Join(folder, "main.go"), []byte(block[3]), 0o666))
		}
	}
	stdout, stderr, _ := shell(t, folder, `root='`+root+`'
		sed 's|^module .*|module example.com/mine|' "$root/go.mod" >go.mod; cp "$root/go.sum" .
		go mod edit -require github.com/pql/pql@v0.0.0 -replace "github.com/pql/pql=$root"
		CGO_ENABLED=0 go build -ldflags='-s -w' -o mine .
		printf 'url\nhttps://shop.example/tea\n' | ./mine -c "FROM '-' ALIAS (host(url) AS host) GROUP BY host EMIT host FOR EACH GROUP"`)
	require.Equal(t, "host\nshop.example\n", stdout, stderr)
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
