package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// How tightly operators bind, as in PostgreSQL.
const (
	bindsOr = iota + 1
	bindsAnd
	bindsNot
	bindsIs
	bindsComparison
	bindsTest  // BETWEEN, IN, LIKE
	bindsOther // ||, the bit operators, and those of JSON
	bindsSum
	bindsProduct
	bindsZone
	bindsSign
)

var symbolBinding = map[string]int{
	"or": bindsOr, "and": bindsAnd, "+": bindsSum, "-": bindsSum,
	"||": bindsOther, "&": bindsOther, "|": bindsOther, "<<": bindsOther, ">>": bindsOther, "->": bindsOther, "->>": bindsOther,
	"*": bindsProduct, "/": bindsProduct, "//": bindsProduct, "%": bindsProduct,
	"=": bindsComparison, "<>": bindsComparison, "<": bindsComparison, "<=": bindsComparison, ">": bindsComparison, ">=": bindsComparison,
}

// maxHeight bounds a tree. A chain such as a + b + c is as high as it is long, though nobody would call it nested.
const maxHeight = 10 * MaxNesting

// climber makes a tree of a flat list of operators by precedence climbing. In a + b * c - d, the right side of + is
// b and all that binds tighter than +, so it takes * c and stops at -. That is then applied to the sum.
type climber struct {
	*converter
	rest  []tailRule
	depth int
}

func (c *converter) expr(r *exprRule) *Expr {
	if r == nil {
		return nil
	}
	all := &climber{converter: c, rest: r.Rest}
	e := all.climb(&r.First, 0, 0)
	if len(all.rest) > 0 {
		c.fail(diag.Query(c.span(all.rest[0].node), "ESCAPE belongs after the pattern of LIKE"))
	}
	return e
}

func (c *converter) operandExpr(r *operandRule) *Expr {
	if r == nil {
		return nil
	}
	return c.expr(&exprRule{First: *r})
}

func (t *tailRule) symbol() string {
	switch symbol := strings.ToLower(t.Symbol); symbol {
	case "==":
		return "="
	case "!=":
		return "<>"
	default:
		return symbol
	}
}

func (t *tailRule) binding() int {
	switch {
	case t.Is:
		return bindsIs
	case t.symbol() == "at":
		return bindsZone
	case t.Symbol != "":
		return symbolBinding[t.symbol()]
	}
	return bindsTest
}

// climb returns operand, from the given prefix on, with the operators after it that bind tighter than floor.
func (c *climber) climb(operand *operandRule, prefix, floor int) *Expr {
	c.depth++
	if c.depth > MaxNesting {
		c.fail(tooDeep(c.span(operand.node)))
		c.rest = nil
		return &Expr{Kind: ExprNull}
	}
	defer func() { c.depth-- }()
	left := c.operand(operand, prefix)
	for len(c.rest) > 0 && c.rest[0].binding() > floor {
		tail := &c.rest[0]
		c.rest = c.rest[1:]
		left = c.apply(left, tail)
	}
	return left
}

func (c *climber) operand(operand *operandRule, prefix int) *Expr {
	r := operand.Compound
	if r == nil {
		return c.plainOperand(operand.node)
	}
	if prefix == len(r.Prefixes) {
		e := c.primary(&r.Primary)
		for i := range r.Postfixes {
			e = c.postfix(e, &r.Postfixes[i])
		}
		return e
	}
	symbol, binding := strings.ToLower(r.Prefixes[prefix]), bindsSign
	if symbol == "not" {
		binding = bindsNot
	}
	inner := c.climb(operand, prefix+1, binding)
	span := c.tokenSpan(operand.Tokens[prefix]).To(inner.Span)
	if symbol == "-" && inner.Kind == ExprNumber && inner.Text[0] != '-' {
		return &Expr{Kind: ExprNumber, Text: "-" + inner.Text, Span: span} // so that the least long is a long
	}
	return c.call(symbol, span, inner)
}

func (c *converter) plainOperand(n node) *Expr {
	first := &n.Tokens[0]
	if first.Value == "-" {
		return c.literal(n, "-"+n.Tokens[1].Value)
	}
	e := c.literal(n, first.Value)
	if e.Kind == ExprName {
		e.Text = ""
		e.Path[0].Span = c.tokenSpan(*first)
		for i := 2; i < len(n.Tokens); i += 2 {
			e.Path = append(e.Path, c.tokenName(n.Tokens[i]))
		}
	}
	return e
}

