package dsl

import (
	"cmp"

	"github.com/pql/pql/internal/diag"
)

// postfix applies a cast, a subscript or the name of a member.
func (c *converter) postfix(e *Expr, r *postfixRule) *Expr {
	span := e.Span.To(c.span(r.node))
	switch {
	case r.Cast != nil:
		return c.cast("cast", e, c.typ(r.Cast), span)
	case r.Member != nil:
		return c.call(".", span, e, textOf(c.label(r.Member)))
	case r.Colon:
		place := func(r *exprRule, absent string) *Expr {
			return cmp.Or(c.expr(r), &Expr{Kind: ExprNumber, Text: absent, Span: span})
		}
		return c.call("list_slice", span, e, place(r.From, "1"), place(r.To, "-1"))
	case r.From == nil:
		c.fail(diag.Query(span, "the brackets need a place, as in x[1]"))
		return e
	}
	return c.call("list_extract", span, e, c.expr(r.From))
}

func textOf(name Name) *Expr { return &Expr{Kind: ExprString, Text: name.Text, Span: name.Span} }

// braces converts a struct or a map that is written out.
func (c *converter) braces(r *bracesRule, span diag.Span) *Expr {
	var keys, values, pairs []*Expr
	for i := range r.Entries {
		key, value := c.expr(&r.Entries[i].Key), c.expr(&r.Entries[i].Value)
		switch {
		case r.IsMap || key.Kind == ExprString:
		case key.Kind == ExprName && len(key.Path) == 1:
			key = textOf(key.Path[0])
		default:
			c.fail(diag.Query(key.Span, "a struct's member needs a name").WithHint("write {'name': value}, or for keys that are computed, MAP {key: value}"))
		}
		keys = append(keys, key)
		values = append(values, value)
		pairs = append(pairs, key, value)
	}
	if r.IsMap {
		return c.call("map", span, c.call("list_value", span, keys...), c.call("list_value", span, values...))
	}
	if pairs == nil {
		c.fail(diag.Query(span, "a struct needs a member"))
	}
	return c.call("{}", span, pairs...)
}
