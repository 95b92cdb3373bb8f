package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/vector"
)

var joining = &primitive{ordered: true, growing: true, newState: func(*Aggregate) State { return new(joined) }}

// joined appends to a buffer for each slot, which is nil before its first value. Each running result is a prefix
// of that, and costs no copy.
type joined struct {
	texts [][]byte
	bytes int
}

func (s *joined) Reset(n int) {
	clear(s.texts)
	s.texts, s.bytes = s.texts[:0], 0
	s.Grow(n)
}

func (s *joined) Grow(n int) { s.texts = append(s.texts, make([][]byte, n-len(s.texts))...) }

func (s *joined) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	values, separators := args[0], args[1]
	if running != nil {
		running.Reset(vector.String, len(slots))
	}
	for i, slot := range slots {
		if text := s.texts[slot]; !values.IsNull(i) {
			before := len(text)
			if text == nil {
				text = []byte{}
			} else if !separators.IsNull(i) {
				text = append(text, separators.Strings[i]...)
			}
			s.texts[slot] = append(text, values.Strings[i]...)
			s.bytes += len(s.texts[slot]) - before
			if err := expr.CheckTextSize(len(s.texts[slot])); err != nil {
				return err
			}
		}
		if running != nil {
			s.read(running, i, slot)
		}
	}
	return nil
}

func (s *joined) read(out *vector.Vector, row int, slot int32) {
	out.Strings[row] = vector.Borrow(s.texts[slot])
	out.SetNullIf(row, s.texts[slot] == nil)
}

func (*joined) Keep([]int32, []*vector.Vector) {}

func (s *joined) Read(slots []int32, out *vector.Vector) error {
	out.Reset(vector.String, len(slots))
	for i, slot := range slots {
		s.read(out, i, slot)
	}
	return nil
}

func (s *joined) Move(slot int, from State, fromSlot int) {
	s.texts[slot] = from.(*joined).texts[fromSlot]
}

func (s *joined) Bytes() int { return s.bytes + 24*len(s.texts) }
