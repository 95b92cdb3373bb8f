package aggregate

import (
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

var runningDistinct = &primitive{counts: true, growing: true}

// distinctCounts is count(DISTINCT x) after each row. Unlike a bag it cannot spill, since each row needs its answer at once.
type distinctCounts struct {
	memory Memory
	sets   []*distinctSet // by slot, or nil
	packed []byte
}

type distinctSet struct {
	values      map[string]struct{}
	bytes, held int64
	// owner frees it. That is the state to which it was last moved.
	owner *distinctCounts
}

func (s *distinctCounts) Reset(n int) {
	for _, set := range s.sets {
		if set != nil && set.owner == s && set.held > 0 {
			s.memory.Release(set.held)
		}
	}
	clear(s.sets)
	s.sets = vector.Resized(s.sets, n)
}

func (s *distinctCounts) Grow(n int) { s.sets = vector.Resized(s.sets, n) }

func (s *distinctCounts) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	if running != nil {
		running.Reset(vector.Int, len(slots))
	}
	for i, slot := range slots {
		if s.sets[slot] == nil {
			s.sets[slot] = &distinctSet{values: map[string]struct{}{}, owner: s}
		}
		if !args[0].IsNull(i) {
			s.packed = vector.Pack(s.packed[:0], args[0], i)
			if err := s.add(s.sets[slot]); err != nil {
				return err
			}
		}
		if running != nil {
			running.Ints[i] = int64(len(s.sets[slot].values))
		}
	}
	return nil
}

func (s *distinctCounts) add(set *distinctSet) error {
	const entryBytes, step = 48, 64 * mem.KiB
	if _, known := set.values[string(s.packed)]; known {
		return nil
	}
	set.values[string(s.packed)] = struct{}{}
	if set.bytes += int64(len(s.packed)) + entryBytes; set.bytes-set.held < step {
		return nil
	}
	if !s.memory.TryHold(set.bytes - set.held) {
		return diag.New(diag.ErrBudget, "a running count(DISTINCT) keeps a group's values, and %d are too many for the memory budget", len(set.values)).
			WithHint("raise the budget, or count them FOR EACH GROUP, where they spill")
	}
	set.held = set.bytes
	return nil
}

func (*distinctCounts) Keep([]int32, []*vector.Vector) {}

func (s *distinctCounts) Read(slots []int32, out *vector.Vector) error {
	out.Reset(vector.Int, len(slots))
	for i, slot := range slots {
		if out.Ints[i] = 0; s.sets[slot] != nil {
			out.Ints[i] = int64(len(s.sets[slot].values))
		}
	}
	return nil
}

func (s *distinctCounts) Move(slot int, from State, fromSlot int) {
	source := from.(*distinctCounts)
	if s.sets[slot] = source.sets[fromSlot]; s.sets[slot] != nil {
		s.sets[slot].owner, source.sets[fromSlot] = s, nil
	}
}

func (s *distinctCounts) Bytes() int { return 8 * len(s.sets) }
