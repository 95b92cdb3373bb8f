package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Some aggregates need all their values, which can still be gathered by group before a sort. That then moves one long row
// in place of many. A holistic aggregate of one number takes them in any order. Lists and texts are concatenated, in order.

var (
	gathering = &primitive{growing: true, newState: func(*Aggregate) State { return new(gathered) }}
	unpacking = &primitive{growing: true}
)

// Gathering returns the aggregate that packs the values of part of a group for [Aggregate.OverGathered], or nil.
// If it [Aggregate.IsOrdered], each part must be of rows that follow each other.
func (a *Aggregate) Gathering() *Aggregate {
	switch {
	case a.single:
		return newAggregate("gather", types.Bytes, gathering, a.Args[0])
	case a.Collects():
	case a.primitive == listing, a.primitive == concatenating && a.Args[1].IsConstant():
		return a
	}
	return nil
}

// OverGathered returns the aggregate that gives a's result from those of [Aggregate.Gathering].
func (a *Aggregate) OverGathered(parts *expr.Expr) *Aggregate {
	switch a.primitive {
	case listing:
		return newAggregate(a.Name, a.Type, concatenating, parts, expr.Null(types.String))
	case concatenating:
		return newAggregate(a.Name, a.Type, concatenating, parts, a.Args[1])
	}
	over := newAggregate(a.String()+" of ", a.Type, unpacking, parts)
	over.whole = a
	return over
}

// slotLog takes numbers for any slots, and then sorts them by slot. That touches less memory than a list for each slot.
type slotLog struct {
	slots          []int32
	values, sorted []int64
	ends           []int // by slot: of its values in sorted
	present        present[int64]
}

func (l *slotLog) clear() {
	l.slots = l.slots[:0]
	l.values = l.values[:0]
	l.sorted = l.sorted[:0]
}

// add skips the rows where in is NULL.
func (l *slotLog) add(slots []int32, values []int64, in *vector.Vector) {
	slots, values = l.present.of(slots, values, in)
	if room := len(l.slots) + len(slots); room > cap(l.slots) { // append would grow them by a quarter at a time
		l.slots = slices.Grow(l.slots, room)
		l.values = slices.Grow(l.values, room)
	}
	l.slots = append(l.slots, slots...)
	l.values = append(l.values, values...)
}

// sort is a counting sort among so many slots.
func (l *slotLog) sort(count int) {
	l.ends = vector.Resized(l.ends, count)
	l.sorted = vector.Resized(l.sorted, len(l.values))
	next := l.ends
	sorted := l.sorted
	values := l.values[:len(l.slots)]
	clear(next)
	for _, slot := range l.slots {
		next[slot]++
	}
	start := 0
	for slot, size := range next {
		next[slot] = start
		start += size
	}
	for i, slot := range l.slots {
		sorted[next[slot]] = values[i]
		next[slot]++
	}
}

// of returns a slot's values, once they are sorted.
func (l *slotLog) of(slot int) []int64 {
	if slot == 0 {
		return l.sorted[:l.ends[0]]
	}
	return l.sorted[l.ends[slot-1]:l.ends[slot]]
}

func (l *slotLog) bytes() int { return 20 * len(l.values) }

// gathered is the state of [gathering].
type gathered struct {
	log      slotLog
	count    int
	isSorted bool
	scratch  vector.Vector
}

func (s *gathered) Reset(n int) {
	s.log.clear()
	s.count = n
	s.isSorted = false
}

func (s *gathered) Grow(n int) { s.count = n }

func (s *gathered) Update(slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	s.log.add(slots, sortkey.ToIntegers(args[0], &s.scratch), args[0])
	return nil
}

func (*gathered) Keep([]int32, []*vector.Vector) {}

func (s *gathered) Read(slots []int32, out *vector.Vector) error {
	if !s.isSorted {
		s.log.sort(s.count)
		s.isSorted = true
	}
	out.Reset(vector.String, len(slots))
	for i, slot := range slots {
		values := s.log.of(int(slot))
		packed := out.Room(8 * len(values))
		for _, value := range values {
			packed = binary.LittleEndian.AppendUint64(packed, uint64(value))
		}
		out.Strings[i] = out.Keep(packed)
	}
	return nil
}

func (*gathered) Move(int, State, int) { panic("aggregate: only a hash table gathers values") }

func (s *gathered) Bytes() int { return s.log.bytes() + 8*s.count }

// gatheredBag is a bag whose rows are gathered values.
type gatheredBag struct{ *bag[int64] }

func (b gatheredBag) Update(slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	for i, slot := range slots {
		if args[0].IsNull(i) {
			continue
		}
		group := b.group(slot)
		before := len(group.items)
		group.items = b.unpack(group.items, vector.BorrowBytes(args[0].Strings[i]))
		if err := b.account(group, group.items[before:]); err != nil {
			return err
		}
	}
	return nil
}

func (b gatheredBag) Move(slot int, from State, fromSlot int) {
	b.bag.Move(slot, from.(gatheredBag).bag, fromSlot)
}
