package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

// inChoice is one that is written in an IN, or else an element of a list that a Go program gave for one.
type inChoice struct {
	written *dsl.Expr
	list    *givenList // or nil
	row     int
}

type givenList struct {
	element types.Type
	values  *vector.Vector
}

func (c inChoice) syntax() *dsl.Expr {
	if c.list == nil {
		return c.written
	}
	value := new(vector.Vector)
	value.Save(c.list.values, c.row)
	return &dsl.Expr{Kind: dsl.ExprValue, Type: c.list.element, Value: value, Span: c.written.Span}
}

func isGiven(e *dsl.Expr) bool { return e.Kind == dsl.ExprParam || e.Kind == dsl.ExprValue }

func isNoLiteral(e *dsl.Expr) bool {
	return e.Kind != dsl.ExprNumber && e.Kind != dsl.ExprString && e.Kind != dsl.ExprNull && !isGiven(e)
}

// bindIn binds an IN whose first argument is bound already.
func (s Scope) bindIn(names resolver, sought *expr.Expr, written []*dsl.Expr, traits expr.Traits) (*expr.Expr, error) {
	choices, err := s.inChoices(sought.Type, written)
	if err != nil {
		return nil, err
	}
	var placeholder *diag.Error
	bindSome := func(from, to int) ([]*expr.Expr, error) {
		bound, found, err := s.arguments(names, logical.Each(choices[from:to], inChoice.syntax), traits)
		placeholder = cmp.Or(placeholder, found)
		return s.environment().ReadBeside(sought, bound), err
	}
	if len(choices) > 0 && !slices.ContainsFunc(written, isNoLiteral) {
		return expr.InByParts(sought, len(choices), bindSome)
	}
	all, err := bindSome(0, len(choices))
	if err != nil {
		return nil, err
	}
	bound, err := expr.Call("in", append([]*expr.Expr{sought}, all...)...)
	if err != nil && placeholder != nil { // which tells why a column is text
		return nil, placeholder
	}
	return bound, err
}

// inChoices lets a given list stand for its elements, unless what is sought is such a list too.
func (s Scope) inChoices(sought types.Type, written []*dsl.Expr) ([]inChoice, error) {
	choices := make([]inChoice, 0, len(written))
	for _, e := range written {
		list, err := s.listFor(sought, e)
		if err != nil {
			return nil, err
		}
		if list == nil {
			choices = append(choices, inChoice{written: e})
			continue
		}
		for row := range list.values.Len() {
			choices = append(choices, inChoice{e, list, row})
		}
	}
	return choices, nil
}

// listFor returns nil for what is one choice.
func (s Scope) listFor(sought types.Type, e *dsl.Expr) (*givenList, error) {
	if !isGiven(e) {
		return nil, nil
	}
	given, err := s.constant(e)
	if err != nil || listDepth(given.Type) <= listDepth(sought) {
		return nil, err
	}
	element, _ := given.Type.Element()
	values, _, err := new(vector.Parts).Elements(given.Value, element.Class())
	return &givenList{element, values}, err
}

func listDepth(t types.Type) int {
	element, isList := t.Element()
	if !isList {
		return 0
	}
	return 1 + listDepth(element)
}
