package logical

import (
	"github.com/pql/pql/internal/expr"
)

// Substitution gives expressions for some columns.
type Substitution map[int]*expr.Expr

// Substituting returns the substitution of exprs[i] for columns[i].
func Substituting(columns []Column, exprs []*expr.Expr) Substitution {
	s := make(Substitution, len(columns))
	for i, column := range columns {
		s[column.Index] = exprs[i]
	}
	return s
}

// Inlining returns the substitution of each definition's expression for its column.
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
