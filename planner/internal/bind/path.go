package bind

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// A parameter that is part of a path is only text: it is no pattern, and cannot lead to another folder than the script
// names. Any function may have moved its text about. So a path is computed a second time, from parameters in which
// whatever a path gives a meaning is marked, and the marks show where that came to stand:
//
//	'in/*/' || lower($name)  with  name = 'A*'  gives  in/*/a*  and  in/*/a⟨star⟩,  which is read as  in/*/a[*]
//
// The marks are code points that Unicode keeps for a program's own use.
const (
	starMark     = "\uFDD0"
	questionMark = "\uFDD1"
	bracketMark  = "\uFDD2"
	emptyMark    = "\uFDD3" // stands for a value that names nothing
	parentMark   = "\uFDD4" // stands before a value with .. in it
)

var (
	markWildcards   = strings.NewReplacer("*", starMark, "?", questionMark, "[", bracketMark)
	unmark          = strings.NewReplacer(starMark, "*", questionMark, "?", bracketMark, "[", emptyMark, "", parentMark, "")
	escapeWildcards = strings.NewReplacer(starMark, "[*]", questionMark, "[?]", bracketMark, "[[]", emptyMark, "", parentMark, "")
)

// path returns one to write.
func (s Scope) path(syntax *dsl.Expr) (string, error) {
	path, _, err := s.markedPath(syntax)
	return path, err
}

// pattern returns a path to read.
func (s Scope) pattern(syntax *dsl.Expr) (string, error) {
	path, marked, err := s.markedPath(syntax)
	if marked == path || files.IsWeb(path) { // which is never a pattern
		return path, err
	}
	return escapeWildcards.Replace(marked), err
}

func (s Scope) markedPath(syntax *dsl.Expr) (path, marked string, err error) {
	if err := s.checkQuoted(syntax); err != nil {
		return "", "", err
	}
	switch syntax.Kind {
	case dsl.ExprString, dsl.ExprValue, dsl.ExprParam:
		path, err = s.Text(syntax)
	default:
		path, err = s.computedPath(syntax)
	}
	if err != nil {
		return "", "", err
	}
	if marked = s.Marked(syntax, path); marked != path {
		err = checkMarks(marked, syntax.Span)
	}
	return path, marked, err
}

func (s Scope) computedPath(syntax *dsl.Expr) (string, error) {
	value, err := s.Constant(syntax)
	switch {
	case err != nil:
		return "", err
	case value.IsNull():
		return "", diag.Query(syntax.Span, "the path is NULL")
	case value.Type.Kind != types.KindString:
		return "", diag.Query(syntax.Span, "a path is a string, but this is of type %s", value.Type)
	}
	return value.Value.Strings[0], nil
}

// Marked returns text, which is the value of a constant, with marks where parameters have put something that a path gives a meaning.
func (s Scope) Marked(syntax *dsl.Expr, text string) string {
	if syntax.Kind == dsl.ExprParam { // a whole path may be a pattern
		if marked, isDefault := s.MarkedDefaults[strings.ToLower(syntax.Text)]; isDefault {
			return marked
		}
		return text
	}
	marks := s.markedParams(syntax)
	if len(marks) == 0 {
		return text
	}
	s.Params = maps.Clone(s.Params)
	maps.Copy(s.Params, marks)
	marked, err := s.computedPath(syntax)
	if err != nil {
		marked = ""
		for _, value := range marks {
			marked += value.Value.Strings[0]
		}
	} else if unmark.Replace(marked) == text {
		return marked
	}
	if !strings.ContainsAny(marked, starMark+questionMark+bracketMark+parentMark) {
		return text
	}
	return markedWhole(text) // the marks changed what a function did, so any part may be a parameter's
}

// markedParams returns the marked values of those parameters of an expression that need any.
func (s Scope) markedParams(syntax *dsl.Expr) map[string]*expr.Expr {
	marks := map[string]*expr.Expr{}
	for _, param := range find([]*dsl.Expr{syntax}, func(e *dsl.Expr) bool { return e.Kind == dsl.ExprParam }) {
		name := strings.ToLower(param.Text)
		switch value := s.Params[name]; {
		case value == nil:
		case value.IsNull(): // which concat takes for no text
			marks[name] = expr.Text(emptyMark)
		case value.Type.Kind == types.KindString:
			text := value.Value.Strings[0]
			marked, isDefault := s.MarkedDefaults[name]
			if !isDefault {
				marked = markedValue(text)
			}
			if marked != text {
				marks[name] = expr.Text(marked)
			}
		}
	}
	return marks
}

