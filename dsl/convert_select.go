package dsl

import (
	"slices"
	"strings"

	"github.com/pql/pql/tuple/diag"
)

func (c *converter) query(r *queryRule) Query {
	if r.CoGroup != nil {
		return c.coGroup(r.CoGroup)
	}
	return c.selection(r.Select)
}

func (c *converter) selection(r *selectRule) Query {
	if r.Recursive != nil {
		c.fail(diag.Query(c.span(r.Recursive.node), "recursive queries are not supported"))
	}
	s := &Select{
		Terms: append([]Term{c.term(&r.First)}, convertAll(r.Rest, c.setOperation)...), Order: convertAll(r.Order, c.sortItem),
		Limit: c.expr(r.Limit), Offset: c.expr(r.Offset), Target: c.files(r.Target),
		With: convertAll(r.With, func(with *withRule) *Source {
			return &Source{Name: c.name(&with.Name), Table: &Table{Query: c.query(&with.Query), Span: c.span(with.node)}}
		}),
	}
	return s
}

func (c *converter) term(r *termRule) Term {
	term := Term{Span: c.span(r.node)}
	switch {
	case r.Block != nil:
		term.Block = c.block(r.Block)
	case r.Query != nil:
		term.Query = c.query(r.Query)
	default:
		term.Query = c.coGroup(r.CoGroup)
	}
	return term
}

func (c *converter) setOperation(r *setOpRule) Term {
	term := c.term(&r.Term)
	term.Operation, term.All = strings.ToLower(r.Operation), r.All
	return term
}

func (c *converter) block(r *blockRule) *Block {
	b := &Block{
		Distinct: r.Distinct, Columns: convertAll(r.Columns, c.column), GroupBy: convertAll(r.GroupBy, c.expr),
		Where: c.expr(r.Where), Having: c.expr(r.Having), Qualify: c.expr(r.Qualify), Span: c.span(r.node),
	}
	if len(b.GroupBy) == 1 && strings.EqualFold(b.GroupBy[0].Span.Text(), "all") {
		b.GroupBy, b.GroupByAll = nil, true
	}
	if r.From != nil {
		b.From = append([]Join{{Table: c.table(r.From)}}, convertAll(r.Joins, c.join)...)
	}
	return b
}

func (c *converter) join(r *joinRule) Join {
	join := Join{Kind: Inner, Table: c.table(&r.Table), On: c.expr(r.On), Using: convertAll(r.Using, c.name)}
	words := strings.Fields(strings.ToLower(strings.Join(r.Words, " ")))
	for _, word := range words {
		if join.AsOf = join.AsOf || word == "asof"; word != "asof" && word != "cross" {
			join.Kind = JoinKind(word)
		}
	}
	switch cross, conditional := r.Comma || slices.Contains(words, "cross"), join.On != nil || join.Using != nil; {
	case cross && conditional:
		c.fail(diag.Query(c.span(r.node), "a cross join has no condition").WithHint("write JOIN, or put the condition in WHERE"))
	case !cross && !conditional:
		c.fail(diag.Query(c.span(r.node), "this join needs ON or USING").WithHint("for every pair of rows, write CROSS JOIN"))
	}
	return join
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
		w.Frame = &Frame{Range: strings.EqualFold(r.Unit, "range"), Start: c.edge(r.Start), End: c.edge(r.End)}
	}
	return w
}

func (c *converter) edge(r *edgeRule) Edge {
	edge := Edge{Side: map[string]int{"preceding": -1, "following": 1}[strings.ToLower(r.Side)]}
	if r.Offset != nil {
		edge.Offset = c.expr(&exprRule{First: *r.Offset})
	}
	return edge
}
