package logical

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
)

func clipped(name string) string { return diag.Clip(name, 100) }

func shortName(e *expr.Expr) string { return clipped(e.String()) }

// Explain returns the plan as a tree.
func (p *Plan) Explain() *explain.Tree {
	tree := explain.New("Logical plan", "")
	if len(p.Rules) > 0 {
		tree.Details = []string{"rules: " + strings.Join(p.Rules, ", ")}
	}
	for _, scalar := range p.Scalars {
		tree.Add("scalar subquery "+scalar.Cell.Expr().String(), explainTree(scalar.Root))
	}
	tree.Add("", explainTree(p.Root))
	for _, shared := range p.Shared() {
		tree.Add("shared "+shared.Name, explainTree(shared.Root))
	}
	return tree
}

func explainTree(node Node) *explain.Tree {
	tree := node.explain()
	for i, input := range node.Inputs() {
		role := ""
		if coGroup, ok := node.(*CoGroup); ok {
			role = coGroup.Sources[i].Name
		}
		tree.Add(role, explainTree(*input))
	}
	return tree
}

func (k SortKey) String() string   { return k.Expr.String() + " " + k.Order.String() }
func (f SortField) String() string { return f.Name + " " + f.Order.String() }

func (d Definition) String() string {
	if shortName(d.Expr) == d.Column.Name {
		return d.Expr.String()
	}
	return d.Expr.String() + " AS " + d.Column.Name
}

// Conjunction spells out some conditions that must all hold.
func Conjunction(conditions []*expr.Expr) string {
	if len(conditions) == 0 {
		return "true"
	}
	return expr.All(conditions).String()
}

func (n *Scan) explain() *explain.Tree {
	return explain.New("Scan", n.Table.Info().Label, "columns: "+cmp.Or(table.Schema(n.Fields).String(), "none"))
}

func (n *Values) explain() *explain.Tree {
	return explain.New("Values", fmt.Sprintf("%d × %d", len(n.Rows), len(n.Own)))
}

func (n *Filter) explain() *explain.Tree     { return explain.New("Filter", Conjunction(n.Conditions)) }
func (n *Project) explain() *explain.Tree    { return explain.New("Project", explain.List(n.Definitions)) }
func (n *Unnest) explain() *explain.Tree     { return explain.New("Unnest", n.List.String()) }
func (n *Sort) explain() *explain.Tree       { return explain.New("Sort", "by "+explain.List(n.Keys)) }
func (*Union) explain() *explain.Tree        { return explain.New("Union", "") }
func (n *SharedScan) explain() *explain.Tree { return explain.New("SharedScan", n.Shared.Name) }
func (n *Limit) explain() *explain.Tree      { return explain.New("Limit", LimitText(n.Skip, n.Count)) }

// LimitText spells out a limit.
func LimitText(skip, count int64) (text string) {
	if count >= 0 {
		text = fmt.Sprint(count)
	}
	if skip > 0 {
		text += fmt.Sprint(" offset ", skip)
	}
	return strings.TrimSpace(text)
}

func (n *Aggregate) explain() *explain.Tree {
	tree := explain.New("Aggregate", "by "+cmp.Or(explain.List(n.Keys), "no key"))
	if len(n.Calls) > 0 {
		tree.Details = append(tree.Details, "aggregates: "+explain.List(n.Calls))
	}
	if n.Sets != nil {
		tree.Details = append(tree.Details, fmt.Sprint("grouping sets: ", n.Sets))
	}
	return tree
}

func (n *Join) explain() *explain.Tree {
	tree := explain.New("Join", fmt.Sprintf("(%s) on %s", n.Kind, Conjunction(At(n.Exprs()))))
	if n.Dependent {
		tree.Operator = "DependentJoin"
	}
	return tree
}

func (n *Window) explain() *explain.Tree { return n.Explain() }

// Explain describes the window.
func (w *WindowSpec) Explain() *explain.Tree {
	return explain.New("Window", explain.List(At(w.Defines())),
		"partition: "+cmp.Or(explain.List(w.Partition), "all rows"), "order: "+strings.TrimPrefix(explain.List(w.Order)+", input order", ", "))
}

func (n *Map) explain() *explain.Tree { return n.Explain(n.Output) }

// Explain describes one output of the mapper.
func (m *Mapper) Explain(output int) *explain.Tree {
	shown := m.Code.Outputs[output]
	return explain.New("Map", shown.Name, m.Code.String(), "columns: "+shown.Schema.String())
}

func (c *Code) String() string {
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

func (n *CoGroup) explain() *explain.Tree { return n.Explain() }

// OrderText spells out the whole order of the stream.
func (s *Stream) OrderText() string {
	var parts []string
	for _, fields := range [][]SortField{s.Keys, s.Common} {
		if len(fields) > 0 {
			parts = append(parts, explain.List(fields))
		}
	}
	if len(s.Sources) > 1 {
		parts = append(parts, "SCHEMA ("+strings.Join(Each(s.Sources, func(source Source) string { return source.Name }), ", ")+")")
	}
	for _, source := range s.Sources {
		for _, key := range source.Order {
			parts = append(parts, source.Name+"."+key.String())
		}
	}
	return strings.Join(append(parts, "input order"), ", ")
}

// KeyNames lists the first so many keys.
func (s *Stream) KeyNames(count int) string {
	return strings.Join(Each(s.Keys[:count], func(key SortField) string { return key.Name }), ", ")
}

// Explain describes the stream and its emits.
func (s *Stream) Explain() *explain.Tree {
	tree := explain.New("CoGroup", "by "+cmp.Or(s.KeyNames(len(s.Keys)), "no key"), "order: "+s.OrderText())
	if s.IsCombiner {
		tree.Operator = "Combine"
	}
	if s.Reducer != nil {
		tree.Details = append(tree.Details, s.Reducer.String())
	}
	tree.Details = append(tree.Details, s.explainRecurrence()...)
	for _, emit := range s.Emits {
		text := "emit: " + explain.List(emit.Exprs) + " FOR EACH "
		switch {
		case emit.Input != AtEnd:
			text += s.Sources[emit.Input].Name
		case emit.Level == OwnGroup && s.SplitWhen != nil:
			text += "GROUP (" + s.KeyNames(len(s.Keys)) + ")"
		case emit.Level <= OwnGroup:
			text += "GROUP"
		default:
			text += "GROUP (" + s.KeyNames(int(emit.Level)) + ")"
		}
		if len(emit.Having) > 0 {
			text += " HAVING " + Conjunction(emit.Having)
		}
		if emit.Limit != nil {
			text += fmt.Sprint(" LIMIT ", *emit.Limit)
		}
		tree.Details = append(tree.Details, text)
	}
	return tree
}
