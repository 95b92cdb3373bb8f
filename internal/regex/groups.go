package regex

import (
	"math/bits"

	"github.com/pql/pql/internal/vector"
)

// The most groups that a trace tells apart, and the most steps that it holds.
const mostGroups, mostSteps = 32, 16 << 10

// trace lets a forward scan find groups, as a tagged DFA does. Each transition knows which thread each of its threads came
// from, and what edges of groups it passed. The scan leaves a trail of the few transitions in which that is anything new.
// The thread that matched is then followed back along the trail. For ^a(b+)c in abbbc, it passes the end of the group
// at 4 and its start at 1.
type trace struct {
	origins []origin
	first   []int32 // for each transition, where its origins start: that of its match, and then those of its threads
	trail   []step
}

// origin tells how a thread came to be in a transition.
type origin struct {
	parent int32  // its place in the state before
	edges  uint64 // bit 2n for the start of group n, and 2n+1 for its end
}

// step is a transition that was made at a place in the text.
type step struct {
	transition int32
	at         int
}

// learn keeps the origins of a transition, and returns its flag.
func (t *trace) learn(transition int32, match origin, threads []origin) (flag int32) {
	t.first = vector.Resized(t.first, max(len(t.first), int(transition)+1))
	t.first[transition] = int32(len(t.origins))
	t.origins = append(append(t.origins, match), threads...)
	for i, thread := range threads {
		if thread != (origin{parent: int32(i)}) {
			return traced
		}
	}
	return 0
}

// groups sets the edges of a match that the latest scan found, and that ended with the given step.
func (t *trace) groups(match []int, last step) {
	for i := range match {
		match[i] = -1
	}
	match[0], match[1] = 0, last.at // a pattern that is anchored passes no start
	trail := t.trail
	for len(trail) > 0 && trail[len(trail)-1].at >= last.at {
		trail = trail[:len(trail)-1]
	}
	from := t.origins[t.first[last.transition]]
	at := last.at
	set := uint64(0)
	for {
		// A group that is repeated keeps its last edges.
		for edges := from.edges &^ set; edges != 0; edges &= edges - 1 {
			match[bits.TrailingZeros64(edges)] = at
		}
		if len(trail) == 0 {
			return
		}
		before := trail[len(trail)-1]
		set |= from.edges
		from = t.origins[t.first[before.transition]+1+from.parent]
		at = before.at
		trail = trail[:len(trail)-1]
	}
}
