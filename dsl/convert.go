package dsl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// converter turns the grammar's rules into the syntax tree. It keeps the first error, and goes on.
type converter struct {
	script   *diag.Script
	err      error
	windows  map[string]*Window // that the block names
	mentions Mentions
}

func (c *converter) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *converter) tokenSpan(token lexer.Token) diag.Span {
	return diag.Span{Script: c.script, Start: token.Pos.Offset, End: token.Pos.Offset + len(token.Value)}
}

func (c *converter) span(n node) diag.Span {
	return c.tokenSpan(n.Tokens[0]).To(c.tokenSpan(n.Tokens[len(n.Tokens)-1]))
}

func convertAll[Rule, Tree any](rules []Rule, convert func(*Rule) Tree) []Tree {
	trees := slices.Grow([]Tree(nil), len(rules))
	for i := range rules {
		trees = append(trees, convert(&rules[i]))
	}
	return trees
}

func (c *converter) name(r *nameRule) Name {
	if r == nil {
		return Name{}
	}
	return Name{diag.Unquote(r.Text), c.span(r.node)}
}

func (c *converter) tokenName(token lexer.Token) Name {
	return Name{diag.Unquote(token.Value), c.tokenSpan(token)}
}

func (c *converter) label(r *labelRule) Name { return c.name((*nameRule)(r)) }

// alias returns the name given with AS or without it.
func (c *converter) alias(as *nameRule, bare *bareNameRule) Name {
	if as == nil {
		as = (*nameRule)(bare)
	}
	return c.name(as)
}

func (c *converter) statement(r *statementRule) Statement {
	switch {
	case r.Source != nil:
		return c.source(r.Source)
	case r.Set != nil:
		return &Set{c.option(r.Set)}
	case r.Assert != nil:
		return c.assert(r.Assert)
	case r.Default != nil:
		return c.parameterDefault(r.Default)
	case r.Describe != nil:
		return &Describe{&Table{Query: c.query(r.Describe)}}
	case r.Table != nil:
		return &Describe{c.table(r.Table)}
	case r.Create != nil:
		table := &Table{Query: c.query(&r.Create.Query), Columns: convertAll(r.Create.Columns, c.label), Span: c.span(r.Create.node)}
		return &Create{c.declared(&r.Create.Name, table), r.Create.Table, r.Create.Replace, r.Create.IfNotExists}
	case r.Drop != nil:
		return &Drop{c.name(&r.Drop.Name), r.Drop.IfExists}
	case r.Explain != nil:
		words := strings.ToLower(strings.Join(r.Explain.Words, " "))
		return &Run{Query: c.query(&r.Explain.Query), Explain: true, Analyze: strings.Contains(words, "analyze"), JSON: strings.Contains(words, "json")}
	}
	return &Run{Query: c.query(r.Query)}
}

func (c *converter) assert(r *assertRule) *Assert {
	span := c.span(r.Claim.node)
	if r.Claim.Empty == nil {
		return &Assert{Run: &Run{Query: &Verdict{c.expr(r.Claim.Condition)}}, Message: c.expr(r.Message), Span: span}
	}
	offending := &Table{Query: c.query(r.Claim.Empty), Span: span}
	all := &Block{Columns: []Column{{Expr: &Expr{Kind: ExprStar, Span: span}}}, From: []Join{{Table: offending}}, Span: span}
	limit := &Expr{Kind: ExprNumber, Text: strconv.Itoa(OffendingRowsShown + 1), Span: span}
	first := &Select{Terms: []Term{{Block: all, Span: span}}, Limit: limit}
	return &Assert{Run: &Run{Query: first}, Empty: true, Message: c.expr(r.Message), Span: span}
}

func (c *converter) parameterDefault(r *defaultRule) *Default {
	text, isNamed := strings.CutPrefix(r.Name, "$")
	name := Name{text, c.tokenSpan(r.Tokens[0])}
	if !isNamed {
		c.fail(diag.Query(name.Span, "DEFAULT needs the name of a parameter, with its $").WithHint("write it as in DEFAULT $region = 'north'"))
	}
	return &Default{Name: name, Value: c.expr(&r.Value)}
}

func (c *converter) source(r *sourceRule) *Source {
	table := &Table{Span: c.span(r.node)}
	if r.Query != nil {
		table.Query = c.query(r.Query)
	} else {
		paths := convertAll(r.Paths, c.path)
		table.Files = &Files{Paths: paths, Fields: c.fields(&r.Fields), Options: convertAll(r.Options, c.option), Span: paths[0].Span}
	}
	return c.declared(&r.Name, table)
}

func (c *converter) declared(name *nameRule, table *Table) *Source {
	return &Source{Name: c.name(name), Table: table, Mentions: new(c.mentions)}
}

func (c *converter) path(r *locationRule) *Expr { return c.expr(&r.exprRule) }

func (c *converter) value(r *valueRule) *Expr { return c.literal(r.node, r.Text) }

