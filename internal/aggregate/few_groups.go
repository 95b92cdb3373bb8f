package aggregate

import (
	"math"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
)

// Where groups are few, a row often has the slot of the one before, and would wait for its store. So rows take turns
// among four totals for each slot, of 64 bits, which are added up after the batch.
type fewLanes [fewSlots][4]int64

const fewSlots = 32

var fewGroups = fastpath.New("sum few groups in lanes")

func areFew(groups int, slots []int32) bool {
	return groups <= fewSlots && len(slots) >= fastpath.Threshold(4*fewSlots, 4) && fewGroups.On()
}

func cannotOverflow(values []int64) bool {
	return simd.AllWithin(values, math.MaxInt64/int64(len(values)))
}

func (l *fewLanes) add(slots []int32, values []int64) {
	for ; len(slots) >= 4 && len(values) >= 4; slots, values = slots[4:], values[4:] {
		l[slots[0]&(fewSlots-1)][0] += values[0]
		l[slots[1]&(fewSlots-1)][1] += values[1]
		l[slots[2]&(fewSlots-1)][2] += values[2]
		l[slots[3]&(fewSlots-1)][3] += values[3]
	}
	for i, slot := range slots {
		l[slot][0] += values[i]
	}
}

func (l *fewLanes) count(slots []int32) {
	for ; len(slots) >= 4; slots = slots[4:] {
		l[slots[0]&(fewSlots-1)][0]++
		l[slots[1]&(fewSlots-1)][1]++
		l[slots[2]&(fewSlots-1)][2]++
		l[slots[3]&(fewSlots-1)][3]++
	}
	for _, slot := range slots {
		l[slot][0]++
	}
}

func (l *fewLanes) total(slot int) int64 { return l[slot][0] + l[slot][1] + l[slot][2] + l[slot][3] }
