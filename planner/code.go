package planner

import (
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Code is a mapper or reducer written in Go.
type Code struct {
	NewMapper  func() tuple.Mapper
	NewReducer func() tuple.Reducer
	Parallel   bool
	// Outputs has the main one first. Each goes to its target, or if that is nil, on into the plan.
	Outputs []tuple.Output
	Targets []*table.Spec
}

// RunsSideBySide reports whether a reducer's groups may go to several of its kind. It makes one to see.
func (c *Code) RunsSideBySide() bool { return c.Parallel && !c.NewReducer().HasHooks() }

// Map runs a mapper. Its rows leave through ports.
type Map struct {
	Input Node
	Name  string // of the input
	Code  *Code
	Ports []*Port // by output, or nil
}

// Port is one output of a mapper. All the ports of a mapper are inputs of one co-group.
type Port struct {
	Map    *Map
	Output int
	fields []table.Column
	owned  Node // the mapper, in its first port only, so that the plan stays a tree
}

// Columns returns none: a mapper's columns are those of its ports.
func (*Map) Columns() []table.Column { return nil }

// Columns returns those of the output.
func (n *Port) Columns() []table.Column { return n.fields }

// Children returns the input.
func (n *Map) Children() []*Node { return []*Node{&n.Input} }

// Children returns the mapper, or for a further port, none.
func (n *Port) Children() []*Node {
	if n.owned == nil {
		return nil
	}
	return []*Node{&n.owned}
}

func (*Map) exprs() []**expr.Expr  { return nil }
func (*Port) exprs() []**expr.Expr { return nil }
func (n *Map) explain() *Tree      { return &Tree{Title: "Map", Details: []string{n.Code.describe()}} }

func (n *Port) explain() *Tree {
	return &Tree{Title: strings.TrimSpace("Mapped rows " + n.Map.Code.Outputs[n.Output].Name), Details: []string{"columns: " + table.Schema(n.fields).String()}}
}

func (c *Code) describe() string {
	text := "Go code, on one thread"
	if c.Parallel {
		text = "Go code, on every thread"
	}
	for i, target := range c.Targets {
		if target != nil {
			text += "; " + c.Outputs[i].Name + " INTO " + diag.Quote(target.Paths[0])
		}
	}
	return text
}
