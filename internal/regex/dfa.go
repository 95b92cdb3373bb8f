package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"unicode/utf8"
)

// What a scan gives in place of a position.
const (
	noMatch  = -1
	tooLarge = -2 // the DFA
	tooLong  = -3 // the trail
)

// A transition is the row of the table that a letter leads to, and these flags. Most have no flag.
const (
	traced  = 1 << 27 // a thread passes the edge of a group, or changes its place among the others
	matched = 1 << 28 // a match ends before the letter
	dead    = 1 << 29 // none can end later
	unknown = 1 << 30 // it has not been worked out, or there was no room
	rowMask = traced - 1
)

// mostBytes bounds a DFA's memory.
const mostBytes = 512 << 10

// restart is a thread that begins a match at every place, until one is found.
const restart = ^uint32(0)

// dfa is a lazy DFA, as in RE2. It runs a program on all its threads at once, and keeps each transition that it has had to
// work out. A state is the context of the last rune, and the instructions that are next, in the order in which the
// pattern prefers them. For ab|ac in the text xac:
//
//	{restart}  ─x→  {restart}  ─a→  {b or c, restart}  ─c→  {match, restart}  ─edge→  matched and dead
type dfa struct {
	*alphabet
	program  *syntax.Prog
	longest  bool // it looks for the longest match at its start, and not for the preferred one anywhere
	anchored bool // a match starts only at the edge

	transitions []int32 // a row for each state, with a transition for each letter
	states      []string
	rows        map[string]int32
	first       [len(contexts)]int32
	bytes       int

	trace     *trace // nil unless it finds groups
	matchedBy int32  // the index of the transition with which the latest match ended

	visited []bool
	stack   []thread
	key     []byte
	origins []origin // of the threads in key
}

// thread is an instruction that a transition reaches, and how.
type thread struct {
	pc uint32
	origin
}

func newDFA(program *syntax.Prog, letters *alphabet, longest bool) *dfa {
	d := &dfa{alphabet: letters, program: program, longest: longest, rows: map[string]int32{}, visited: make([]bool, len(program.Inst))}
	d.anchored = program.StartCond()&syntax.EmptyBeginText != 0
	pc := restart
	if longest || d.anchored {
		pc = uint32(program.Start)
	}
	for context := range d.first {
		d.first[context] = d.rowOf(binary.LittleEndian.AppendUint32([]byte{byte(context)}, pc))
	}
	return d
}

func (d *dfa) rowOf(state []byte) int32 {
	row, ok := d.rows[string(state)]
	if !ok {
		row = int32(len(d.transitions))
		key := string(state)
		d.states = append(d.states, key)
		d.rows[key] = row
		d.bytes += 4*len(d.starts) + len(state) + 64
		for range d.starts {
			d.transitions = append(d.transitions, unknown)
		}
	}
	return row
}

// resolve works out a transition that is unknown, if there is room.
func (d *dfa) resolve(row, letter int32) int32 {
	if d.bytes < mostBytes {
		transition, match := d.simulate(d.states[int(row)/len(d.starts)], d.starts[letter])
		if d.trace != nil {
			transition |= d.trace.learn(row+letter, match, d.origins)
			d.bytes += 16 * (1 + len(d.origins))
		}
		d.transitions[row+letter] = transition
	}
	return d.transitions[row+letter]
}

// simulate follows each thread of a state as far as it goes on a rune. It also returns the origin of any match.
func (d *dfa) simulate(state string, r rune) (transition int32, match origin) {
	holds := syntax.EmptyOpContext(contexts[state[0]], r)
	clear(d.visited)
	d.key = append(d.key[:0], byte(contextOf(r)))
	d.stack = d.stack[:0]
	d.origins = d.origins[:0]
	count := int32(len(state) / 4)
	for i := count - 1; i >= 0; i-- {
		d.stack = append(d.stack, thread{binary.LittleEndian.Uint32([]byte(state[1+4*i:][:4])), origin{parent: i}})
	}
	restarts := false
	for len(d.stack) > 0 && (d.longest || transition == 0) { // a match puts an end to the threads that it is preferred to
		t := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if t.pc == restart {
			t.pc = uint32(d.program.Start)
			t.edges = 1
			restarts = true
		}
		if d.visited[t.pc] {
			continue
		}
		d.visited[t.pc] = true
		switch inst := &d.program.Inst[t.pc]; inst.Op {
		case syntax.InstMatch:
			transition, match = matched, t.origin
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, thread{inst.Arg, t.origin}, thread{inst.Out, t.origin})
		case syntax.InstCapture:
			d.stack = append(d.stack, thread{inst.Out, origin{t.parent, t.edges | 1<<inst.Arg}})
		case syntax.InstNop, syntax.InstEmptyWidth:
			if inst.Op == syntax.InstNop || syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, thread{inst.Out, t.origin})
			}
		default:
			if r != edge && takes(inst, r) {
				d.key = binary.LittleEndian.AppendUint32(d.key, inst.Out)
				d.origins = append(d.origins, t.origin)
			}
		}
	}
	if restarts && transition == 0 && r != edge {
		d.key = binary.LittleEndian.AppendUint32(d.key, restart)
		d.origins = append(d.origins, origin{parent: count - 1})
	}
	if len(d.key) == 1 {
		return transition | dead, match
	}
	return transition | d.rowOf(d.key), match
}

// scan returns where the first match from some place on ends, or any match if that will do.
func (d *dfa) scan(text string, at int, anyMatch bool) (end int) {
	row := d.first[contextOf(runeBefore(text, at))]
	end = noMatch
	for {
		for transitions, ascii := d.transitions, &d.ascii; at < len(text) && text[at] < utf8.RuneSelf; at++ {
			transition := transitions[row+ascii[text[at]&0x7F]]
			if transition > rowMask {
				break
			}
			row = transition
		}
		letter, size := int32(0), 1
		if at < len(text) && text[at] < utf8.RuneSelf {
			letter = d.ascii[text[at]]
		} else if at < len(text) {
			var r rune
			r, size = utf8.DecodeRuneInString(text[at:])
			letter = d.letterOf(r)
		}
		transition := d.transitions[row+letter]
		if transition == unknown {
			if transition = d.resolve(row, letter); transition == unknown {
				return tooLarge
			}
		}
		if transition&matched != 0 {
			end, d.matchedBy = at, row+letter
		}
		if transition&traced != 0 {
			if len(d.trace.trail) == mostSteps {
				return tooLong
			}
			d.trace.trail = append(d.trace.trail, step{row + letter, at})
		}
		if transition&dead != 0 || anyMatch && end >= 0 {
			return end
		}
		row = transition & rowMask
		at += size
	}
}

// scanBack returns the first place, not before from, at which a match with the given end starts.
func (d *dfa) scanBack(text string, from, at int) (start int) {
	row := d.first[contextOf(runeAt(text, at))]
	start = noMatch
	for {
		letter, size := int32(0), 1
		if at > 0 && text[at-1] < utf8.RuneSelf {
			letter = d.ascii[text[at-1]]
		} else if at > 0 {
			var r rune
			r, size = utf8.DecodeLastRuneInString(text[:at])
			letter = d.letterOf(r)
		}
		transition := d.transitions[row+letter]
		if transition == unknown {
			if transition = d.resolve(row, letter); transition == unknown {
				return tooLarge
			}
		}
		if transition&matched != 0 {
			start = at
		}
		if transition&dead != 0 || at <= from {
			return start
		}
		row = transition & rowMask
		at -= size
	}
}
