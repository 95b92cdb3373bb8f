package pql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/tuple"
)

// Expr is an expression built from values.
//
// Wherever a clause takes an expression or a column as an "any", it takes an Expr, or a string that is
// parsed as a script's text. The operands of an Expr are different: there a string is a value, as if
// given to [Lit]. So users' text belongs in an operand or a parameter, never in a clause.
type Expr struct {
	column dsl.Column
	err    error
}

func exprOf(e dsl.Expr, err error) Expr { return Expr{dsl.Column{Expr: &e}, err} }

func names(texts []string) []dsl.Name {
	all := make([]dsl.Name, len(texts))
	for i, text := range texts {
		all[i].Text = text
	}
	return all
}

func textValue(text string) *dsl.Expr { return &dsl.Expr{Kind: dsl.ExprString, Text: text} }

// Col refers to a field: Col("url"), or Col("visits", "url") for that of one input. Names are taken as they are.
func Col(name string, more ...string) Expr {
	return exprOf(dsl.Expr{Kind: dsl.ExprName, Path: names(append([]string{name}, more...))}, nil)
}

// Star stands for all the fields of an input, or with "" for what * does, less the excluded ones.
func Star(input string, exclude ...string) Expr {
	star := exprOf(dsl.Expr{Kind: dsl.ExprStar}, nil)
	star.column.Exclude = names(exclude)
	if input != "" {
		star.column.Expr.Path = names([]string{input})
	}
	return star
}

// Lit is a constant: nil, or any Go value that docs/go-values.md lists. A slice is a list.
// A string or a time takes the type that its place needs; a time is then read in UTC.
func Lit(value any) Expr {
	if e, ok := value.(Expr); ok {
		return e
	}
	t, constant, err := govalue.Constant(value)
	return exprOf(dsl.Expr{Kind: dsl.ExprValue, Type: t, Value: constant}, err)
}

// Param refers to a parameter, as $name does.
func Param(name string) Expr { return exprOf(dsl.Expr{Kind: dsl.ExprParam, Text: name}, nil) }

// Parsed is the expression that a script would spell as text.
func Parsed(text string) Expr {
	e, err := dsl.ParseExpr(text)
	return Expr{dsl.Column{Expr: e}, err}
}

// Call applies a function, an aggregate or an operator, such as "sum", "||", "like" or "between".
// "case" takes condition, value, condition, value and so on, and then the value for ELSE.
func Call(name string, args ...any) Expr {
	call := exprOf(dsl.Expr{Kind: dsl.ExprCall, Text: strings.ToLower(name)}, nil)
	for _, arg := range args {
		operand, err := Lit(arg).syntax()
		call.column.Expr.Args = append(call.column.Expr.Args, operand)
		call.err = cmp.Or(call.err, err)
	}
	return call
}

// Lambda is an argument of a function such as list_filter. Its body reads each parameter as a [Col].
func Lambda(body Expr, parameters ...string) Expr {
	syntax, err := body.syntax()
	return exprOf(dsl.Expr{Kind: dsl.ExprLambda, Path: names(parameters), Args: []*dsl.Expr{syntax}}, err)
}

func (e Expr) syntax() (*dsl.Expr, error) {
	if e.column.Expr == nil {
		return &dsl.Expr{Kind: dsl.ExprNull}, cmp.Or[error](e.err, diag.New(diag.ErrQuery, "an expression is empty"))
	}
	return e.column.Expr, e.err
}

// changed returns a copy of e that change has been applied to.
func (e Expr) changed(change func(*dsl.Expr)) Expr {
	syntax, err := e.syntax()
	copied := *syntax
	change(&copied)
	e.column.Expr = &copied
	e.err = err
	return e
}

// As names the column that e makes.
func (e Expr) As(name string) Expr {
	e.column.As.Text = name
	return e
}

