package aggregate

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// pendingLimbs has recent rows of exact sums, as plain totals of their limbs. Those need no carry and no check,
// since they go on to the sums before they can overflow.
type pendingLimbs struct {
	slots []limbTotals
	rows  int // since the last time that they went on
	seen  int // rows, since the state was reset
}

// limbTotals has rows if low is not 0, since each row moves one unit of its high limb to its low one, which makes that positive.
type limbTotals struct{ high, low int64 }

const mostPending = 1 << (62 - simd.LimbBits)

var postponeCarries = fastpath.New("postpone the carries of exact sums")

func (p *pendingLimbs) reset() {
	if p.rows > 0 {
		clear(p.slots)
	}
	p.slots = p.slots[:0]
	p.rows = 0
	p.seen = 0
}

// postpone takes rows in the state's unit, and reports whether it did. That pays where each slot gets several.
func (s *exactSums) postpone(slots []int32, highs, lows []int64) bool {
	const leastRowsEach = 8
	p := &s.pending
	p.seen += len(slots)
	if leastRowsEach*len(s.slots) > min(p.seen, mostPending) || !postponeCarries.On() {
		return false
	}
	if p.rows+len(slots) > mostPending {
		s.settle()
	}
	p.rows += len(slots)
	p.slots = vector.Resized(p.slots, len(s.slots))
	totals := p.slots
	for ; len(slots) >= 4 && len(highs) >= 4 && len(lows) >= 4; slots, highs, lows = slots[4:], highs[4:], lows[4:] { // see countEach
		a := &totals[slots[0]]
		b := &totals[slots[1]]
		c := &totals[slots[2]]
		d := &totals[slots[3]]
		a.add(highs[0], lows[0])
		b.add(highs[1], lows[1])
		c.add(highs[2], lows[2])
		d.add(highs[3], lows[3])
	}
	for i, slot := range slots {
		totals[slot].add(highs[i], lows[i])
	}
	return true
}

func (t *limbTotals) add(high, low int64) {
	t.high += high - 1
	t.low += low + 1<<simd.LimbBits
}

// settle adds what is pending. It must come before the sums are read, or their unit changes.
func (s *exactSums) settle() {
	p := &s.pending
	if p.rows == 0 {
		return
	}
	for i, totals := range p.slots {
		switch slot := &s.slots[i]; {
		case totals.low == 0:
		case slot.misfit(s.unit) == 0:
			slot.touch()
			slot.addLimbs(totals.high, totals.low)
		default:
			var part exactSlot
			part.addLimbs(totals.high, totals.low)
			s.add(slot, fixed{part.low, part.high, s.unit})
		}
	}
	clear(p.slots)
	p.rows = 0
}
