package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// edge stands for the rune before a text, and the one after it.
const edge rune = -1

// alphabet divides the runes into equivalence classes, called letters: runs that a pattern cannot tell apart, as [b-d]x
// cannot tell b from c. Letter 0 is the edge.
type alphabet struct {
	starts []rune // by letter
	ascii  [utf8.RuneSelf]int32
}

func newAlphabet(program *syntax.Prog) *alphabet {
	a := &alphabet{starts: []rune{edge, 0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}}
	seen := map[*rune]bool{} // a class that is repeated is one slice
	for _, inst := range program.Inst {
		switch runes := inst.Rune; {
		case len(runes) == 1: // perhaps in any case
			for r, first := runes[0], true; first || r != runes[0]; r, first = unicode.SimpleFold(r), false {
				a.starts = append(a.starts, r, r+1)
			}
		case len(runes) > 1 && !seen[&runes[0]]:
			seen[&runes[0]] = true
			for i := 0; i < len(runes); i += 2 {
				a.starts = append(a.starts, runes[i], runes[i+1]+1)
			}
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	for r := range a.ascii {
		a.ascii[r] = a.letterOf(rune(r))
	}
	return a
}

func (a *alphabet) letterOf(r rune) int32 {
	i, found := slices.BinarySearch(a.starts, r)
	if !found {
		i--
	}
	return int32(i)
}

// A context is all that ^, $ and \b need to know of a rune. These stand for them.
var contexts = [...]rune{edge, '\n', 'a', ' '}

func contextOf(r rune) uint32 {
	switch {
	case r == edge:
		return 0
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

// runeBefore and runeAt are exact for ASCII, and give any other rune as one that is in no word.
func runeBefore(text string, at int) rune {
	if at == 0 {
		return edge
	}
	return rune(text[at-1])
}

func runeAt(text string, at int) rune {
	if at == len(text) {
		return edge
	}
	return rune(text[at])
}

// takes reports whether an instruction that reads a rune takes r.
func takes(inst *syntax.Inst, r rune) bool {
	return inst.Op == syntax.InstRuneAny || inst.Op == syntax.InstRuneAnyNotNL && r != '\n' || inst.MatchRune(r)
}
