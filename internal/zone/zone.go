// Package zone converts between instants and the wall clocks of a time zone, both in microseconds since 1970.
//
// Package time reads a zone's rules, which are laid out here as a table, so that a conversion takes no search.
package zone

import (
	"math"
	"time"
)

// Zone is the history of a place's offset from UTC, as periods that each have one offset.
type Zone struct {
	name    string
	offsets []int64 // of each period
	// Where a change of clocks skips or repeats some times, byWallClock gives the skipped ones to the period
	// before it, and the repeated ones to the period after it.
	byInstant, byWallClock timeline
}

// UTC is the default zone.
var UTC = newZone("UTC", []int64{0}, nil)

// The calendar repeats after 400 years, weekdays too, and from 2100 on every zone follows a yearly rule or none.
const (
	day        = 24 * 60 * 60 * 1_000_000
	cycle      = 146_097 * day
	cycleStart = 47_482 * day
	cycleEnd   = cycleStart + cycle
)

// tabulate lists a location's changes of clocks, to a little past the end of the first cycle.
func tabulate(location *time.Location) *Zone {
	offsetAt := func(t time.Time) int64 {
		_, seconds := t.Zone()
		return int64(seconds) * 1_000_000
	}
	at := time.Date(1000, 1, 1, 0, 0, 0, 0, location)
	offsets := []int64{offsetAt(at)}
	var changes []int64
	for at.UnixMicro() < cycleEnd+2*day {
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(at) { // under a yearly rule, package time ends a leap year a day early
			end = at.Add(24 * time.Hour)
		}
		at = end
		if offset := offsetAt(at); offset != offsets[len(offsets)-1] {
			offsets = append(offsets, offset)
			changes = append(changes, at.UnixMicro())
		}
	}
	return newZone(location.String(), offsets, changes)
}

func newZone(name string, offsets, changes []int64) *Zone {
	wallChanges := make([]int64, len(changes))
	for i, change := range changes {
		wallChanges[i] = change + offsets[i+1]
	}
	return &Zone{name, offsets, newTimeline(changes), newTimeline(wallChanges)}
}

// timeline finds the period that a time lies in, by direct indexing. A time in mid-April is shifted to its slot, which
// may have started in winter time. That period ended in March, so one step along ends leads to summer time.
type timeline struct {
	ends []int64 // of each period
	// slots has the period in which each stretch of 51 days starts, counting those from firstSlot.
	slots     []uint16
	firstSlot int64
}

const slotBits = 42

func newTimeline(changes []int64) timeline {
	t := timeline{ends: append(changes, math.MaxInt64), slots: []uint16{0}}
	if len(changes) > 0 {
		t.firstSlot = changes[0]>>slotBits - 1
	}
	for period, change := range changes {
		for (t.firstSlot+int64(len(t.slots)))<<slotBits < change {
			t.slots = append(t.slots, uint16(period))
		}
	}
	return t
}

// inFirstCycle moves a time that is beyond the tables back by whole cycles.
func inFirstCycle(micros int64) int64 {
	if micros >= cycleEnd {
		return cycleStart + (micros-cycleStart)%cycle
	}
	return micros
}

// period takes a time before cycleEnd.
func (t *timeline) period(micros int64) int {
	period := int(t.slots[min(max(micros>>slotBits-t.firstSlot, 0), int64(len(t.slots)-1))])
	for micros >= t.ends[period] {
		period++
	}
	return period
}

func (z *Zone) String() string { return z.name }

// IsFixed reports whether the zone's clocks never change.
func (z *Zone) IsFixed() bool { return len(z.offsets) == 1 }

// IsUTC reports whether the zone's clocks always show UTC, or it is nil.
func (z *Zone) IsUTC() bool { return z == nil || z.IsFixed() && z.offsets[0] == 0 }

// Offset returns how far the clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	return z.offsets[z.byInstant.period(inFirstCycle(instant))]
}

// WallClock returns what the clocks show at an instant.
func (z *Zone) WallClock(instant int64) int64 { return instant + z.Offset(instant) }

// WallClocks is [Zone.WallClock] for as many instants as there is room for.
func (z *Zone) WallClocks(walls, instants []int64) {
	offsets := z.offsets
	periods := z.byInstant
	for i, instant := range instants[:len(walls)] {
		walls[i] = instant + offsets[periods.period(inFirstCycle(instant))]
	}
}

// Instant returns when the clocks show a time. If they do so twice, that is the second time. If they skip it, it is
// when they would have shown it.
func (z *Zone) Instant(wall int64) int64 {
	return wall - z.offsets[z.byWallClock.period(inFirstCycle(wall))]
}

// Earliest returns when the clocks first reach or pass a time.
func (z *Zone) Earliest(wall int64) int64 {
	folded := inFirstCycle(wall)
	period := z.byWallClock.period(folded)
	if period > 0 && folded-z.offsets[period-1] < z.byInstant.ends[period-1] {
		period--
	}
	return min(folded-z.offsets[period], z.byInstant.ends[period]) + (wall - folded)
}
