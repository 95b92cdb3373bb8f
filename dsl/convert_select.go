package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
)

func (c *converter) query(r *queryRule) Query {
	if r.CoGroup != nil {
		return c.coGroup(r.CoGroup)
	}
	if r.Summarize != nil {
		return c.summarize(r.Summarize)
	}
	return c.selection(r.Select)
}

// summarize gives the summary the target that was written last, and so parsed as its query's.
func (c *converter) summarize(r *summarizeRule) Query {
	span := c.span(r.node)
	target := c.files(r.Target)
	input := &Table{Span: span}
	switch {
	case r.Table != nil:
		input = c.table(r.Table)
	case r.Select != nil:
		query := c.selection(r.Select)
		input.Query = query
		target, query.Target = query.Target, nil
	default:
		query := c.coGroup(r.CoGroup)
		input.Query = query
		last := &query.Target
		if len(query.Emits) > 0 {
			last = &query.Emits[len(query.Emits)-1].Target
		}
		target, *last = *last, nil
	}
	return &Select{Terms: []Term{{Block: allColumnsOf(&Table{Summarize: input, Span: span}), Span: span}}, Target: target}
}

func allColumnsOf(table *Table) *Block {
	return &Block{Columns: []Column{{Expr: &Expr{Kind: ExprStar}}}, From: []Join{{Table: table}}, Span: table.Span}
}

func (c *converter) selection(r *selectRule) *Select {
	if r.Recursive != nil {
		c.fail(diag.Query(c.span(r.Recursive.node), "recursive queries are not supported"))
	}
	outer := c.windows
	defer func() { c.windows = outer }()
	s := &Select{With: convertAll(r.With, c.with), Target: c.files(r.Target)}
	s.Terms = append([]Term{c.term(&r.First)}, convertAll(r.Rest, c.setOperation)...)
	s.Order = convertAll(r.Order, c.sortItem)
	if len(s.Order) == 1 && isAll(s.Order[0].Expr) {
		s.OrderAll = &s.Order[0].OrderItem
		s.Order = nil
	}
	for i := range r.Limits {
		c.limit(s, &r.Limits[i])
	}
	return s
}

func isAll(e *Expr) bool { return strings.EqualFold(e.Span.Text(), "all") }

func (c *converter) with(r *withRule) *Source {
	c.mentions.With = append(c.mentions.With, c.name(&r.Name))
	return &Source{Name: c.name(&r.Name), Table: &Table{Query: c.query(&r.Query), Columns: convertAll(r.Columns, c.label), Span: c.span(r.node)}}
}

func (c *converter) limit(s *Select, r *limitRule) {
	place, count := &s.Limit, c.expr(r.Limit)
	switch {
	case r.Offset != nil:
		place, count = &s.Offset, c.expr(r.Offset)
	case r.Count != nil:
		count = c.operandExpr(r.Count)
	case r.Fetch:
		count = &Expr{Kind: ExprNumber, Text: "1", Span: c.span(r.node)}
	}
	if *place != nil {
		c.fail(diag.Query(c.span(r.node), "a query has one limit and one offset"))
	}
	if !isAll(count) {
		*place = count
	}
}

func (c *converter) term(r *termRule) Term {
	term := Term{Span: c.span(r.node)}
	table := &Table{Span: term.Span}
	switch {
	case r.Block != nil:
		term.Block = c.block(r.Block)
	case r.Query != nil:
		term.Query = c.query(r.Query)
	case r.CoGroup != nil:
		term.Query = c.coGroup(r.CoGroup)
	case r.Pivot != nil:
		table.Pivot = c.pivot(r.Pivot)
	case r.Unpivot != nil:
		table.Unpivot = c.unpivot(r.Unpivot)
	default:
		table.Values = convertAll(r.Values.Items, func(row *rowRule) []*Expr { return convertAll(row.Values, c.expr) })
	}
	if term.Block == nil && term.Query == nil {
		term.Block = allColumnsOf(table)
	}
	return term
}

func (c *converter) setOperation(r *setOpRule) Term {
	term := c.term(&r.Term)
	term.Operation = SetOperation(strings.ToLower(r.Operation))
	term.All = r.All
	term.ByName = r.ByName
	return term
}

// block leaves its named windows in c, for the ORDER BY after it.
func (c *converter) block(r *blockRule) *Block {
	c.windows = map[string]*Window{}
	for i := range r.Windows {
		name := c.name(&r.Windows[i].Name)
		if c.windows[strings.ToLower(name.Text)] != nil {
			c.fail(diag.Query(name.Span, "two windows are named %s", name.Text))
		}
		c.windows[strings.ToLower(name.Text)] = c.window(&r.Windows[i].Window)
	}
	b := &Block{
		Distinct: r.Distinct && r.DistinctOn == nil, DistinctOn: convertAll(r.DistinctOn, c.expr), Columns: convertAll(r.Columns, c.column),
		From: c.joined(r.From), Where: c.expr(r.Where), Having: c.expr(r.Having), Qualify: c.expr(r.Qualify), Span: c.span(r.node),
	}
	c.grouping(b, r.GroupBy)
	return b
}

