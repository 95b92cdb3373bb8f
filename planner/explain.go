package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple/diag"
)

// Tree is a plan as people read it.
type Tree struct {
	Title    string
	Details  []string
	Children []*Tree
}

// String draws the tree, with every control character spelt out.
func (t *Tree) String() string {
	var text strings.Builder
	t.draw(&text, "", "")
	return text.String()
}

func (t *Tree) draw(text *strings.Builder, first, rest string) {
	text.WriteString(first + diag.Printable(t.Title) + "\n")
	bar := "│ "
	if len(t.Children) == 0 {
		bar = "  "
	}
	for _, detail := range t.Details {
		text.WriteString(rest + bar + diag.Printable(detail) + "\n")
	}
	for i, child := range t.Children {
		if i < len(t.Children)-1 {
			child.draw(text, rest+"├─ ", rest+"│  ")
		} else {
			child.draw(text, rest+"└─ ", rest+"   ")
		}
	}
}

// Explain returns the plan as a tree.
func (p *Plan) Explain() *Tree {
	tree := &Tree{Title: "Logical plan"}
	for _, scalar := range p.Scalars {
		tree.Children = append(tree.Children, &Tree{Title: "First: " + scalar.Text, Children: []*Tree{explain(scalar.Node)}})
	}
	tree.Children = append(tree.Children, explain(p.Root))
	if len(p.Rewrites) > 0 {
		tree.Details = []string{"rewrites: " + strings.Join(p.Rewrites, ", ")}
	}
	return tree
}

func explain(node Node) *Tree {
	tree := node.explain()
	for i, child := range node.Children() {
		tree.Children = append(tree.Children, explain(*child))
		if coGroup, ok := node.(*CoGroup); ok {
			tree.Children[i].Title = coGroup.Inputs[i].Name + ": " + tree.Children[i].Title
		}
	}
	return tree
}

// Title returns the first line of a node's explanation.
func Title(node Node) string { return node.explain().Title }

func list[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func named(exprs []*expr.Expr, columns []table.Column) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		if texts[i] = e.String(); texts[i] != columns[i].Name && !strings.HasSuffix("."+texts[i], "."+diag.Name(columns[i].Name)) {
			texts[i] += " AS " + columns[i].Name
		}
	}
	return strings.Join(texts, ", ")
}

func (n *Scan) explain() *Tree {
	tree := &Tree{Title: "Scan " + n.Table.Info().Label, Details: []string{"columns: " + table.Schema(n.Fields).String()}}
	if len(n.SortedBy) > 0 {
		tree.Details = append(tree.Details, "checked to be sorted by: "+list(orderOf(n)))
	}
	return tree
}

func (n *Filter) explain() *Tree  { return &Tree{Title: "Filter " + n.Condition.String()} }
func (n *Project) explain() *Tree { return &Tree{Title: "Project " + named(n.Exprs, n.Fields)} }

func (n *Combine) explain() *Tree {
	return &Tree{Title: "Combine by " + list(n.Keys), Details: []string{"aggregates: " + list(n.Aggregates)}}
}

func (s SortField) String() string { return s.Name + " " + s.Order.String() }
func (s SortExpr) String() string  { return s.Expr.String() + " " + s.Order.String() }

// OrderText spells out the whole order of the stream.
func (n *CoGroup) OrderText() string {
	var parts, names []string
	for _, fields := range [][]SortField{n.Keys, n.Common} {
		if len(fields) > 0 {
			parts = append(parts, list(fields))
		}
	}
	for _, input := range n.Inputs {
		names = append(names, input.Name)
	}
	if len(names) > 1 {
		parts = append(parts, "SCHEMA ("+strings.Join(names, ", ")+")")
	}
	for _, input := range n.Inputs {
		for _, field := range input.Order {
			parts = append(parts, input.Name+"."+field.String())
		}
	}
	return strings.Join(append(parts, "input order"), ", ")
}

func (n *CoGroup) keyNames(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = n.Keys[i].Name
	}
	return strings.Join(names, ", ")
}

func (n *CoGroup) explain() *Tree {
	tree := &Tree{Title: "CoGroup by " + cmp.Or(n.keyNames(len(n.Keys)), "no key"), Details: []string{"order: " + n.OrderText()}}
	if n.Top > 0 {
		tree.Details = append(tree.Details, fmt.Sprintf("keeps only the first %d rows", n.Top))
	}
	if n.Reducer != nil {
		tree.Details = append(tree.Details, n.Reducer.describe())
	}
	if n.Partial {
		tree.Title = "Combine in Go by " + n.keyNames(len(n.Keys))
	}
	for _, emit := range n.Emits {
		output := n.Outputs[emit.Output]
		text := "emit: " + named(emit.Exprs, output.Columns) + " FOR EACH "
		switch {
		case emit.Input != AtEnd:
			text += n.Inputs[emit.Input].Name
		case emit.Level == OwnGroup:
			text += "GROUP"
		default:
			text += "GROUP (" + n.keyNames(int(emit.Level)) + ")"
		}
		if emit.Having != nil {
			text += " HAVING " + emit.Having.String()
		}
		if output.Target != nil {
			text += " INTO " + diag.Quote(output.Target.Paths[0])
		}
		tree.Details = append(tree.Details, text)
	}
	return tree
}

func (*OneRow) explain() *Tree { return &Tree{Title: "One row"} }
func (*Union) explain() *Tree  { return &Tree{Title: "Union"} }
func (n *Expand) explain() *Tree {
	return &Tree{Title: fmt.Sprintf("Expand each row to %d", len(n.Variants))}
}
func (n *Unnest) explain() *Tree { return &Tree{Title: "Unnest " + n.List.String()} }

func (n *Limit) explain() *Tree {
	tree := &Tree{Title: "Limit"}
	if n.Count >= 0 {
		tree.Title += fmt.Sprint(" ", n.Count)
	}
	if n.Skip > 0 {
		tree.Title += fmt.Sprint(" after ", n.Skip)
	}
	return tree
}

func (n *Join) explain() *Tree {
	var conditions []string
	for i, key := range n.LeftKeys {
		conditions = append(conditions, key.String()+" = "+n.RightKeys[i].String())
	}
	tree := &Tree{Title: "Join (" + string(n.Kind) + ") on " + cmp.Or(strings.Join(conditions, ", "), "no key")}
	if n.Condition != nil {
		tree.Details = []string{"condition: " + n.Condition.String()}
	}
	return tree
}

func (n *Window) explain() *Tree {
	var names []string
	for _, call := range n.Calls {
		names = append(names, call.Name)
	}
	return &Tree{Title: "Window " + strings.Join(slices.Compact(names), ", "), Details: []string{
		"partition: " + cmp.Or(list(n.Partition), "all rows"), "order: " + strings.TrimPrefix(list(n.Order)+", input order", ", "),
	}}
}
