package logical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/tuple"
)

// Code is a mapper or reducer written in Go.
type Code struct {
	NewMapper  func() tuple.Mapper
	NewReducer func() tuple.Reducer
	Parallel   bool
	// Outputs has the main one first. Each goes to its target, or if that is nil, on into the plan.
	Outputs []types.NamedSchema
	Targets []*table.Spec
}

// RunsSideBySide reports whether a reducer's groups may go to several of its kind. It makes one to see.
func (c *Code) RunsSideBySide() bool { return c.Parallel && !c.NewReducer().HasHooks() }

// Mapper is one run of a mapper. All its outputs are inputs of one co-group.
type Mapper struct {
	Code *Code
	// Input names the values that it is given.
	Input types.NamedSchema
}

// Map is one output of a mapper. Only the first has the mapper's input, so that the plan stays a tree.
type Map struct {
	*Mapper
	Output int
	Own    []Column
	Source Node
	Values []*expr.Expr
}

func (n *Map) Columns() []Column    { return n.Own }
func (n *Map) Exprs() []**expr.Expr { return places(n.Values) }
func (n *Map) Defines() []*Column   { return places(n.Own) }

func (n *Map) Inputs() []*Node {
	if n.Source == nil {
		return nil
	}
	return []*Node{&n.Source}
}

func (n *Map) clone() Node {
	return &Map{n.Mapper, n.Output, slices.Clone(n.Own), n.Source, slices.Clone(n.Values)}
}
