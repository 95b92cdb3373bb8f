package regex

import (
	"regexp/syntax"
	"unicode/utf8"
)

// groupFinder finds the groups of a match whose ends are known. It tries the pattern's ways in the order
// that it prefers, and no instruction twice at one place, so its time is linear.
type groupFinder struct {
	program *syntax.Prog
	tried   []uint64
	left    []choice
}

// choice is a way still to be tried, or if undoes is set, a group's edge to be put back first.
type choice struct {
	pc     uint32
	undoes bool
	at     int
}

// find sets the groups of a match, after the first. It reports false if the match is too long.
func (g *groupFinder) find(match []int, text string) bool {
	const mostTries = 256 << 10
	start, end, insts := match[0], match[1], g.program.Inst
	if end-start >= mostTries/len(insts) {
		return false
	}
	for i := range match[2:] {
		match[2+i] = -1
	}
	g.tried = append(g.tried[:0], make([]uint64, (end-start+1)*len(insts)/64+1)...)
	g.left = append(g.left[:0], choice{pc: uint32(g.program.Start), at: start})
	for len(g.left) > 0 {
		next := g.left[len(g.left)-1]
		if g.left = g.left[:len(g.left)-1]; next.undoes {
			match[next.pc] = next.at
		} else if g.follow(match, text, next.pc, next.at) {
			return true
		}
	}
	return false
}

// follow goes one way as far as it leads, and reports whether that is the end of the match.
func (g *groupFinder) follow(match []int, text string, pc uint32, at int) bool {
	for insts := g.program.Inst; ; pc = insts[pc].Out {
		try := uint((at-match[0])*len(insts)) + uint(pc)
		if g.tried[try/64]>>(try%64)&1 != 0 {
			return false
		}
		g.tried[try/64] |= 1 << (try % 64)
		switch inst := &insts[pc]; inst.Op {
		case syntax.InstMatch:
			return at == match[1]
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			g.left = append(g.left, choice{pc: inst.Arg, at: at})
		case syntax.InstCapture:
			g.left, match[inst.Arg] = append(g.left, choice{inst.Arg, true, match[inst.Arg]}), at
		case syntax.InstEmptyWidth:
			if !inst.MatchEmptyWidth(runeBefore(text, at), runeAt(text, at)) {
				return false
			}
		default:
			r, size := utf8.DecodeRuneInString(text[at:match[1]])
			if at += size; size == 0 || !takes(inst, r) {
				return false
			}
		}
	}
}
