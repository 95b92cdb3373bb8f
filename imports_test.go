package pql_test

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestImportsPointDown holds the code to the layout in docs/architecture.md.
func TestImportsPointDown(t *testing.T) {
	const module = "github.com/pql/pql"
	layers := strings.Fields(`cmd examples internal/enginetest . internal/sqldriver internal/session internal/testhook exec planner dsl arrowio
		internal tuple internal/rowio internal/govalue internal/vector internal/types internal/diag internal/simd`)
	layerOf := func(path string) int {
		if whole := slices.Index(layers, filepath.ToSlash(path)); whole >= 0 {
			return whole
		}
		top, _, _ := strings.Cut(filepath.ToSlash(path), "/")
		return slices.Index(layers, top)
	}
	checked := 0
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if layerOf(path) < 0 {
			return fs.SkipDir
		}
		code, _ := build.ImportDir(path, 0) // a folder with no code has no imports
		for _, imported := range code.Imports {
			if below, ok := strings.CutPrefix(imported, module); ok {
				checked++
				require.GreaterOrEqual(t, layerOf(filepath.Clean("."+below)), layerOf(path), "%s imports %s", path, imported)
			}
		}
		return nil
	}))
	require.Greater(t, checked, 100)
}

func TestUsersCanImportFewPackagesAndEachHasAnExample(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{if ne .Name "main"}}{{.Dir}}{{end}}`, "./...").Output()
	require.NoError(t, err)
	top, err := filepath.Abs(".")
	require.NoError(t, err)
	public := 0
	for line := range strings.Lines(string(listed)) {
		folder, err := filepath.Rel(top, strings.TrimSpace(line))
		require.NoError(t, err)
		if slices.Contains(strings.Split(filepath.ToSlash(folder), "/"), "internal") {
			continue
		}
		public++
		tests, err := filepath.Glob(filepath.Join(folder, "*_test.go"))
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(tests, func(name string) bool {
			text, err := os.ReadFile(name)
			return err == nil && strings.Contains(string(text), "\nfunc Example")
		}), "%s has no example", folder)
	}
	require.LessOrEqual(t, public, 16)
}

func TestEmbeddersDoNotLinkTheS3Client(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "github.com/pql/pql/exec/spark")
	require.NotContains(t, string(linked), "github.com/aws")
}

func TestEmbeddersLinkWorkbooksAndAvroOnlyByImportingThem(t *testing.T) {
	ofEngine, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	ofCommand, err := exec.Command("go", "list", "-deps", "./cmd/pql").Output()
	require.NoError(t, err)
	for _, optional := range []string{"pql/arrowio/xlsx", "pql/arrowio/avro", "github.com/xuri/nfp", "github.com/twmb/avro", "github.com/ulikunitz/xz"} {
		require.NotContains(t, string(ofEngine), optional)
		require.Contains(t, string(ofCommand), optional)
	}
	require.NotContains(t, string(ofCommand), "excelize", "it is slow to start, and only for tests")
	require.NotContains(t, string(ofCommand), "arrow-go/v18")
}
