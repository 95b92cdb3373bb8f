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

// Meets reports whether e reads any column in s.
func (s ColumnSet) Meets(e *expr.Expr) (meets bool) {
	e.Columns(func(id int) { meets = meets || s[id] })
	return meets
}

// Among returns those of some columns that are in s.
func (s ColumnSet) Among(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column Column) bool { return !s.Has(column) })
}

// Substitution gives expressions for some columns.
type Substitution map[int]*expr.Expr

// Substituting returns the one that puts each of some expressions for the column at its place.
func Substituting(columns []Column, exprs []*expr.Expr) Substitution {
	s := make(Substitution, len(columns))
	for i, column := range columns {
		s[column.Index] = exprs[i]
	}
	return s
}

// Inlining returns the one that puts what they hold for some columns.
func Inlining(definitions []Definition) Substitution {
	return Substituting(At(definedBy(definitions)), At(exprsOf(definitions)))
}

// In returns e with the substitution made.
func (s Substitution) In(e *expr.Expr) *expr.Expr {
	if len(s) == 0 {
		return e
	}
	return e.Replace(func(column Column) *expr.Expr {
		if replacement := s[column.Index]; replacement != nil {
			return replacement
		}
		return column
	})
}

// InNode makes the substitution in a node's own expressions.
func (s Substitution) InNode(node Node) {
	for _, e := range node.Exprs() {
		*e = s.In(*e)
	}
}

// InTree makes the substitution in a node and all under it.
func (s Substitution) InTree(node Node) { Walk(&node, func(place *Node) { s.InNode(*place) }) }

// Substitute puts other columns for some, wherever the plan reads them.
func (p *Plan) Substitute(s Substitution) {
	if len(s) == 0 {
		return
	}
	p.Walk(func(place *Node) {
		s.InNode(*place)
		if scan, ok := (*place).(*SharedScan); ok {
			scan.Sources = Each(scan.Sources, s.In)
		}
	})
	p.Outputs[0].Columns = Each(p.Outputs[0].Columns, s.In)
	for _, scalar := range p.Scalars {
		scalar.Column = s.In(scalar.Column)
	}
}
