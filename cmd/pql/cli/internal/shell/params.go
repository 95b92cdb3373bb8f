package shell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pql/pql/internal/diag"
)

// parameter is a name in lower case, and its value.
type parameter struct{ name, value string }

// parseParam returns the parameter that the command sets, or nil if it only shows some.
func parseParam(rest string) (*parameter, action, error) {
	if word, after := cutWord(rest); word == "set" && strings.ContainsAny(after, " \t") { // as in SQLite
		rest = after
	}
	rest = strings.TrimPrefix(rest, "$")
	after := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	name := strings.ToLower(strings.TrimSuffix(rest, after))
	if strings.Trim(after, " \t;") == "" {
		return nil, func(sh *Shell) error { return sh.showParams(name) }, nil
	}
	if name == "" || !strings.ContainsAny(after[:1], " \t=") {
		return nil, nil, diag.New(diag.ErrQuery, ".param takes a name and a value, as in .param day 2031-05-04")
	}
	value, err := unquote(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(after), "=")))
	return &parameter{name, value}, func(sh *Shell) error {
		sh.params[name] = value
		return nil
	}, err
}

// showParams shows the named one, or for "", all.
func (sh *Shell) showParams(only string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sh.params)) {
		if only == "" || only == name {
			fmt.Fprintf(&text, "$%s = '%s'\n", diag.Printable(name), diag.Printable(strings.ReplaceAll(fmt.Sprint(sh.params[name]), "'", "''")))
		}
	}
	if text.Len() == 0 && only != "" {
		return diag.New(diag.ErrQuery, "neither .param nor -p has given $%s a value", only).WithHint("give it one: .param %s VALUE", only)
	}
	return sh.print(cmp.Or(text.String(), "There are no parameters yet. Set one: .param day 2031-05-04\n"))
}
