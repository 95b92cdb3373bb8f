// Package regex finds what Go's regexp finds, several times as fast on a column of texts.
//
// Go's package parses and compiles a pattern, but has no DFA. One is built here, as far as the texts need it.
// A scan forwards finds where a match ends, and a scan backwards where it starts. If groups are wanted,
// one scan forwards finds them all. Whatever is too large for that is left to Go's package.
package regex

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/fastpath"
)

// Regexp is a compiled pattern. It is for one goroutine.
type Regexp struct {
	library *regexp.Regexp
	// resumed has the pattern as its first group, after a character that is only its context. It is nil until it is needed.
	resumed *regexp.Regexp
	match   []int
	uses    int
	// forward is nil before the pattern has proved to be used often, and after a DFA has grown too large.
	forward, backward, tracing *dfa
	prefix                     string // of every match
}

// Compile parses a pattern.
func Compile(pattern string) (*Regexp, error) {
	library, err := regexp.Compile(pattern)
	return &Regexp{library: library}, err
}

// CompileWhole parses a pattern that is to match all of a text.
func CompileWhole(pattern string) (*Regexp, error) {
	library, err := compileBetween(`\A(?:`, pattern, `)\z`)
	return &Regexp{library: library}, err
}

// compileBetween spells a pattern anew, since one that leaves a \Q open would swallow what follows it.
func compileBetween(before, pattern, after string) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(before + tree.String() + after)
}

func (r *Regexp) String() string { return r.library.String() }

// Groups returns the number of groups, with the whole match as group 0.
func (r *Regexp) Groups() int { return r.library.NumSubexp() + 1 }

// fewUses is how many texts it takes for a DFA to pay. A pattern may differ in every row.
const fewUses = 16

func (r *Regexp) hasDFA() bool {
	r.uses++
	if r.uses <= fewUses && r.uses == fastpath.Threshold(fewUses, 1) && useDFA.On() {
		r.build()
	}
	return r.forward != nil
}

func (r *Regexp) dropDFA() { r.forward, r.backward, r.tracing = nil, nil, nil }

func (r *Regexp) build() {
	tree, err := syntax.Parse(r.library.String(), syntax.Perl)
	if err != nil {
		return
	}
	forward, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return
	}
	if backward, err := syntax.Compile(reversed(tree).Simplify()); err == nil {
		letters := newAlphabet(forward)
		r.forward, r.backward = newDFA(forward, letters, false), newDFA(backward, letters, true)
		if r.Groups() > 1 {
			r.tracing = newDFA(forward, letters, false)
			r.tracing.trace = new(trace)
		}
		r.prefix, _ = forward.Prefix()
		r.match = make([]int, 2*r.Groups())
	}
}

var mirrored = map[syntax.Op]syntax.Op{
	syntax.OpBeginLine: syntax.OpEndLine, syntax.OpEndLine: syntax.OpBeginLine,
	syntax.OpBeginText: syntax.OpEndText, syntax.OpEndText: syntax.OpBeginText,
}

// reversed returns the pattern that matches the same texts from their ends.
func reversed(tree *syntax.Regexp) *syntax.Regexp {
	back := *tree
	back.Sub, back.Rune = nil, slices.Clone(tree.Rune)
	for _, part := range tree.Sub {
		back.Sub = append(back.Sub, reversed(part))
	}
	if op, ok := mirrored[tree.Op]; ok {
		back.Op = op
	} else if tree.Op == syntax.OpConcat {
		slices.Reverse(back.Sub)
	} else if tree.Op == syntax.OpLiteral {
		slices.Reverse(back.Rune)
	}
	return &back
}

// Matches reports whether the pattern matches any part of text.
func (r *Regexp) Matches(text string) bool {
	if r.hasDFA() {
		var at int
		if r.backward.anchored && !r.forward.anchored { // most texts then fail on their last letters
			at = r.backward.scanBack(text, 0, len(text))
		} else {
			at = r.end(r.forward, text, 0, true)
		}
		if at != tooLarge {
			return at >= 0
		}
		r.dropDFA()
	}
	return r.library.MatchString(text)
}

// end returns where the first match from some place on ends, or any match if that will do.
func (r *Regexp) end(d *dfa, text string, from int, anyMatch bool) int {
	const worthSearching = 32
	if r.prefix != "" && len(text)-from >= worthSearching {
		at := strings.Index(text[from:], r.prefix)
		if at < 0 {
			return noMatch
		}
		from += at
	}
	return d.scan(text, from, anyMatch)
}

// Find returns the first match from some place on, or nil: the start and end of every group, or -1 for a group that
// is not part of it. Those after group 0 are arbitrary unless they are asked for. It is valid until the next call.
func (r *Regexp) Find(text string, from int, groups bool) []int {
	if r.hasDFA() && (!groups || r.Groups() <= mostGroups) {
		switch end := r.next(r.match, text, from, groups && r.tracing != nil); end {
		case noMatch:
			return nil
		case tooLarge:
			r.dropDFA()
		case tooLong:
		default:
			return r.match
		}
	}
	if from == 0 {
		return r.library.FindStringSubmatchIndex(text)
	}
	return r.resume(text, from)
}

// resume is Find by Go's package, which cannot start in the middle of a text.
func (r *Regexp) resume(text string, from int) []int {
	if r.resumed == nil {
		r.resumed, _ = compileBetween(`(?s:.)(`, r.String(), `)`)
	}
	var match []int
	if r.resumed != nil {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		from -= size
		match = r.resumed.FindStringSubmatchIndex(text[from:])
		match = match[min(2, len(match)):]
	} else { // the pattern is at the limit of size, and must do without its context
		match = r.library.FindStringSubmatchIndex(text[from:])
	}
	for i, at := range match {
		if at >= 0 {
			match[i] = from + at
		}
	}
	return match
}

// After returns where to search next, after a search from some place found a match with the given end.
func After(text string, from, end int) int {
	if end > from {
		return end
	}
	_, size := utf8.DecodeRuneInString(text[from:])
	return from + max(size, 1)
}

// All yields each match, as Find gives it. An empty one does not count right after another.
func (r *Regexp) All(text string, groups bool) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from, lastEnd := 0, -1; from <= len(text); {
			match := r.Find(text, from, groups)
			if match == nil || match[1] > lastEnd && !yield(match) {
				return
			}
			lastEnd = match[1]
			from = After(text, from, lastEnd)
		}
	}
}

// next sets the edges of the first match from some place on, and returns what a scan does.
func (r *Regexp) next(match []int, text string, from int, groups bool) (end int) {
	if groups {
		d := r.tracing
		d.trace.trail = d.trace.trail[:0]
		if end = r.end(d, text, from, false); end >= 0 {
			d.trace.groups(match, step{d.matchedBy, end})
		}
		return end
	}
	if end = r.end(r.forward, text, from, false); end < 0 {
		return end
	}
	match[0], match[1] = r.backward.scanBack(text, from, end), end
	if match[0] < 0 {
		return tooLarge
	}
	return end
}

var useDFA = fastpath.New("match patterns with a DFA")
