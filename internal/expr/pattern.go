package expr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pql/pql/internal/regex"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

func init() {
	registerText("Patterns",
		&Function{Name: "like", Least: 2, Most: 3, Traits: Operator, Bind: bindLike, Spell: spellLike},
		&Function{Name: "ilike", Least: 2, Most: 3, Traits: Operator, Bind: bindILike},
		&Function{Name: "regexp_matches", Least: 2, Most: 3, Risk: Fails, Bind: bindRegexpMatches,
			Signature: "(string, pattern [, options]) → bool", Help: "whether a part of it matches", Example: "regexp_matches('tea', '^T', 'i') → true"},
		&Function{Name: "regexp_extract", Least: 2, Most: 4, Risk: Fails, Bind: bindRegexpExtract,
			Signature: "(string, pattern [, group [, options]]) → string", Help: "the first match, or a group of it", Example: `regexp_extract('a12', '(\d)\d', 1) → 1`},
		&Function{Name: "regexp_replace", Least: 3, Most: 4, Risk: Fails, Bind: bindRegexpReplace,
			Signature: "(string, pattern, new [, options]) → string", Help: "replaces the first match, or with the option g, all", Example: `regexp_replace('a1b2', '\d', '#', 'g') → a#b#`},
	)
}

// mostPatterns is how many compiled patterns a worker keeps, for a join that meets each again and again.
const mostPatterns = 4096

// patternKernel computes a range of rows that have the same pattern.
type patternKernel[P any] func(pattern P, out *vector.Vector, args []*vector.Vector, from, to int) error

