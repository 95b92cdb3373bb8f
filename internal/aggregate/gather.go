package aggregate

import (
	"encoding/binary"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// A holistic aggregate of one number needs all its values, but in no order. So they can be gathered by group
// before a sort, which then moves one long row in place of many.

var (
	gathering = &primitive{growing: true, newState: func(*Aggregate) State { return new(gathered) }}
	unpacking = &primitive{growing: true}
)

// Gathering returns the aggregate that packs the values of part of a group for [Aggregate.OverGathered], or nil.
func (a *Aggregate) Gathering() *Aggregate {
	if !a.single {
		return nil
	}
	return newAggregate("gather", tuple.Bytes, gathering, a.Args[0])
}

// OverGathered returns the aggregate that gives a's result from those of [Aggregate.Gathering].
func (a *Aggregate) OverGathered(parts *expr.Expr) *Aggregate {
	over := newAggregate(a.String()+" of ", a.Type, unpacking, parts)
	over.whole = a
	return over
}

// gathered logs its rows, and sorts them by slot when it is first read. That touches less memory than a list for each slot.
type gathered struct {
	slots  []int32
	values []int64
	ends   []int // by slot: of its values in sorted
	sorted []byte

	present present[int64]
	scratch vector.Vector
}

func (s *gathered) Reset(n int) {
	s.slots, s.values, s.ends, s.sorted = s.slots[:0], s.values[:0], s.ends[:0], s.sorted[:0]
	s.Grow(n)
}

func (s *gathered) Grow(n int) { s.ends = vector.Resized(s.ends, n) }

func (s *gathered) Update(slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	slots, values := s.present.of(slots, sortkey.ToIntegers(args[0], &s.scratch), args[0])
	s.slots = append(s.slots, slots...)
	s.values = append(s.values, values...)
	return nil
}

func (*gathered) Keep([]int32, []*vector.Vector) {}

// sort is a counting sort.
func (s *gathered) sort() {
	next := s.ends
	clear(next)
	for _, slot := range s.slots {
		next[slot] += 8
	}
	start := 0
	for slot, size := range next {
		next[slot] = start
		start += size
	}
	s.sorted = vector.Resized(s.sorted, start)
	for i, slot := range s.slots {
		binary.LittleEndian.PutUint64(s.sorted[next[slot]:], uint64(s.values[i]))
		next[slot] += 8
	}
}

func (s *gathered) Read(slots []int32, out *vector.Vector) error {
	if len(s.sorted) == 0 {
		s.sort()
	}
	out.Reset(vector.String, len(slots))
	for i, slot := range slots {
		start := 0
		if slot > 0 {
			start = s.ends[slot-1]
		}
		out.Strings[i] = vector.Borrow(s.sorted[start:s.ends[slot]])
	}
	return nil
}

func (*gathered) Move(int, State, int) { panic("aggregate: only a hash table gathers values") }

func (s *gathered) Bytes() int { return 20*len(s.values) + 8*len(s.ends) }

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
