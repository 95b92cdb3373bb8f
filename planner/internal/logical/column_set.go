package logical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// ColumnSet is a set of columns, by their identities.
type ColumnSet map[int]bool

// SetOf returns the columns that some expressions read.
func SetOf(exprs ...*expr.Expr) ColumnSet { return ColumnSet{}.Add(exprs...) }

// Add adds the columns that some expressions read, and returns s.
func (s ColumnSet) Add(exprs ...*expr.Expr) ColumnSet {
	for _, e := range exprs {
		e.Columns(func(id int) { s[id] = true })
	}
	return s
}

// Has reports whether a column is in s.
func (s ColumnSet) Has(column Column) bool { return s[column.Index] }

// Covers reports whether e reads only columns in s.
func (s ColumnSet) Covers(e *expr.Expr) bool {
	all := true
	e.Columns(func(id int) { all = all && s[id] })
	return all
}

// Overlaps reports whether e reads any column in s.
func (s ColumnSet) Overlaps(e *expr.Expr) (meets bool) {
	e.Columns(func(id int) { meets = meets || s[id] })
	return meets
}

// Among returns those of some columns that are in s.
func (s ColumnSet) Among(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column Column) bool { return !s.Has(column) })
}

// IndexOf returns the index of a column among some, or -1.
func IndexOf(columns []Column, column Column) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Index == column.Index })
}

// ColumnsOf returns the columns that some expressions read, each once.
func ColumnsOf(exprs ...*expr.Expr) []Column { return ColumnSet{}.appendNew(nil, exprs) }

// appendNew appends the columns that some expressions read and s lacks, and adds them to s.
func (s ColumnSet) appendNew(columns []Column, exprs []*expr.Expr) []Column {
	for _, e := range exprs {
		e.Walk(func(part *expr.Expr) {
			if part.IsColumn() && !s.Has(part) {
				s[part.Index] = true
				columns = append(columns, part)
			}
		})
	}
	return columns
}
