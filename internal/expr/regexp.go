package expr

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/regex"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	registerText("Patterns",
		&Function{Name: "regexp_matches", Least: 2, Most: 3, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindRegexpTest(regex.Compile),
			Signature: "(string, pattern [, options]) → bool", Help: "whether a part of it matches", Example: "regexp_matches('tea', '^T', 'i') → true"},
		&Function{Name: "regexp_full_match", Least: 2, Most: 3, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindRegexpTest(regex.CompileWhole),
			Signature: "(string, pattern [, options]) → bool", Help: "whether all of it matches", Example: "regexp_full_match('tea', 'te') → false"},
		&Function{Name: "regexp_extract", Least: 2, Most: 4, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindExtraction(types.String, extractFirst),
			Signature: "(string, pattern [, group [, options]]) → string", Help: "the first match, or a group of it", Example: `regexp_extract('a12', '(\d)\d', 1) → 1`,
			Differs: "A group that the pattern lacks is an error, as is a bad pattern in a column, and a NULL group gives NULL, since DuckDB's empty string hides the mistake."},
		&Function{Name: "regexp_extract_all", Least: 2, Most: 4, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindExtraction(types.ListOf(types.String), extractAll),
			Signature: "(string, pattern [, group [, options]]) → list<string>", Help: "each match, or a group of each", Example: `regexp_extract_all('a1b22', '\d+') → ["1","22"]`,
			Differs: "A group that the pattern lacks is always an error, since DuckDB's empty list hides the mistake. A pattern in a column is not checked on a row with a NULL."},
		&Function{Name: "regexp_replace", Least: 3, Most: 4, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindRegexpReplace,
			Signature: "(string, pattern, new [, options]) → string", Help: `replaces the first match, or with the option g, all. \1 to \9 stand for its groups`, Example: `regexp_replace('a1b2', '\d', '#', 'g') → a#b#`,
			Differs: "A group that the pattern lacks is an error, and any other lone backslash is itself, where DuckDB silently replaces nothing. Constant patterns and options are checked even beside NULL."},
		&Function{Name: "regexp_split_to_array", Aliases: []string{"string_split_regex", "str_split_regex"}, Least: 2, Most: 3, Traits: Quadratic | TakesRegexp, Risk: Fails, Bind: bindRegexpSplit,
			Signature: "(string, pattern [, options]) → list<string>", Help: "the parts between matches", Example: `regexp_split_to_array('a, b;c', '[,;] *') → ["a","b","c"]`,
			Differs: "A NULL pattern gives NULL, as in the other functions, and not the whole text. A bad pattern is an error even for an empty text."},
	)
}

type regexpCompiler func(pattern string) (*regex.Regexp, error)

type regexpOptions struct{ ignoreCase, dotAll, literal, global bool }

// regexpOptions reads the letters in argument i, if it is there. Of two that disagree, the later holds.
func (e *Expr) regexpOptions(i int) (options regexpOptions, err error) {
	if i >= len(e.Args) {
		return options, nil
	}
	letters, err := e.constantText(i, "options")
	for _, letter := range letters {
		switch letter {
		case 'c', 'i':
			options.ignoreCase = letter == 'i'
		case 'm', 'n', 'p', 's':
			options.dotAll = letter == 's'
		case 'l':
			options.literal = true
		case 'g':
			options.global = true
		case ' ':
		default:
			return options, typeError("%s are not options of %s", diag.Quote(letters), e.Func.Name).
				WithHint("i ignores case, s lets . match a line break, l takes the pattern literally and g replaces every match")
		}
	}
	return options, err
}

// obeyedBy returns a compiler with the options.
func (o regexpOptions) obeyedBy(compile regexpCompiler) regexpCompiler {
	return func(pattern string) (*regex.Regexp, error) {
		if o.literal {
			pattern = regexp.QuoteMeta(pattern)
		}
		if o.ignoreCase {
			pattern = "(?i)" + pattern
		}
		if o.dotAll {
			pattern = "(?s)" + pattern
		}
		return compile(pattern)
	}
}

// regexpArguments casts the arguments to the parameters, and reads the options that follow them.
func (e *Expr) regexpArguments(params ...types.Type) (regexpOptions, error) {
	options, err := e.regexpOptions(len(params))
	if err != nil {
		return options, err
	}
	return options, e.want(append(params, types.String)...)
}

func bindRegexpTest(compile regexpCompiler) func(*Expr) error {
	return func(e *Expr) error {
		options, err := e.regexpArguments(types.String, types.String)
		if err != nil {
			return err
		}
		return withPattern(e, 1, types.Bool, options.obeyedBy(compile), markMatches)
	}
}

