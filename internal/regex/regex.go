// Package regex finds what Go's regexp finds, several times as fast on a column of texts.
//
// Go's package parses and compiles a pattern, but has no DFA. One is built here, as far as the texts need it.
// A scan forwards finds where a match ends, and a scan backwards where it starts. If groups are wanted,
// one scan forwards finds them all. Whatever is too large for that is left to Go's package.
package regex

import (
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

func (r *Regexp) String() string { return r.library.String() }

// Groups returns the number of groups, with the whole match as group 0.
func (r *Regexp) Groups() int { return r.library.NumSubexp() + 1 }

// fewUses is how many texts it takes for a DFA to pay. A pattern may differ in every row.
const fewUses = 16

func (r *Regexp) hasDFA() bool {
	if r.uses++; r.uses <= fewUses && r.uses == fastpath.Threshold(fewUses, 1) && useDFA.On() {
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

// Find appends the first match, or all of them. Each is the start and end of every group, or -1 for a group
// that is not part of it. Those after group 0 are arbitrary unless they are asked for.
func (r *Regexp) Find(dst []int, text string, all, groups bool) []int {
	if r.hasDFA() && (!groups || r.Groups() <= mostGroups) {
		if found, ok := r.find(dst, text, all, groups); ok {
			return found
		}
	}
	count := 1
	if all {
		count = -1
	}
	for _, match := range r.library.FindAllStringSubmatchIndex(text, count) {
		dst = append(dst, match...)
	}
	return dst
}

func (r *Regexp) find(dst []int, text string, all, groups bool) (_ []int, ok bool) {
	width := 2 * r.Groups()
	for from, lastEnd := 0, -1; from <= len(text); {
		dst = slices.Grow(dst, width)
		end := r.next(dst[len(dst):][:width], text, from, groups && width > 2)
		if end == noMatch {
			break
		} else if end < 0 {
			if end == tooLarge {
				r.dropDFA()
			}
			return nil, false
		}
		if end > lastEnd { // an empty match does not count right after another
			if dst = dst[:len(dst)+width]; !all {
				break
			}
		}
		if end == from {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		} else {
			from = end
		}
		lastEnd = end
	}
	return dst, true
}

// next sets the edges of the first match from some place on, and returns what a scan does.
func (r *Regexp) next(match []int, text string, from int, groups bool) (end int) {
	if d := r.tracing; groups {
		d.trace.trail = d.trace.trail[:0]
		if end = r.end(d, text, from, false); end >= 0 {
			d.trace.groups(match, step{d.matchMove, end})
		}
		return end
	}
	if end = r.end(r.forward, text, from, false); end < 0 {
		return end
	}
	if match[0], match[1] = r.backward.scanBack(text, from, end), end; match[0] < 0 {
		return tooLarge
	}
	return end
}

var useDFA = fastpath.New("match patterns with a DFA")