func (c *converter) joined(r *joinedRule) []Join {
	if r == nil {
		return nil
	}
	joins := append([]Join{{Table: c.table(&r.First)}}, convertAll(r.Joins, c.join)...)
	// A comma binds less tightly than JOIN. That shows only in a join that pads its left side, or finds names there.
	for i := len(joins) - 1; i > 0; i-- {
		end := i + 1
		for end < len(joins) && !joins[end].comma {
			end++
		}
		if joins[i].comma && slices.ContainsFunc(joins[i+1:end], func(j Join) bool { return j.Kind == Right || j.Kind == Full || j.Natural || j.Using != nil }) {
			joins[i].Table = &Table{Joins: slices.Clone(joins[i:end]), Span: joins[i].Table.Span}
			joins = slices.Delete(joins, i+1, end)
		}
	}
	return joins
}

func (c *converter) join(r *joinRule) Join {
	join := Join{Kind: Inner, Table: c.table(&r.Table), On: c.expr(r.On), Using: convertAll(r.Using, c.name), comma: r.Comma}
	unconditional := r.Comma
	for _, word := range r.Words {
		switch word = strings.ToLower(word); word {
		case "asof":
			join.AsOf = true
		case "natural":
			join.Natural = true
			unconditional = true
		case "cross":
			unconditional = true
		default:
			join.Kind = JoinKind(word)
		}
	}
	switch conditional := join.On != nil || join.Using != nil; {
	case unconditional && conditional:
		c.fail(diag.Query(c.span(r.node), "a cross join has no condition, and a natural join makes its own").WithHint("write JOIN, or put the condition in WHERE"))
	case !unconditional && !conditional:
		c.fail(diag.Query(c.span(r.node), "this join needs ON or USING").WithHint("for every pair of rows, write CROSS JOIN"))
	}
	return join
}

func (c *converter) pivot(r *pivotRule) *Pivot {
	p := &Pivot{Input: c.table(&r.Table), Using: convertAll(r.Using, c.column), GroupBy: convertAll(r.GroupBy, c.expr)}
	for _, on := range convertAll(r.On, c.expr) {
		column := PivotColumn{Expr: on}
		if on.Kind == ExprCall && on.Text == "in" {
			column.Expr = on.Args[0]
			for _, value := range on.Args[1:] {
				column.Values = append(column.Values, Column{Expr: value})
			}
		}
		p.On = append(p.On, column)
	}
	return p
}

func (c *converter) unpivot(r *unpivotRule) *Unpivot {
	name, value := cmp.Or(c.label(r.Name), Name{Text: "name"}), cmp.Or(c.label(r.Value), Name{Text: "value"})
	return &Unpivot{Input: c.table(&r.Table), On: convertAll(r.On, c.column), Name: name, Value: value}
}

func (c *converter) reshaped(input *Table, r *reshapeRule) *Table {
	table := &Table{Span: c.span(r.node)}
	c.nameTable(table, &r.Alias)
	if r.Columns != nil {
		table.Unpivot = &Unpivot{Input: input, On: convertAll(r.Columns.Values, c.column), Name: c.name(&r.Columns.Name), Value: c.label(r.Value), WithNulls: r.WithNulls}
		return table
	}
	table.Pivot = &Pivot{Input: input, Using: convertAll(r.Using, c.column), GroupBy: convertAll(r.GroupBy, c.expr)}
	table.Pivot.On = convertAll(r.For, func(on *pivotOnRule) PivotColumn {
		name := c.name(&on.Name)
		return PivotColumn{&Expr{Kind: ExprName, Path: []Name{name}, Span: name.Span}, convertAll(on.Values, c.column)}
	})
	return table
}

func (c *converter) sortItem(r *sortRule) SortItem {
	return SortItem{c.expr(&r.Expr), OrderItem{Direction: direction(r.Direction, r.Nulls), Span: c.span(r.node)}}
}

func (c *converter) window(r *windowRule) *Window {
	if r == nil {
		return nil
	}
	w := &Window{Partition: convertAll(r.Partition, c.expr), Order: convertAll(r.Order, c.sortItem)}
	if r.Only != nil {
		r.Start, r.End = r.Only, &edgeRule{Current: true}
	}
	if r.Unit != "" {
		w.Frame = &Frame{Unit: FrameUnit(strings.ToUpper(r.Unit)), Start: c.edge(r.Start), End: c.edge(r.End)}
	}
	if r.Exclude != "" {
		c.fail(diag.Query(c.span(r.node), "EXCLUDE in a frame is not supported").WithHint("aggregate the rows before and those after in two frames, and coalesce each, since it may be empty"))
	}
	name := c.name(cmp.Or(r.Named, r.Base))
	switch base := c.windows[strings.ToLower(name.Text)]; {
	case name.Text == "":
	case base == nil:
		c.fail(diag.Query(name.Span, "there is no window %s", name.Text).WithHint("name it after HAVING, as in WINDOW %s AS (ORDER BY …)", diag.Name(name.Text)))
	case w.Partition != nil || w.Order != nil && base.Order != nil || w.Frame != nil && base.Frame != nil:
		c.fail(diag.Query(c.span(r.node), "this window can only add an order or a frame that %s lacks", name.Text))
	default:
		w = &Window{base.Partition, slices.Concat(base.Order, w.Order), cmp.Or(w.Frame, base.Frame)}
	}
	return w
}

func (c *converter) edge(r *edgeRule) Edge {
	return Edge{Side: map[string]int{"preceding": -1, "following": 1}[strings.ToLower(r.Side)], Offset: c.operandExpr(r.Offset)}
}
