package aggregate

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

var runningDistinct = &primitive{counts: true, growing: true, newHolding: newValueCounts}

// valueCounts counts each slot's values in a hash table, for mode, or for count(DISTINCT x) after each row.
// Unlike a bag it cannot spill, since each row may need its answer at once.
type valueCounts struct {
	aggregate *Aggregate
	memory    Memory
	groups    []*counted // by slot, or nil
	packed    []byte
}

// counted is one group's values, which are packed, and numbered as they first came.
type counted struct {
	reservation
	numbers map[string]int
	// These are only for mode.
	values    []string
	counts    []int64
	commonest int
}

func newValueCounts(a *Aggregate, memory Memory) State {
	return &valueCounts{aggregate: a, memory: memory}
}

func (s *valueCounts) Reset(n int) {
	for _, group := range s.groups {
		if group != nil {
			group.release()
		}
	}
	clear(s.groups)
	s.groups = vector.Resized(s.groups, n)
}

func (s *valueCounts) Grow(n int) { s.groups = vector.Resized(s.groups, n) }

// Update tells values apart by the last argument.
func (s *valueCounts) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	if running != nil {
		running.Reset(s.aggregate.Type.Class(), len(slots))
	}
	for i, slot := range slots {
		if !args[0].IsNull(i) {
			if s.groups[slot] == nil {
				s.groups[slot] = &counted{memory: s.memory, numbers: map[string]int{}}
			}
			if err := s.add(s.groups[slot], args, i); err != nil {
				return err
			}
		}
		if running != nil {
			s.read(running, i, s.groups[slot])
		}
	}
	return nil
}

func (s *valueCounts) add(group *counted, args []*vector.Vector, row int) error {
	const entryBytes, free = 48, 64 * mem.KiB
	s.packed = vector.Pack(s.packed[:0], args[len(args)-1], row)
	number, known := group.numbers[string(s.packed)]
	if !known {
		key := string(s.packed)
		number = len(group.numbers)
		group.numbers[key] = number
		group.bytes += len(key) + entryBytes
		if !s.aggregate.counts {
			value := key
			if len(args) > 1 {
				value = string(vector.Pack(s.packed[:0], args[0], row))
			}
			group.values = append(group.values, value)
			group.counts = append(group.counts, 0)
			group.bytes += len(value) + entryBytes/2
		}
		if !group.fits(free) {
			return s.tooMany(len(group.numbers))
		}
	}
	if !s.aggregate.counts {
		group.counts[number]++
		if lead := group.counts[number] - group.counts[group.commonest]; lead > 0 || lead == 0 && number < group.commonest {
			group.commonest = number
		}
	}
	return nil
}

func (s *valueCounts) tooMany(values int) error {
	if s.aggregate.counts {
		return diag.New(diag.ErrBudget, "a running count(DISTINCT) keeps a group's values, and %d are too many for the memory budget", values).
			WithHint("raise the budget, or count them FOR EACH GROUP, where they spill")
	}
	return diag.New(diag.ErrBudget, "mode keeps a group's values here, and %d are too many for the memory budget", values).
		WithHint("raise the budget, or GROUP BY the value too and take arg_max of it by count(*), which spills")
}

func (*valueCounts) Keep([]int32, []*vector.Vector) {}

func (s *valueCounts) read(out *vector.Vector, row int, group *counted) {
	switch {
	case s.aggregate.counts && group == nil:
		out.Ints[row] = 0
	case s.aggregate.counts:
		out.Ints[row] = int64(len(group.numbers))
	case group == nil:
		vector.Unpack(out, row, packedNull)
	default:
		vector.Unpack(out, row, group.values[group.commonest])
	}
}

var packedNull = string(vector.PackNull(nil))

func (s *valueCounts) Read(slots []int32, out *vector.Vector) error {
	out.Reset(s.aggregate.Type.Class(), len(slots))
	for i, slot := range slots {
		s.read(out, i, s.groups[slot])
	}
	return nil
}

func (s *valueCounts) Move(slot int, from State, fromSlot int) {
	source := from.(*valueCounts)
	s.groups[slot] = source.groups[fromSlot]
	source.groups[fromSlot] = nil
}

func (s *valueCounts) Bytes() int { return 8 * len(s.groups) }