// withPattern gives e a kernel whose second argument is compiled: once if it is a constant, and else
// whenever it differs from the row before.
func withPattern[P any](e *Expr, result tuple.Type, compile func(string) (P, error), apply patternKernel[P]) error {
	constant := Fold(e.Args[1])
	isConstant := constant.Op == OpConstant && !constant.IsNull()
	if isConstant {
		if _, err := compile(constant.Value.Strings[0]); err != nil {
			return typeError("%v", err)
		}
		e.safeIf(result.Kind == tuple.KindBool)
	}
	e.Type, e.newKernel = result, func() Kernel {
		patterns := patternCache[P]{compile: compile, known: map[string]P{}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			sources := args[1].Strings[:out.Len()]
			out.Zero(0)
			for from, to := 0, 0; from < len(sources); from = to {
				if to++; out.IsNull(from) {
					continue
				} else if isConstant {
					to = len(sources)
				}
				for to < len(sources) && sources[to] == sources[from] {
					to++
				}
				pattern, err := patterns.get(sources[from])
				if err != nil {
					return dataError("%v", err)
				}
				if err := apply(pattern, out, args, from, to); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return nil
}

// patternCache is one worker's, since a pattern learns from the texts that it sees.
type patternCache[P any] struct {
	compile func(string) (P, error)
	known   map[string]P

	// The latest is kept whatever its size.
	latest   P
	source   string
	compiled bool
}

func (c *patternCache[P]) get(source string) (_ P, err error) {
	if c.compiled && source == c.source {
		return c.latest, nil
	}
	c.source = strings.Clone(source)
	if c.latest, c.compiled = c.known[source]; !c.compiled {
		c.latest, err = c.compile(c.source)
		if c.compiled = err == nil; c.compiled && len(c.known) < mostPatterns && len(source) < 256 {
			c.known[c.source] = c.latest
		}
	}
	return c.latest, err
}

// eachText makes a kernel of a function that is called on every row that is not NULL.
func eachText(f func(re *finder, out *vector.Vector, args []*vector.Vector, i int) (string, error)) patternKernel[*finder] {
	return func(re *finder, out *vector.Vector, args []*vector.Vector, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			if !out.IsNull(i) {
				out.Strings[i], err = f(re, out, args, i)
			}
		}
		return err
	}
}

// finder is a regular expression, and its latest matches.
type finder struct {
	*regex.Regexp
	found []int
}

// regexpOptions reads the letters in argument i, if it is there. It returns a compiler that obeys
// them, and whether they ask for every match.
func (e *Expr) regexpOptions(i int) (compile func(string) (*finder, error), global bool, err error) {
	options, flags := "", ""
	if i < len(e.Args) {
		if options, err = e.constantText(i, "options"); err != nil {
			return nil, false, err
		}
	}
	if strings.Trim(options, "cislg") != "" {
		return nil, false, typeError("%s are not options of %s", diag.Quote(options), e.Func.Name).
			WithHint("i ignores case, s lets . match a line break, l takes the pattern literally and g replaces every match")
	}
	for _, flag := range []string{"i", "s"} {
		if strings.Contains(options, flag) {
			flags += "(?" + flag + ")"
		}
	}
	return func(pattern string) (*finder, error) {
		if strings.Contains(options, "l") {
			pattern = regexp.QuoteMeta(pattern)
		}
		compiled, err := regex.Compile(flags + pattern)
		return &finder{Regexp: compiled}, err
	}, strings.Contains(options, "g"), nil
}

func bindRegexpMatches(e *Expr) error {
	compile, _, err := e.regexpOptions(2)
	if err == nil {
		err = e.want(tuple.String)
	}
	if err != nil {
		return err
	}
	return withPattern(e, tuple.Bool, compile, func(re *finder, out *vector.Vector, args []*vector.Vector, from, to int) error {
		marks := out.Ints[from:to]
		for i, text := range args[0].Strings[from:to] {
			marks[i] = bit(re.Matches(text))
		}
		return nil
	})
}

func bindRegexpExtract(e *Expr) error {
	compile, _, err := e.regexpOptions(3)
	if err == nil {
		err = e.want(tuple.String, tuple.String, tuple.Long, tuple.String)
	}
	if err != nil {
		return err
	}
	return withPattern(e, tuple.String, compile, eachText(func(re *finder, _ *vector.Vector, args []*vector.Vector, i int) (string, error) {
		var group int64
		if len(args) > 2 {
			group = args[2].Ints[i]
		}
		if group < 0 || group >= int64(re.Groups()) {
			return "", dataError("the pattern %s has no group %d", diag.Quote(re.String()), group)
		}
		text := args[0].Strings[i]
		re.found = re.Find(re.found[:0], text, false, group > 0)
		return groupText(text, re.found, int(group)), nil
	}))
}

func groupText(text string, match []int, group int) string {
	if 2*group >= len(match) || match[2*group] < 0 {
		return ""
	}
	return text[match[2*group]:match[2*group+1]]
}

func bindRegexpReplace(e *Expr) error {
	compile, global, err := e.regexpOptions(3)
	if err == nil {
		err = e.want(tuple.String)
	}
	if err != nil {
		return err
	}
	return withPattern(e, tuple.String, compile, eachText(func(re *finder, out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		text, with := args[0].Strings[i], args[2].Strings[i]
		if re.found = re.Find(re.found[:0], text, global, strings.Contains(with, `\`)); len(re.found) == 0 {
			return text, nil
		}
		replaced, done := out.Room(len(text)+len(with)), 0
		for match := range slices.Chunk(re.found, 2*re.Groups()) {
			replaced, done = append(replaced, text[done:match[0]]...), match[1]
			for j := 0; j < len(with); j++ {
				switch escaped := with[j] == '\\' && j+1 < len(with); {
				case escaped && with[j+1]-'0' <= 9:
					j++
					replaced = append(replaced, groupText(text, match, int(with[j]-'0'))...)
				case escaped && with[j+1] == '\\':
					j++
					fallthrough
				default:
					replaced = append(replaced, with[j])
				}
				if err := CheckTextSize(len(replaced)); err != nil {
					return "", err
				}
			}
		}
		return out.Keep(append(replaced, text[done:]...)), nil
	}))
}
