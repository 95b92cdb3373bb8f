package expr

import (
	"math/bits"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// State is an aggregate's state for several groups, each in a numbered slot.
// Its strings point into the rows that it was given, until it is saved.
type State struct {
	aggregate *Aggregate
	vectors   []vector.Vector // the result, and then the rest
	texts     [][]byte        // for string_agg: the buffer that each result is the start of
	// tookNothing is set by an update that knows that it kept no string of its rows.
	tookNothing bool
}

// update folds row i of args into slot slots[i], in order. If running is not nil, it also sets row i
// of running, which starts with no NULLs, to the slot's result after that row.
type update func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error

// NewState returns a state with no slots.
func (a *Aggregate) NewState() *State {
	s := &State{aggregate: a, vectors: make([]vector.Vector, 1+len(a.extra))}
	s.Reset(0)
	return s
}

// Reset leaves n slots that have seen no rows.
func (s *State) Reset(n int) {
	s.vectors[0].Reset(s.aggregate.Type.Class(), 0)
	for i, class := range s.aggregate.extra {
		s.vectors[1+i].Reset(class, 0)
	}
	s.texts = s.texts[:0]
	s.Grow(n)
}

// Grow adds slots that have seen no rows, up to n in all.
func (s *State) Grow(n int) {
	old := s.Result().Len()
	if n == old {
		return
	}
	for i := range s.vectors {
		if n > 2*tuple.BatchRows && bits.Len(uint(n)) > bits.Len(uint(old)) {
			s.vectors[i].Resize(1 << bits.Len(uint(n))) // Go would grow it by a quarter at a time
		}
		if s.vectors[i].Resize(n); s.aggregate.startsAtZero() {
			s.vectors[i].Zero(old)
		} else {
			s.vectors[i].Clear(old)
		}
	}
	if s.aggregate.Name == "string_agg" {
		s.texts = append(s.texts, make([][]byte, n-old)...)
	}
}

// Result returns the aggregate's value in each slot.
func (s *State) Result() *vector.Vector { return &s.vectors[0] }

// Update folds row i of args into slot slots[i], in order. Unless running is nil, it becomes the
// result after each row.
func (s *State) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	if running != nil {
		running.Reset(s.Result().Class(), len(slots))
	}
	const manySlots = 1 << 18 // updates are short, and wait well enough for a nearer cache
	for i := 0; i < len(s.vectors) && s.Result().Len() > manySlots; i++ {
		s.vectors[i].Touch(slots)
	}
	return s.aggregate.update(s, slots, args, running)
}

// Save makes s a copy of one slot of from, which stays valid for good.
func (s *State) Save(from *State, slot int) {
	if len(from.texts) > 0 { // its string is its own already, and may be long
		s.Reset(1)
		s.Load(0, from, slot)
		return
	}
	for i := range s.vectors {
		s.vectors[i].Save(&from.vectors[i], slot)
	}
}

// Keep copies the strings that the last Update took from its rows, so that they live until the next
// Reset. It is for aggregates that can be merged, whose vectors each take from the argument at their place.
// It returns about how many bytes the state has.
func (s *State) Keep(slots []int32, args []*vector.Vector) (bytes int) {
	for j := range s.vectors {
		held := &s.vectors[j]
		for i := 0; j < len(args) && held.Class() == vector.String && !s.tookNothing && i < len(slots); i++ {
			if text := held.Strings[slots[i]]; vector.SameString(text, args[j].Strings[i]) {
				held.Strings[slots[i]] = held.Copy(text)
			}
		}
		bytes += held.Kept() + 16*held.Len()
	}
	return bytes
}

// Load sets a slot to a slot of from.
func (s *State) Load(slot int, from *State, fromSlot int) {
	for i := range s.vectors {
		s.vectors[i].Set(slot, &from.vectors[i], fromSlot)
	}
	if len(s.texts) > 0 {
		s.texts[slot] = from.texts[fromSlot]
	}
}
