package expr

import (
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Cell is a value that is computed after planning, but before any expression reads it.
type Cell struct {
	Value *vector.Vector // one row
	expr  *Expr
}

// NewCell returns a cell that holds NULL.
func NewCell(t types.Type, label string) *Cell {
	c := &Cell{Value: vector.NullOf(t)}
	c.expr = &Expr{Op: OpCell, Name: label, Type: t, Cell: c}
	return c
}

// Expr returns the expression that reads the cell.
func (c *Cell) Expr() *Expr { return c.expr }

// Resolved returns e with the values that its cells have now, folded.
func (e *Expr) Resolved() *Expr {
	return Fold(e.Rewrite(func(part *Expr) *Expr {
		if part.Op != OpCell {
			return nil
		}
		return Constant(part.Type, part.Cell.Value)
	}))
}

var positionFunc = &Function{Name: "position", Risk: Volatile, Spell: func(*Expr, []string) string { return "input order" }}

// PositionType is that of [Position].
var PositionType = types.Decimal(types.MaxPrecision, 0)

// Position returns a number that grows from each row of an input to the next. On a cluster, slice holds the task's number.
func Position(slice *Cell) *Expr {
	return (&Expr{Op: OpPosition, Func: positionFunc, Type: PositionType, Args: []*Expr{slice.Expr()}, own: Volatile}).sealed()
}
