package expr

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	registerText("Patterns",
		&Function{Name: "like", Least: 2, Most: 3, Traits: Operator | Quadratic, Bind: bindLike, Spell: spellLike},
		&Function{Name: "ilike", Least: 2, Most: 3, Traits: Operator | Quadratic, Bind: bindILike},
	)
}

func bindLike(e *Expr) (err error) {
	if err := e.want(types.String); err != nil {
		return err
	}
	escape := ""
	if len(e.Args) == 3 {
		if escape, err = e.constantText(2, "ESCAPE"); err == nil && utf8.RuneCountInString(escape) > 1 {
			err = typeError("ESCAPE takes one character, not %s", diag.Quote(escape))
		}
		e.own = Fails
	}
	if err != nil {
		return err
	}
	compile := func(pattern string) (*likePattern, error) { return compileLike(pattern, escape) }
	return withPattern(e, 1, types.Bool, compile, markLike)
}

func bindContains(e *Expr) error {
	if within := e.Args[0]; within.Type.IsNested() {
		var b Builder
		if within.Type.IsMap() {
			within = b.Call("map_keys", within)
		}
		found := b.Call("list_contains", within, e.Args[1])
		return e.become(found, b.Err)
	}
	if err := e.want(types.String); err != nil {
		return err
	}
	if Fold(e.Args[1]).Op != OpConstant {
		e.returns(types.Bool, map2(func(text, sought string) int64 { return simd.Bit(strings.Contains(text, sought)) }))
		return nil
	}
	return withPattern(e, 1, types.Bool, func(sought string) (*likePattern, error) { return &likePattern{needed: sought}, nil }, markLike)
}

func markLike(pattern *likePattern, out *vector.Vector, args []*vector.Vector, from, to int) error {
	pattern.mark(out.Ints[from:to], args[0].Strings[from:to])
	return nil
}

func spellLike(_ *Expr, args []string) string {
	return args[0] + " LIKE " + strings.Join(args[1:], " ESCAPE ")
}

// cutLike returns the parts of a pattern.
func cutLike(pattern, escape string) ([]likePart, error) {
	parts := []likePart{nil}
	escaped := false
	var text []byte
	endText := func() {
		parts[len(parts)-1] = append(parts[len(parts)-1], string(text))
		text = text[:0]
	}
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			endText()
			parts = append(parts, nil)
		case !escaped && r == '_':
			endText()
		default:
			text = utf8.AppendRune(text, r)
			escaped = false
		}
	}
	endText()
	if escaped {
		return nil, fmt.Errorf("the pattern %s ends in its escape character", diag.Quote(pattern))
	}
	return parts, nil
}

func bindILike(e *Expr) error {
	err := e.want(types.String)
	for i := 0; i < len(e.Args) && err == nil; i++ {
		e.Args[i], err = Call("lower", e.Args[i])
	}
	if err != nil {
		return err
	}
	return e.become(Call("like", e.Args...))
}

// likePart is a part of a pattern between two percent signs: the texts around its underscores.
type likePart []string

// cutFrom returns what follows the part, if text starts with it.
func (p likePart) cutFrom(text string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(text, p[0])
	for i := 1; i < len(p) && ok; i++ {
		_, size := utf8.DecodeRuneInString(rest)
		rest, ok = strings.CutPrefix(rest[size:], p[i])
		ok = ok && size > 0
	}
	return rest, ok
}

// cutFirst returns what follows the part's first match in text.
func (p likePart) cutFirst(text string) (rest string, ok bool) {
	for at := strings.Index(text, p[0]); at >= 0; at = strings.Index(text, p[0]) {
		if rest, ok = p.cutFrom(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
	}
	return "", false
}

// ends reports whether text ends with the part.
func (p likePart) ends(text string) bool {
	text, ok := strings.CutSuffix(text, p[len(p)-1])
	for i := len(p) - 2; i >= 0 && ok; i-- {
		_, size := utf8.DecodeLastRuneInString(text)
		text, ok = strings.CutSuffix(text[:len(text)-size], p[i])
		ok = ok && size > 0
	}
	return ok
}

// likePattern is a compiled pattern.
type likePattern struct {
	// needed is the longest text between percent signs. Whole batches are searched for it first.
	needed string
	// parts is nil if any text matches that contains needed.
	parts []likePart
	// automata has one in the place of each part that is too long to try at every character, and else nil.
	automata []*shiftAnd
}

// shortPart is the most characters of a part with underscores that is tried at every character of a text.
const shortPart = 32

func (p likePart) length() int {
	length := len(p) - 1
	for _, text := range p {
		length += utf8.RuneCountInString(text)
	}
	return length
}

func compileLike(pattern, escape string) (*likePattern, error) {
	parts, err := cutLike(pattern, escape)
	p := &likePattern{parts: parts, automata: make([]*shiftAnd, len(parts))}
	for i := 1; i < len(parts)-1; i++ {
		if len(parts[i]) > 1 && parts[i].length() > shortPart {
			p.automata[i] = newShiftAnd(parts[i])
		}
		for _, text := range parts[i] {
			if len(text) > len(p.needed) {
				p.needed = text
			}
		}
	}
	if slices.EqualFunc(parts, []likePart{{""}, {p.needed}, {""}}, slices.Equal) {
		p.parts = nil
	}
	return p, err
}

// mark sets each marks[i] to 1 if texts[i] matches, else to 0.
func (p *likePattern) mark(marks []int64, texts []string) {
	searched := p.needed != "" || p.parts == nil
	if searched {
		simd.MarkContaining(marks, texts, p.needed)
	}
	for i := 0; i < len(marks) && p.parts != nil; i++ {
		if !searched || marks[i] != 0 {
			marks[i] = simd.Bit(p.matches(texts[i]))
		}
	}
}

// matches never has to go back: a part's first match leaves the most for those after it.
func (p *likePattern) matches(text string) bool {
	text, ok := p.parts[0].cutFrom(text)
	if len(p.parts) == 1 {
		return ok && text == ""
	}
	for i := 1; i < len(p.parts)-1 && ok; i++ {
		if automaton := p.automata[i]; automaton != nil {
			text, ok = automaton.cutFirst(text)
		} else {
			text, ok = p.parts[i].cutFirst(text)
		}
	}
	return ok && p.parts[len(p.parts)-1].ends(text)
}
