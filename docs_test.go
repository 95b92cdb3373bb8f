package pql_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// packagesInDocs may be used by any block without an import.
var packagesInDocs = strings.Fields(`bytes context database/sql encoding/json errors fmt io iter log/slog net/netip os slices strings time
	github.com/pql/pql github.com/pql/pql/tuple github.com/pql/pql/arrowio/files
	github.com/pql/pql/arrowio/https github.com/pql/pql/arrowio/s3 github.com/pql/pql/arrowio/arrowv18
	github.com/apache/arrow-go/v18/arrow github.com/apache/arrow-go/v18/arrow/array`)

var (
	goBlock     = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")
	declaration = regexp.MustCompile(`(?m)^(func|import) `)
)

// programOf makes one file of a page's Go blocks. One with a func or an import is at the top level. The others are statements
// of a function that has ctx and engine and returns an error, and each sees the names of those before it.
func programOf(page, text string) string {
	var imports, top, body, ends strings.Builder
	for _, at := range goBlock.FindAllStringSubmatchIndex(text, -1) {
		block := text[at[2]:at[3]]
		placed := "\n//line " + page + ":" + strconv.Itoa(1+strings.Count(text[:at[2]], "\n")) + "\n" + block
		switch {
		case strings.HasPrefix(block, "import "):
			imports.WriteString(placed)
		case declaration.MatchString(block):
			top.WriteString(placed)
		default:
			body.WriteString("{" + placed)
			ends.WriteString("}\n")
		}
	}
	return "package page\nimport (\n\"" + strings.Join(packagesInDocs, "\"\n\"") + "\"\n)\n" + imports.String() + top.String() +
		"func _(ctx context.Context, engine *pql.Engine) (err error) {\n" + body.String() + ends.String() + "return\n}\n"
}

func TestTheDocsNameOnlyFilesThatExist(t *testing.T) {
	sourcePath := regexp.MustCompile("`((?:arrowio|cmd|dsl|exec|internal|planner|testdata|tuple)/[\\w/.]*)`")
	link := regexp.MustCompile(`\]\(([\w/-]*[./][\w./-]*)[)#]`)
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, match := range sourcePath.FindAllStringSubmatch(string(text), -1) {
			_, err := os.Stat(match[1])
			require.NoError(t, err, page)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
			require.NoError(t, err, page)
		}
	}
}

// TestGoBlocksInTheDocsCompile leaves whole programs to cmd/pql's tests, which run them.
func TestGoBlocksInTheDocsCompile(t *testing.T) {
	files, archives := token.NewFileSet(), map[string]string{}
	list := func(paths ...string) {
		listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...).Output()
		require.NoError(t, err)
		for line := range strings.Lines(string(listed)) {
			path, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
			archives[path] = archive
		}
	}
	list(packagesInDocs...)
	compiled := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		if archives[path] == "" {
			list(path)
		}
		return os.Open(archives[path])
	})
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	blocks := 0
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		blocks += len(goBlock.FindAll(text, -1))
		file, err := parser.ParseFile(files, "page.go", programOf(page, string(text)), 0)
		require.NoError(t, err)
		config := types.Config{Importer: compiled, Error: func(err error) {
			if !strings.Contains(err.Error(), "and not used") {
				t.Error(err)
			}
		}}
		_, _ = config.Check("page", files, []*ast.File{file}, nil) // each error has been seen
	}
	require.NotZero(t, blocks)
}
