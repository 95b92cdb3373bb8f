package tuple

import (
	"iter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/vector"
)

// Group is the rows of all inputs that share a key, in sort order. They stream past once, and are
// never loaded whole. A Group is valid until the reducer returns, which it may do before its last row.
type Group struct {
	stream *Stream
	stamp  uint64 // of its key
}

// Key returns the group's keys as a row, which is valid as long as the group.
func (g *Group) Key() Row {
	if g.stream == nil || g.stream.keys.stamp != g.stamp {
		panic(staleRow())
	}
	return Row{&g.stream.keys, g.stamp}
}

func (g *Group) beginPass() *Stream {
	g.Key()
	if g.stream.passed {
		panic(misuse("a group was read twice, but its rows stream past only once").WithHint("keep what you need from the first pass"))
	}
	g.stream.passed = true
	return g.stream
}

// All returns the group's rows. A second pass fails the query.
func (g *Group) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for s := g.beginPass(); s.hasRow(); {
			start, end := s.place, int(s.chunk.Ends[s.group])
			s.place = end
			views, rows := s.views, s.chunk.Rows[start:end]
			for i, input := range s.chunk.Inputs[start:end] {
				s.checkStopped()
				v := views[input]
				s.clock++
				v.row, v.stamp = int(rows[i]), s.clock
				more := yield(Row{v, v.stamp})
				v.stamp = 0
				if !more {
					return
				}
			}
		}
	}
}

// Slices returns the group's rows in runs from one input, for work on whole columns. It counts as the
// group's one pass.
func (g *Group) Slices() iter.Seq[Slice] {
	return func(yield func(Slice) bool) {
		for s := g.beginPass(); s.hasRow(); {
			s.checkStopped()
			input, start := s.chunk.Inputs[s.place], s.place
			for end := int(s.chunk.Ends[s.group]); s.place < end && s.chunk.Inputs[s.place] == input; {
				s.place++
			}
			v := s.views[input]
			s.clock++
			v.row, v.stamp = int(s.chunk.Rows[start]), s.clock
			more := yield(Slice{Row{v, v.stamp}, s.place - start})
			v.stamp = 0
			if !more {
				return
			}
		}
	}
}

// Slice is consecutive rows of one input. It is valid until the next one.
type Slice struct {
	first Row
	len   int
}

// Len returns the number of rows.
func (s Slice) Len() int { return s.len }

// From reports whether the rows are from the named input.
func (s Slice) From(input string) bool { return s.first.From(input) }

// Record returns the rows as an Arrow record, which stays valid and need not be released. Its 64-bit columns are not copied.
func (s Slice) Record() arrow.Record {
	v := s.first.current()
	record, err := vector.LentRecord(v.schema.Arrow(), v.columns, v.row, v.row+s.len)
	if err != nil {
		panic(err)
	}
	return record
}

// BorrowColumn returns a field of all the rows of a slice without a copy. The result is valid only as
// long as the slice, and must not be changed. The field must have no NULLs, and be floating to be read as float64.
func BorrowColumn[T int64 | float64 | string](h *Handle[T], s Slice) []T {
	v := s.first.current()
	i := h.index(v.shape)
	column := v.columns[i]
	for row := v.row; row < v.row+s.len && column.HasNulls(); row++ {
		(&view{shape: v.shape, columns: v.columns, row: row}).present(i)
	}
	if column.Class() != vector.ClassOf[T]() {
		panic(misuse("%s.%s is of type %s, and cannot be borrowed as %T", v.name, h.name, v.schema[i].Type, *new(T)))
	}
	return vector.Values[T](column)[v.row : v.row+s.len : v.row+s.len]
}
