package expr

import (
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Cell is a value that is computed after planning, but before any expression reads it.
type Cell struct {
	Value *vector.Vector // one row
	expr  *Expr
}

// NewCell returns a cell that holds NULL.
func NewCell(t tuple.Type, label string) *Cell {
	c := &Cell{Value: tuple.NullOf(t), expr: &Expr{Op: OpCall, Name: "subquery", identity: new(byte)}}
	c.expr.Args = []*Expr{{Op: OpConstant, Name: label, Type: tuple.Null, Value: vector.Of[int64](0)}}
	c.expr.returns(t, func(out *vector.Vector, _ []*vector.Vector) error {
		out.Repeat(c.Value, out.Len())
		return nil
	})
	return c
}

// Expr returns the expression that reads the cell.
func (c *Cell) Expr() *Expr { return c.expr.measured() }
