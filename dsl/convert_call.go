package dsl

import (
	"strings"

	"github.com/pql/pql/internal/diag"
)

// function converts a call by name. The standard's spellings with keywords become plain calls.
func (c *converter) function(name Name, r *callRule, span diag.Span) *Expr {
	called := strings.ToLower(name.Text)
	args := convertAll(r.Args, c.argument)
	if r.Star != nil {
		args = append(args, c.star(r.Star))
	}
	switch keywords := r.From != nil || r.For != nil || r.In != nil || r.Side != ""; {
	case called == "position" && len(args) == 1 && args[0].Kind == ExprCall && args[0].Text == "in" && len(args[0].Args) == 2:
		args = []*Expr{args[0].Args[1], args[0].Args[0]}
	case !keywords:
	case called == "position" && len(args) == 1 && r.In != nil:
		args = []*Expr{c.expr(r.In), args[0]}
	case called == "extract" && len(args) == 1 && r.From != nil && r.For == nil:
		if args[0].Kind == ExprName {
			args[0] = &Expr{Kind: ExprString, Text: args[0].Path[0].Text, Span: args[0].Span}
		}
		args = append(args, c.expr(r.From))
	case (called == "substring" || called == "substr") && len(args) == 1 && r.In == nil && r.Side == "":
		args = append(args, c.expr(r.From))
		if r.From == nil {
			args[1] = &Expr{Kind: ExprNumber, Text: "1", Span: span}
		}
		if r.For != nil {
			args = append(args, c.expr(r.For))
		}
	case called == "trim" && r.For == nil && r.In == nil:
		called = map[string]string{"leading": "l", "trailing": "r"}[strings.ToLower(r.Side)] + called
		if r.From != nil {
			args = append([]*Expr{c.expr(r.From)}, args...)
		}
	default:
		c.fail(diag.Query(span, "%s takes its arguments with commas between them", called))
	}
	e := c.call(called, span, args...)
	e.Distinct = r.Distinct
	e.Filter = c.expr(r.Filter)
	e.Over = c.window(r.Over)
	e.Order = convertAll(r.Order, c.sortItem)
	e.IgnoreNulls = r.IgnoreNulls
	for _, part := range e.Parts() {
		e.height = max(e.height, part.height+1)
	}
	return e
}

func (c *converter) argument(r *argumentRule) *Expr {
	value := c.expr(&r.Value)
	if r.Parameters == nil {
		return value
	}
	lambda := c.call("lambda", c.tokenSpan(r.Start).To(value.Span), value)
	lambda.Kind = ExprLambda
	for _, token := range r.Parameters {
		lambda.Path = append(lambda.Path, c.tokenName(token))
	}
	return lambda
}

// compared converts a comparison. One of rows, such as (a, b) < (1, 2), is spelt out: a < 1 OR a = 1 AND b < 2.
func (c *converter) compared(operator string, span diag.Span, left, right *Expr) *Expr {
	as, bs := left.Members(), right.Members()
	if len(as) == 1 || len(bs) == 1 {
		return c.call(operator, span, left, right)
	}
	if len(as) != len(bs) {
		c.fail(diag.Query(span, "a row of %d values cannot be compared with one of %d", len(as), len(bs)))
		return left
	}
	all := c.compared(operator, span, as[len(as)-1], bs[len(as)-1])
	for i := len(as) - 2; i >= 0; i-- {
		switch operator {
		case "=":
			all = c.call("and", span, c.compared(operator, span, as[i], bs[i]), all)
		case "<>", "is distinct from":
			all = c.call("or", span, c.compared(operator, span, as[i], bs[i]), all)
		default:
			all = c.call("or", span, c.compared(operator[:1], span, as[i], bs[i]), c.call("and", span, c.compared("=", span, as[i], bs[i]), all))
		}
	}
	return all
}

// inList converts IN with a list.
func (c *converter) inList(span diag.Span, sought *Expr, choices []*Expr) *Expr {
	if sought.Kind != ExprRow || choices == nil {
		return c.call("in", span, append([]*Expr{sought}, choices...)...)
	}
	for i, choice := range choices {
		choices[i] = c.compared("=", span, sought, choice)
	}
	return c.call("or", span, choices...)
}

func (c *converter) subquery(use SubqueryUse, r *queryRule, span diag.Span) *Expr {
	return &Expr{Kind: ExprSubquery, Use: use, Query: c.query(r), Span: span}
}

// quantified converts a comparison with ANY or ALL of a subquery's rows.
func (c *converter) quantified(operator string, all bool, sought *Expr, r *queryRule, span diag.Span) *Expr {
	if all {
		negated := map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[operator]
		return c.call("not", span, c.quantified(negated, false, sought, r, span))
	}
	e := c.call(operator, span, sought.Members()...)
	e.Kind = ExprSubquery
	e.Use = AnyRow
	e.Query = c.query(r)
	return e
}
