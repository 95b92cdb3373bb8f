package aggregate

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	concatenating = &primitive{ordered: true, growing: true, newHolding: newConcatenation(appendText)}
	listing       = &primitive{ordered: true, growing: true, keepsNulls: true, newHolding: newConcatenation(appendElement)}
)

func bindStringAgg(b *binder) *expr.Expr {
	separator := expr.Text(",")
	if len(b.args) == 2 {
		separator = b.want(1, types.String)
		if expr.Fold(b.call.Args[1]).IsNull() {
			b.args[0] = expr.Null(types.String)
		}
	}
	return b.use("string_agg", types.String, concatenating, b.Keep(expr.Cast(b.args[0], types.String, false)), separator)
}

// bindList keeps NULLs, so a second argument marks the rows that a filter takes.
func bindList(b *binder) *expr.Expr {
	args := []*expr.Expr{expr.Settled(b.args[0])}
	if b.call.Filter != nil {
		args = append(args, b.filtered(expr.Bool(true)))
	}
	return b.use("list", types.ListOf(args[0].Type), listing, args...)
}

// appender adds a row to a slot's buffer, which is nil before its first value.
type appender func(buffer []byte, args []*vector.Vector, row int) []byte

func appendText(text []byte, args []*vector.Vector, row int) []byte {
	values, separators := args[0], args[1]
	switch {
	case values.IsNull(row):
		return text
	case text == nil:
		text = []byte{}
	case !separators.IsNull(row):
		text = append(text, separators.Strings[row]...)
	}
	return append(text, values.Strings[row]...)
}

func appendElement(list []byte, args []*vector.Vector, row int) []byte {
	if len(args) > 1 && args[1].IsNull(row) {
		return list
	}
	return vector.Pack(list, args[0], row)
}

// concatenation appends to a buffer for each slot. Each running result is a prefix of that, and costs no copy.
// It cannot spill, since a result is one value.
type concatenation struct {
	reservation
	name    string
	append  appender
	buffers [][]byte
}

func newConcatenation(add appender) func(*Aggregate, Memory) State {
	return func(a *Aggregate, memory Memory) State {
		return &concatenation{memory: memory, name: a.Name, append: add}
	}
}

func (s *concatenation) Reset(n int) {
	s.release()
	clear(s.buffers)
	s.buffers = s.buffers[:0]
	s.Grow(n)
}

func (s *concatenation) Grow(n int) {
	s.buffers = append(s.buffers, make([][]byte, n-len(s.buffers))...)
}

func (s *concatenation) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	const free = 2 * mem.MiB
	const hint = "group by more keys, or sort the rows with ORDER BY and leave them as rows"
	if running != nil {
		running.Reset(vector.String, len(slots))
	}
	for i, slot := range slots {
		buffer := s.append(s.buffers[slot], args, i)
		s.bytes += len(buffer) - len(s.buffers[slot])
		s.buffers[slot] = buffer
		if len(buffer) > mem.MaxRowBytes {
			return diag.New(diag.ErrData, "a result of %s would be larger than the limit of %s", s.name, mem.FormatSize(mem.MaxRowBytes)).WithHint(hint)
		}
		if s.bytes > free && !s.fits(free) {
			return diag.New(diag.ErrBudget, "a result of %s is one value, which cannot spill, and is too large for the memory budget", s.name).
				WithHint(hint + "; or raise the budget")
		}
		if running != nil {
			s.read(running, i, slot)
		}
	}
	return nil
}

func (s *concatenation) read(out *vector.Vector, row int, slot int32) {
	out.Strings[row] = vector.Borrow(s.buffers[slot])
	out.SetNullIf(row, s.buffers[slot] == nil)
}

func (*concatenation) Keep([]int32, []*vector.Vector) {}

func (s *concatenation) Read(slots []int32, out *vector.Vector) error {
	out.Reset(vector.String, len(slots))
	for i, slot := range slots {
		s.read(out, i, slot)
	}
	return nil
}

func (s *concatenation) Move(slot int, from State, fromSlot int) {
	source := from.(*concatenation)
	s.buffers[slot] = source.buffers[fromSlot]
	s.takeOver(&source.reservation, len(s.buffers[slot]))
}

func (s *concatenation) Bytes() int { return s.bytes + 24*len(s.buffers) }