func (c *converter) literal(n node, text string) *Expr {
	e := &Expr{Kind: ExprNumber, Text: diag.Unquote(text), Span: c.span(n)}
	switch kind := n.Tokens[0].Type; {
	case kind == TokenString:
		e.Kind = ExprString
	case kind == TokenParam:
		e.Kind = ExprParam
		e.Text = text[1:]
		if text == "?" {
			e.Text = strconv.Itoa(n.Tokens[0].Pos.Column)
		}
	case kind == TokenReserved && strings.EqualFold(text, "null"):
		e.Kind = ExprNull
	case kind == TokenReserved:
		e.Kind = ExprBool
		e.Text = strings.ToLower(text)
	case kind != TokenNumber && kind != TokenSymbol:
		e.Kind = ExprName
		e.Path = []Name{{e.Text, e.Span}}
	}
	return e
}

func (c *converter) option(r *optionRule) Option {
	values := convertAll(r.Values, c.optionValue)
	if r.Continued != nil {
		values = []*Expr{c.expr(&r.Continued.exprRule)}
	}
	return Option{Name: c.label(&r.Name), Values: values, Span: c.span(r.node)}
}

func (c *converter) optionValue(r *optionValueRule) *Expr {
	if r.Computed != nil {
		return c.expr(&r.Computed.exprRule)
	}
	return c.value(r.Plain)
}

func (c *converter) files(r *filesRule) *Files {
	if r == nil {
		return nil
	}
	path := c.path(&r.Path)
	return &Files{Paths: []*Expr{path}, Options: convertAll(r.Options, c.option), Span: path.Span}
}

func (c *converter) table(r *tableRule) *Table {
	table := &Table{Source: c.name(r.Source), Files: c.files(cmp.Or(r.Files, (*filesRule)(r.Computed))), Joins: c.joined(r.Joined), Span: c.span(r.node)}
	if r.Source != nil {
		c.mentions.Tables = append(c.mentions.Tables, table.Source)
	}
	switch {
	case r.Query != nil:
		table.Query = c.query(r.Query)
	case r.Function != nil:
		table.Function = c.primary(r.Function)
	}
	c.nameTable(table, &r.Alias)
	for i := range r.Reshapes {
		table = c.reshaped(table, &r.Reshapes[i])
	}
	return table
}

func (c *converter) nameTable(table *Table, r *aliasRule) {
	table.As = c.alias(r.As, r.Bare)
	table.Columns = convertAll(r.Columns, c.label)
}

func (c *converter) namedExpr(r *namedExprRule) Column {
	return Column{Expr: c.expr(&r.Expr), As: c.label(&r.As)}
}

func (c *converter) coGroup(r *coGroupRule) *CoGroup {
	end := r.End
	if r.Reducer != nil {
		end = r.Reduced
	}
	return &CoGroup{
		Inputs: convertAll(r.Inputs, c.input), Grouped: r.Grouped, Keys: convertAll(r.Keys, c.name), Order: convertAll(r.Order, c.item),
		Split: c.expr(r.Split), State: convertAll(r.State, c.field), Updates: convertAll(r.Updates, c.update),
		Emits: convertAll(r.Emits, c.emit), Reducer: c.name(r.Reducer), Limit: c.expr(end.Limit), Target: c.files(end.Target), Span: c.span(r.node),
	}
}

func (c *converter) update(r *updateRule) Update {
	assignment := func(r *assignmentRule) Column { return Column{Expr: c.expr(&r.Value), As: c.label(&r.Name)} }
	return Update{Assignments: convertAll(r.Assignments, assignment), Input: c.name(&r.Input), When: c.expr(r.When)}
}

func (c *converter) input(r *inputRule) Input {
	return Input{Table: c.table(&r.Table), Aliases: convertAll(r.Aliases, c.namedExpr), Where: c.expr(r.Where)}
}

func direction(word, nulls string) Direction {
	descending := strings.EqualFold(word, "desc")
	order := types.Order{Descending: descending, NullsLast: strings.EqualFold(nulls, "last") || nulls == "" && descending}
	return Direction{order, nulls != ""}
}

func (c *converter) item(r *itemRule) OrderItem {
	item := OrderItem{Field: c.name(&r.First), Direction: direction(r.Direction, r.Nulls), Span: c.span(r.node)}
	if r.Second != nil {
		item.Input, item.Field = item.Field, c.label(r.Second)
		return item
	}
	item.Schema = strings.EqualFold(r.First.Text, "schema")
	if item.Schema && item.NullsStated {
		c.fail(diag.Query(item.Span, "SCHEMA is the order of the inputs, and has no NULLs").WithHint(`a field of that name is "schema"`))
	}
	return item
}

func (c *converter) emit(r *emitRule) Emit {
	return Emit{
		Columns: convertAll(r.Columns, c.column), Input: c.name(r.Input), Rollup: r.Rollup, Keys: convertAll(r.Keys, c.name),
		Having: c.expr(r.Having), Limit: c.expr(r.End.Limit), Target: c.files(r.End.Target), Span: c.span(r.node),
	}
}

func (c *converter) column(r *columnRule) Column {
	if r.Star != nil {
		return Column{Expr: c.star(r.Star), Exclude: convertAll(r.Exclude, c.label), Replace: convertAll(r.Replace, c.namedExpr)}
	}
	if r.AsText != nil {
		r.As = &labelRule{r.AsText.node, r.AsText.Text}
	}
	return Column{Expr: c.expr(r.Expr), As: c.alias((*nameRule)(r.As), r.Bare)}
}

func (c *converter) star(r *starRule) *Expr {
	star := &Expr{Kind: ExprStar, Span: c.span(r.node)}
	if r.Input != nil {
		star.Path = []Name{c.name(r.Input)}
	}
	return star
}