func markMatches(re *regex.Regexp, out *vector.Vector, args []*vector.Vector, from, to int) error {
	marks := out.Ints[from:to]
	for i, text := range args[0].Strings[from:to] {
		marks[i] = simd.Bit(re.Matches(text))
	}
	return nil
}

//go:noinline
func bindExtraction(result types.Type, extract func(re *regex.Regexp, out *vector.Vector, text string, group int) (string, error)) func(*Expr) error {
	return func(e *Expr) error {
		options, err := e.regexpArguments(types.String, types.String, types.Long)
		if err != nil {
			return err
		}
		return withPattern(e, 1, result, options.obeyedBy(regex.Compile), eachText(func(re *regex.Regexp, out *vector.Vector, args []*vector.Vector, i int) (string, error) {
			var group int64
			if len(args) > 2 {
				group = args[2].Ints[i]
			}
			if group < 0 || group >= int64(re.Groups()) {
				return "", noGroup(re, group)
			}
			return extract(re, out, args[0].Strings[i], int(group))
		}))
	}
}

func noGroup(re *regex.Regexp, group int64) error {
	return dataError("the pattern %s has no group %d", diag.Quote(re.String()), group)
}

func extractFirst(re *regex.Regexp, _ *vector.Vector, text string, group int) (string, error) {
	return groupText(text, re.Find(text, 0, group > 0), group), nil
}

func groupText(text string, match []int, group int) string {
	if match == nil || match[2*group] < 0 {
		return ""
	}
	return text[match[2*group]:match[2*group+1]]
}

// extractAll counts an empty match even right after another, which a replacement does not.
func extractAll(re *regex.Regexp, out *vector.Vector, text string, group int) (string, error) {
	list := out.Room(len(text) + 16)
	for from := 0; from <= len(text); {
		match := re.Find(text, from, group > 0)
		if match == nil {
			break
		}
		if match[2*group] < 0 {
			list = vector.PackNull(list)
		} else {
			list = vector.PackString(list, groupText(text, match, group))
		}
		from = regex.After(text, from, match[1])
	}
	return out.Keep(list), checkTextSize(out, len(list))
}

func bindRegexpReplace(e *Expr) error {
	options, err := e.regexpArguments(types.String, types.String, types.String)
	if err != nil {
		return err
	}
	return withPattern(e, 1, types.String, options.obeyedBy(regex.Compile), eachText(func(re *regex.Regexp, out *vector.Vector, args []*vector.Vector, i int) (_ string, err error) {
		text, with := args[0].Strings[i], args[2].Strings[i]
		hasEscapes := strings.Contains(with, `\`)
		replaced := out.Room(len(text) + len(with))
		done := 0
		for match := range re.All(text, hasEscapes) {
			replaced = append(replaced, text[done:match[0]]...)
			done = match[1]
			if hasEscapes {
				replaced, err = appendReplacement(out, replaced, re, with, text, match)
			} else {
				replaced = append(replaced, with...)
				err = checkTextSize(out, len(replaced))
			}
			if err != nil || !options.global {
				break
			}
		}
		if len(replaced) == 0 {
			return text[done:], err
		}
		return out.Keep(append(replaced, text[done:]...)), err
	}))
}

func appendReplacement(out *vector.Vector, dst []byte, re *regex.Regexp, with, text string, match []int) ([]byte, error) {
	for i := 0; i < len(with); i++ {
		switch escaped := with[i] == '\\' && i+1 < len(with); {
		case escaped && with[i+1]-'0' <= 9:
			i++
			group := int(with[i] - '0')
			if group >= re.Groups() {
				return dst, noGroup(re, int64(group))
			}
			dst = append(dst, groupText(text, match, group)...)
		case escaped && with[i+1] == '\\':
			i++
			fallthrough
		default:
			dst = append(dst, with[i])
		}
		if err := checkTextSize(out, len(dst)); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func bindRegexpSplit(e *Expr) error {
	options, err := e.regexpArguments(types.String, types.String)
	if err != nil {
		return err
	}
	return withPattern(e, 1, types.ListOf(types.String), options.obeyedBy(regex.Compile), eachText(splitAtMatches))
}

// splitAtMatches searches each rest as a text of its own, as DuckDB does. An empty match at its start cuts off a character.
func splitAtMatches(re *regex.Regexp, out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	rest := args[0].Strings[i]
	list := out.Room(len(rest) + 16)
	for rest != "" {
		match := re.Find(rest, 0, false)
		if match == nil {
			break
		}
		start, end := match[0], match[1]
		if end == 0 {
			_, size := utf8.DecodeRuneInString(rest)
			if size == len(rest) {
				break
			}
			start, end = size, size
		}
		list = vector.PackString(list, rest[:start])
		rest = rest[end:]
	}
	list = vector.PackString(list, rest)
	return out.Keep(list), checkTextSize(out, len(list))
}