func (c *climber) apply(left *Expr, t *tailRule) *Expr {
	span := left.Span.To(c.span(t.node))
	infix := func(name string, right *operandRule) *Expr {
		e := c.climb(right, 0, t.binding())
		if binding := t.binding(); binding == bindsComparison || binding == bindsIs {
			return c.compared(name, span.To(e.Span), left, e)
		}
		return c.call(name, span.To(e.Span), left, e)
	}
	negatedIf := func(negated bool, e *Expr) *Expr {
		if negated {
			return c.call("not", e.Span, e)
		}
		return e
	}
	switch symbol := t.symbol(); {
	case t.From != nil:
		return negatedIf(t.IsNot, infix("is distinct from", t.From))
	case strings.EqualFold(t.IsValue, "null"):
		return negatedIf(t.IsNot, c.call("is null", span, left))
	case t.Is:
		return negatedIf(!t.IsNot, c.call("is distinct from", span, left, &Expr{Kind: ExprBool, Text: strings.ToLower(t.IsValue), Span: span}))
	case t.Query != nil:
		if t.binding() != bindsComparison {
			c.fail(diag.Query(span, "%s follows a comparison, such as = or <", strings.ToUpper(t.Quantifier)))
		}
		return c.quantified(symbol, strings.EqualFold(t.Quantifier, "all"), left, t.Query, span)
	case (symbol == "and" || symbol == "or" || symbol == "||") && left.Kind == ExprCall && left.Text == symbol:
		right := c.climb(t.Right, 0, t.binding())
		left.Args = append(left.Args, right)
		left.Span = span.To(right.Span)
		left.height = max(left.height, right.height+1)
		return left
	case symbol == "at":
		e := infix("timezone", t.Right)
		slices.Reverse(e.Args)
		return e
	case symbol != "":
		return infix(symbol, t.Right)
	}
	test := cmp.Or(t.Test, t.Negated)
	if test.Query != nil {
		return negatedIf(t.Negated != nil, c.quantified("=", false, left, test.Query, span))
	}
	if test.Right == nil {
		return negatedIf(t.Negated != nil, c.inList(span, left, convertAll(test.Choices.Items, c.expr)))
	}
	e := infix(strings.ToLower(test.Word), test.Right)
	if e.Text == "between" {
		if len(c.rest) == 0 || c.rest[0].symbol() != "and" || c.rest[0].Right == nil {
			c.fail(diag.Query(e.Span, "BETWEEN needs AND and an upper bound"))
			return e
		}
		upper := c.rest[0].Right
		c.rest = c.rest[1:]
		high := c.climb(upper, 0, bindsTest)
		e = c.call(e.Text, e.Span.To(high.Span), left, e.Args[1], high)
	} else if len(c.rest) > 0 && c.rest[0].symbol() == "escape" {
		escape := c.rest[0].Right
		c.rest = c.rest[1:]
		e = c.call(e.Text, e.Span.To(c.span(escape.node)), left, e.Args[1], c.climb(escape, 0, bindsTest))
	}
	return negatedIf(t.Negated != nil, e)
}

func (c *converter) call(name string, span diag.Span, args ...*Expr) *Expr {
	e := &Expr{Kind: ExprCall, Text: name, Args: args, Span: span}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	if e.height > maxHeight && c.err == nil {
		c.fail(diag.Query(span, "this chain of operators nests deeper than the limit of %d", maxHeight))
	}
	return e
}

func (c *converter) cast(name string, arg *Expr, t types.Type, span diag.Span) *Expr {
	e := c.call(name, span, arg)
	e.Kind = ExprCast
	e.Type = t
	return e
}

func (c *converter) primary(r *primaryRule) *Expr {
	span := c.span(r.node)
	switch {
	case r.Literal != "":
		return c.literal(r.node, r.Literal)
	case r.Query != nil:
		return c.subquery(OneValue, r.Query, span)
	case r.Exists != nil:
		return c.subquery(Exists, r.Exists, span)
	case len(r.Nested) > 1:
		e := c.call("row", span, convertAll(r.Nested, c.expr)...)
		e.Kind = ExprRow
		return e
	case r.Nested != nil:
		e := c.expr(&r.Nested[0])
		e.Span = span
		return e
	case r.IsList:
		return c.call("list_value", span, convertAll(r.Elements.Items, c.expr)...)
	case r.Braces != nil:
		return c.braces(r.Braces, span)
	case r.Case != nil:
		return c.caseExpr(r.Case, span)
	case r.Interval != nil:
		return c.interval(r.Interval, span)
	case r.Cast != nil:
		return c.cast(strings.ToLower(r.Cast.Word), c.expr(&r.Cast.Expr), c.typ(&r.Cast.Type), span)
	case r.Typed != nil:
		return c.cast("cast", c.literal(r.Typed.Text.node, r.Typed.Text.Text), c.typ(&r.Typed.Type), span)
	case r.Call == nil:
		return &Expr{Kind: ExprName, Path: append([]Name{c.name(r.Name)}, convertAll(r.Members, c.label)...), Span: span}
	}
	return c.function(c.name(r.Name), r.Call, span)
}

func (c *converter) caseExpr(r *caseRule, span diag.Span) *Expr {
	var args []*Expr
	for i := range r.Arms {
		args = append(args, c.expr(&r.Arms[i].When), c.expr(&r.Arms[i].Then))
	}
	args = append(args, &Expr{Kind: ExprNull, Span: span})
	if r.Else != nil {
		args[len(args)-1] = c.expr(r.Else)
	}
	if r.Subject != nil {
		return c.call("case of", span, append([]*Expr{c.expr(r.Subject)}, args...)...)
	}
	return c.call("case", span, args...)
}

func (c *converter) interval(r *intervalRule, span diag.Span) *Expr {
	count := c.expr(r.Count)
	if count == nil {
		count = c.value(r.Value)
	}
	if r.Unit == "" {
		if count.Kind == ExprNumber {
			c.fail(diag.Query(span, "an interval needs a unit").WithHint("write it as in INTERVAL 30 MINUTE"))
		}
		return c.cast("cast", count, types.Interval, span)
	}
	e := c.call(r.Unit, span, count)
	e.Kind = ExprInterval
	return e
}
