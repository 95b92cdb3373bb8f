package enginetest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// anyText stands for a part of a hint that is computed.
const anyText = "\x00"

var formatVerb = regexp.MustCompile(`%(\[\d\])?[.\d]*[a-z%]`)

// goFile is a file of the module, with the string constants that it declares.
type goFile struct {
	*ast.File
	constants map[string]string
}

// spell returns the text of an expression, as far as the source shows it.
func (f goFile) spell(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value) // a number spells nothing
		return text
	case *ast.Ident:
		if text, ok := f.constants[e.Name]; ok {
			return text
		}
	case *ast.BinaryExpr:
		return f.spell(e.X) + f.spell(e.Y)
	case *ast.CallExpr:
		if lastName(e.Fun) == "Sprintf" {
			return f.spellFormat(e.Args)
		}
	}
	return anyText
}

func (f goFile) spellFormat(args []ast.Expr) string {
	format := f.spell(args[0])
	if format == "%s" {
		return f.spell(args[1])
	}
	return formatVerb.ReplaceAllStringFunc(format, func(verb string) string {
		if verb == "%%" {
			return "%"
		}
		return anyText
	})
}

func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

func isHintName(name string) bool { return name == "hint" || strings.HasSuffix(name, "Hint") }

// hintsAt returns the hints that a node gives: as an argument, to a field or variable, or as a function's result.
// A notice counts if it has advice after a semicolon.
func (f goFile) hintsAt(node ast.Node) (hints []string) {
	switch node := node.(type) {
	case *ast.CallExpr:
		switch lastName(node.Fun) {
		case "WithHint":
			hints = append(hints, f.spellFormat(node.Args))
		case "Hinted":
			hints = append(hints, f.spell(node.Args[1]))
		case "Notice", "NoticeOnce":
			_, advice, _ := strings.Cut(f.spell(node.Args[len(node.Args)-1]), "; ")
			hints = append(hints, advice)
		}
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			if isHintName(lastName(node.Lhs[i])) {
				hints = append(hints, f.spell(value))
			}
		}
	case *ast.KeyValueExpr:
		if isHintName(lastName(node.Key)) {
			hints = append(hints, f.spell(node.Value))
		}
	case *ast.FuncDecl:
		for inner := range ast.Preorder(node) {
			if result, ok := inner.(*ast.ReturnStmt); ok && isHintName(node.Name.Name) && len(result.Results) == 1 {
				hints = append(hints, f.spell(result.Results[0]))
			}
		}
	}
	return hints
}

// hintFollowedAt returns the hint that a node of a test asks for, of an error or on a terminal, or "".
func (f goFile) hintFollowedAt(node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok && lastName(call.Fun) == "RequireHint" {
		return f.spell(call.Args[len(call.Args)-1])
	}
	if literal, ok := node.(*ast.BasicLit); ok && f.Name.Name == "main" {
		_, hint, _ := strings.Cut(f.spell(literal), "hint: ")
		return hint
	}
	return ""
}

func parseGoFile(t *testing.T, path string) goFile {
	syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	file := goFile{syntax, map[string]string{}}
	for node := range ast.Preorder(syntax) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			for i, value := range spec.Values {
				file.constants[spec.Names[i].Name] = file.spell(value)
			}
		}
	}
	return file
}

// hintsInCases returns the hints that the files in testdata follow, or list as beyond a test.
func hintsInCases(t *testing.T) (hints []string) {
	for _, steps := range readHintCases(t) {
		for _, step := range steps {
			if step.verb == "hint" || step.verb == "notice" {
				hints = append(hints, strings.Split(step.text, " | ")...)
			}
		}
	}
	for path, mark := range map[string]string{"testdata/cases/hints.txt": "  hint: ", "testdata/hints/README.md": "- "} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.SplitSeq(string(text), "\n") {
			if hint, ok := strings.CutPrefix(line, mark); ok {
				hints = append(hints, hint)
			}
		}
	}
	return hints
}

func TestEveryHintIsFollowedByATest(t *testing.T) {
	followed := hintsInCases(t)
	paths := map[string]string{} // of each hint in the source
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file := parseGoFile(t, path)
		for node := range ast.Preorder(file.File) {
			if !strings.HasSuffix(path, "_test.go") {
				for _, hint := range file.hintsAt(node) {
					paths[hint] = path
				}
			} else if hint := file.hintFollowedAt(node); hint != "" {
				followed = append(followed, hint)
			}
		}
		return nil
	}))
	require.Greater(t, len(paths), 250)
	for hint, path := range paths {
		// A hint may be one clause of several.
		clause := strings.ReplaceAll(regexp.QuoteMeta(strings.Trim(hint, "; ")), anyText, ".*")
		pattern := regexp.MustCompile("(^|; )" + clause + "($|; )")
		if clause != "" && !slices.ContainsFunc(followed, pattern.MatchString) {
			assert.Fail(t, "no test follows a hint; see testdata/hints/README.md", "%s: %s", path, strings.ReplaceAll(hint, anyText, "…"))
		}
	}
}
