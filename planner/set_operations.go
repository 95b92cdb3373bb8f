package planner

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple/diag"
)

// setOperations combines terms from the left, but for INTERSECT, which binds tighter.
func (b *binder) setOperations(scope Scope, terms []dsl.Term) (Node, error) {
	var nodes []Node
	var loose []dsl.Term
	for _, term := range terms {
		query := term.Query
		if query == nil {
			query = &dsl.Select{Terms: []dsl.Term{{Block: term.Block}}}
		}
		node, err := b.table(scope, &dsl.Table{Query: query, Span: term.Span})
		if last := len(nodes) - 1; err == nil && term.Operation == "intersect" {
			nodes[last], err = setOperation(term, nodes[last], node)
		} else {
			nodes, loose = append(nodes, node), append(loose, term)
		}
		if err != nil {
			return nil, err
		}
	}
	result, err := nodes[0], error(nil)
	for i := 1; i < len(nodes) && err == nil; i++ {
		result, err = setOperation(loose[i], result, nodes[i])
	}
	return result, err
}

func setOperation(term dsl.Term, left, right Node) (Node, error) {
	columns, others := slices.Clone(left.Columns()), right.Columns()
	if len(columns) != len(others) {
		return nil, diag.Query(term.Span, "this side of the %s has %d columns, but the other has %d", term.Operation, len(others), len(columns))
	}
	for i := range columns {
		common, ok := expr.Common(columns[i].Type, others[i].Type)
		if !ok {
			return nil, diag.Query(term.Span, "the column %s is %s on this side of the %s, but %s on the other", columns[i].Name, others[i].Type, term.Operation, columns[i].Type).
				WithHint("cast one of them")
		}
		columns[i] = table.Column{Name: columns[i].Name, Type: common, Placeholder: cmp.Or(columns[i].Placeholder, others[i].Placeholder)}
	}
	if term.Operation != "union" {
		return compareRows(term, widened(left, columns), widened(right, columns))
	}
	union, ok := left.(*Union)
	if !ok {
		union = &Union{Inputs: []Node{left}}
	}
	for i, input := range union.Inputs {
		union.Inputs[i] = widened(input, columns)
	}
	if union.Inputs = append(union.Inputs, widened(right, columns)); term.All {
		return union, nil
	}
	return distinct(union), nil
}

// widened gives a node's columns the names and the wider types of others.
func widened(node Node, columns []table.Column) Node {
	project, ok := node.(*Project)
	if !ok {
		project = &Project{Input: node, Computed: passing(node.Columns())}
	}
	for i, e := range project.Exprs {
		project.Exprs[i], _ = expr.Coerce(e, columns[i].Type) // that is a type in which it meets another
	}
	project.Fields = slices.Clone(columns)
	return project
}