func markedValue(text string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '\\' })
	switch {
	case text == "":
		return emptyMark
	case slices.Contains(parts, ".."):
		return parentMark + markWildcards.Replace(text)
	}
	return markWildcards.Replace(text)
}

// markedWhole takes all the wildcards of a path for a parameter's, and any .. after its start.
func markedWhole(path string) string {
	return markWildcards.Replace(strings.ReplaceAll(path, "/..", "/"+parentMark+".."))
}

func checkMarks(marked string, span diag.Span) error {
	if strings.LastIndex(strings.TrimLeft(marked, emptyMark), parentMark) > 0 {
		return diag.Query(span, "a parameter has .., which could lead out of the folder that this path names").
			WithHint("if that is meant, give the path or its start as one parameter")
	}
	for part := range strings.SplitSeq(marked, "/") {
		if part != "" && strings.Trim(part, emptyMark) == "" {
			return diag.Query(span, "a parameter is empty, which leaves a part of the path %s without a name", diag.Quote(files.Shown(unmark.Replace(marked))))
		}
	}
	return nil
}

// quotedParam finds $name, and ${name} as a shell spells it.
var quotedParam = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([\pL\pN\pM_]+)\}|\$([\pL\pN\pM_]+)`) })

// checkQuoted refuses a script's string that has the name of a parameter in it, as if that were replaced there.
func (s Scope) checkQuoted(path *dsl.Expr) error {
	if path.Kind == dsl.ExprCall && path.Text != "||" && path.Text != "concat" { // to which $1 may mean something else
		return nil
	}
	for _, part := range path.Args {
		if err := s.checkQuoted(part); err != nil {
			return err
		}
	}
	if path.Kind != dsl.ExprString || path.Span.Script == nil || !strings.Contains(path.Text, "$") {
		return nil
	}
	operands, first := s.cutAtParams(files.Masked(path.Text))
	if first == "" {
		if _, first = s.cutAtParams(path.Text); first == "" {
			return nil
		}
		operands = []string{"'…'", first} // it stands among secrets
	}
	return diag.Query(path.Span, "the parameter %s is not replaced inside quotes", first).WithHint("write %s", strings.Join(operands, " || "))
}

// cutAtParams returns the operands of || that a text stands for, and the first that is a parameter, or "".
func (s Scope) cutAtParams(text string) (operands []string, first string) {
	from := 0
	addText := func(to int) {
		if to > from {
			operands = append(operands, diag.Literal(text[from:to]))
		}
	}
	for _, match := range quotedParam().FindAllStringIndex(text, -1) {
		spelt := text[match[0]:match[1]]
		word := strings.Trim(spelt, "${}")
		name := s.paramAtStart(word)
		if name == "" || name != word && strings.HasSuffix(spelt, "}") {
			continue
		}
		addText(match[0])
		operands = append(operands, "$"+name)
		first = cmp.Or(first, "$"+name)
		from = match[1] - len(word) + len(name)
	}
	addText(len(text))
	return operands, first
}

// paramAtStart returns the longest start of a word, up to an underscore, that names a parameter, or "".
func (s Scope) paramAtStart(word string) string {
	for word != "" && s.Params[strings.ToLower(word)] == nil {
		word = word[:max(0, strings.LastIndexByte(word, '_'))]
	}
	return word
}

// ExpandHome puts the home folder in place of a path's ~. A sandbox has none.
func (s Scope) ExpandHome(path string) string {
	if s.Home == nil || s.Sandbox != nil {
		return path
	}
	return files.ExpandHome(path, s.Home)
}

func (s Scope) expandPaths(spec *table.Spec) {
	expand := func(paths []string) {
		for i, path := range paths {
			paths[i] = s.ExpandHome(path)
		}
	}
	expand(spec.Paths)
	for _, given := range spec.Options {
		if strings.EqualFold(given.Name, "rejects") {
			expand(given.Values)
		}
	}
}
