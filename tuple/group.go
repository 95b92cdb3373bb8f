package tuple

import (
	"iter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/vector"
)

// Group is the rows of all inputs that share a key, in sort order. They stream past once, and are
// never loaded whole. A Group is valid until the reducer returns, which it may do before its last row.
type Group rowio.Group

// Key returns the group's keys as a row, which is valid as long as the group.
func (g *Group) Key() Row { return Row((*rowio.Group)(g).Key()) }

// All returns the group's rows. A second pass fails the query.
func (g *Group) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for s := (*rowio.Group)(g).BeginPass(); s.HasRow(); {
			cursors, inputs, rows := s.TakeRows()
			for i, input := range inputs {
				s.CheckStopped()
				c := cursors[input]
				more := yield(Row(c.MoveTo(int(rows[i]))))
				c.Expire()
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
		for s := (*rowio.Group)(g).BeginPass(); s.HasRow(); {
			s.CheckStopped()
			c, first, count := s.TakeRun()
			more := yield(Slice{Row(c.MoveTo(first)), count})
			c.Expire()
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
	c := s.first.cursor()
	return must(vector.LentRecord(c.Schema.Arrow(), c.Columns, c.Row, c.Row+s.len))
}

// BorrowColumn returns a field of all the rows of a slice without a copy. The result is valid only as
// long as the slice, and must not be changed. The field must have no NULLs, and be floating to be read as float64.
func BorrowColumn[T int64 | float64 | string](h *Handle[T], s Slice) []T {
	c := s.first.cursor()
	i := h.index(c.Input)
	column := c.Columns[i]
	for row := c.Row; row < c.Row+s.len && column.HasNulls(); row++ {
		if column.IsNull(row) {
			panic(nullField(c.Input, i))
		}
	}
	if column.Class() != vector.ClassOf[T]() {
		panic(diag.User("%s.%s is of type %s, and cannot be borrowed as %T", c.Name, h.name, c.Schema[i].Type, *new(T)))
	}
	return vector.Values[T](column)[c.Row : c.Row+s.len : c.Row+s.len]
}