// Cast converts e to a type.
func (e Expr) Cast(t tuple.Type) Expr {
	return Call("cast", e).changed(func(cast *dsl.Expr) { cast.Kind, cast.Type = dsl.ExprCast, t })
}

// TryCast is [Expr.Cast] with NULL for a value that does not fit.
func (e Expr) TryCast(t tuple.Type) Expr {
	return e.Cast(t).changed(func(cast *dsl.Expr) { cast.Text = "try_cast" })
}

// Filter makes an aggregate see only the rows for which a condition is true.
func (e Expr) Filter(condition Expr) Expr {
	filter, err := condition.syntax()
	e.err = cmp.Or(e.err, err)
	return e.changed(func(call *dsl.Expr) { call.Filter = filter })
}

// Distinct makes an aggregate see each value once.
func (e Expr) Distinct() Expr { return e.changed(func(call *dsl.Expr) { call.Distinct = true }) }

// Add is e + other.
func (e Expr) Add(other any) Expr { return Call("+", e, other) }

// Sub is e - other.
func (e Expr) Sub(other any) Expr { return Call("-", e, other) }

// Mul is e * other.
func (e Expr) Mul(other any) Expr { return Call("*", e, other) }

// Div is e / other.
func (e Expr) Div(other any) Expr { return Call("/", e, other) }

// Eq is e = other.
func (e Expr) Eq(other any) Expr { return Call("=", e, other) }

// Ne is e <> other.
func (e Expr) Ne(other any) Expr { return Call("<>", e, other) }

// Lt is e < other.
func (e Expr) Lt(other any) Expr { return Call("<", e, other) }

// Le is e <= other.
func (e Expr) Le(other any) Expr { return Call("<=", e, other) }

// Gt is e > other.
func (e Expr) Gt(other any) Expr { return Call(">", e, other) }

// Ge is e >= other.
func (e Expr) Ge(other any) Expr { return Call(">=", e, other) }

// And is e AND other.
func (e Expr) And(other Expr) Expr { return Call("and", e, other) }

// Or is e OR other.
func (e Expr) Or(other Expr) Expr { return Call("or", e, other) }

// Not is NOT e.
func (e Expr) Not() Expr { return Call("not", e) }

// IsNull is e IS NULL.
func (e Expr) IsNull() Expr { return Call("is null", e) }

// In is e IN (choices).
func (e Expr) In(choices ...any) Expr { return Call("in", append([]any{e}, choices...)...) }

// clause reads an argument that is an Expr or a script's text.
func clause(arg any) (*dsl.Expr, error) {
	switch arg := arg.(type) {
	case Expr:
		return arg.syntax()
	case string:
		return Parsed(arg).syntax()
	}
	return &dsl.Expr{Kind: dsl.ExprNull}, diag.New(diag.ErrQuery, "an expression is a pql.Expr or a string, not a %T", arg)
}

// both returns the condition that holds when an earlier one, if any, and a new one do.
func both(earlier *dsl.Expr, condition any, err *error) *dsl.Expr {
	added, addedErr := clause(condition)
	*err = cmp.Or(*err, addedErr)
	if earlier == nil {
		return added
	}
	return &dsl.Expr{Kind: dsl.ExprCall, Text: "and", Args: []*dsl.Expr{earlier, added}}
}

// columnsOf reads arguments that are each an Expr, or the text of one or more columns.
func columnsOf(args []any) (columns []dsl.Column, err error) {
	for _, arg := range args {
		if text, ok := arg.(string); ok {
			parsed, parseErr := dsl.ParseColumns(text)
			columns = append(columns, parsed...)
			err = cmp.Or(err, parseErr)
			continue
		}
		e, _ := arg.(Expr)
		_, exprErr := clause(arg)
		columns = append(columns, e.column)
		err = cmp.Or(err, exprErr)
	}
	return columns, err
}

// appended is append that never shares memory with the list that it is given.
func appended[T any](list []T, items ...T) []T { return slices.Concat(list, items) }
