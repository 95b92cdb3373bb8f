package bind

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// value is a bound expression.
type value struct {
	*expr.Expr
	name string // as declared, if it is a plain name
	// placeholder is set if the value is text that is nearly numbers or times, as with "n/a" among them. It is the error
	// for ordering, comparing or computing with it.
	placeholder *diag.Error
}

func exprsOf(values []value) []*expr.Expr {
	return logical.Each(values, func(v value) *expr.Expr { return v.Expr })
}

func namesOf(values []value) []string {
	return logical.Each(values, func(v value) string { return v.name })
}

func fieldsOf(values []value) types.Schema {
	return logical.Each(values, func(v value) types.Field { return types.Field{Name: v.name, Type: v.Type} })
}

// in returns v as the column that holds it.
func (v value) in(column logical.Column) value {
	if v.IsNumeralParameter() {
		v.placeholder = diag.New(diag.ErrQuery, "%s is a parameter's text, and would not sort, compare or compute as a number does", v.name).
			WithHint("cast the parameter to the type that you mean, as in $name::long or $name::string")
	}
	v.Expr = column
	return v
}

// checkUsable refuses to order, compare or compute with a column that placeholders made text.
func checkUsable(placeholder *diag.Error, span diag.Span) error {
	if placeholder == nil {
		return nil
	}
	return diag.At(span, placeholder)
}

// sortedAs returns what an item of ORDER BY makes of the value that it names.
func (v value) sortedAs(item dsl.OrderItem) (logical.SortKey, error) {
	if err := cmp.Or(checkUsable(v.placeholder, item.Span), diag.At(item.Span, expr.CheckOrdered(v.Type))); err != nil {
		return logical.SortKey{}, err
	}
	sorted := []*expr.Expr{expr.Canonical(expr.Settled(v.Expr))}
	_, err := customOrder(item, sorted)
	return logical.SortKey{Expr: sorted[0], Order: item.Order}, err
}

// resolver gives meaning to what depends on the part of a query that an expression stands in.
type resolver interface {
	// name resolves the start of a path, and returns the rest: the members of a struct.
	name(path []dsl.Name) (value, []dsl.Name, error)
	// overRows resolves what depends on more than one row: an aggregate, a window, unnest or a subquery.
	overRows(e *dsl.Expr) (value, error)
}

// describe names the kind of expression that only some clauses allow.
func describe(e *dsl.Expr) string {
	switch {
	case e.Kind == dsl.ExprSubquery && e.Use == dsl.AnyRow:
		return "IN with a subquery"
	case e.Kind == dsl.ExprSubquery:
		return "a subquery"
	case e.Over != nil:
		return "a window function"
	case blockFunctions[e.Text] != nil:
		return e.Text
	}
	return "the aggregate " + e.Text
}

func (s Scope) condition(names resolver, e *dsl.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	bound, err := s.bind(names, e)
	if err != nil {
		return nil, err
	}
	condition, err := expr.Condition(bound.Expr)
	return condition, diag.At(e.Span, err)
}

func (s Scope) bind(names resolver, e *dsl.Expr) (value, error) {
	bound, err := s.bindKind(names, e)
	if err != nil {
		return bound, diag.At(e.Span, err)
	}
	env := s.environment()
	bound.Expr = env.Limits.Apply(env.Resolve(bound.Expr).At(e.Span))
	return bound, env.Limits.Err()
}

func unnamed(e *expr.Expr, err error) (value, error) { return value{Expr: e}, err }

func (s Scope) bindKind(names resolver, e *dsl.Expr) (value, error) {
	switch e.Kind {
	case dsl.ExprNumber:
		return unnamed(expr.Number(e.Text))
	case dsl.ExprString:
		return unnamed(expr.Text(e.Text), nil)
	case dsl.ExprBool:
		return unnamed(expr.Bool(e.Text == "true"), nil)
	case dsl.ExprNull:
		return unnamed(expr.Null(types.Null), nil)
	case dsl.ExprParam:
		return unnamed(s.param(e))
	case dsl.ExprValue:
		return unnamed(expr.Value(e.Type, e.Value), nil)
	case dsl.ExprStar:
		return value{}, diag.Query(e.Span, "* stands only as a column, or in count")
	case dsl.ExprRow:
		return value{}, diag.Query(e.Span, "a row of values can only be compared with another, or stand before IN")
	case dsl.ExprLambda:
		return value{}, diag.Query(e.Span, "a lambda stands only after the list in a function that takes one, such as list_transform")
	case dsl.ExprName:
		bound, members, err := names.name(e.Path)
		if function := bareFunction(e.Path); function != nil && errors.Is(err, table.ErrNoField) {
			return unnamed(function.Call())
		}
		for i := 0; i < len(members) && err == nil; i++ {
			if bound, err = unnamed(expr.Member(bound.Expr, members[i].Text)); err == nil {
				bound.name = bound.Args[1].Value.Strings[0]
			} else if failure, ok := errors.AsType[*diag.Error](err); ok {
				failure.Err = table.ErrNoField
				failure.Provisional = true // JSON keys are sampled
			}
		}
		return bound, err
	case dsl.ExprSubquery:
		return names.overRows(e)
	case dsl.ExprCall:
		return s.bindCall(names, e)
	case dsl.ExprCast:
		arg, err := s.bind(names, e.Args[0])
		if err != nil {
			return arg, err
		}
		return unnamed(expr.Cast(arg.Expr, e.Type, e.Text == "try_cast"))
	case dsl.ExprInterval:
	}
	args, _, err := s.arguments(names, e.Args, 0)
	if err != nil {
		return value{}, err
	}
	return unnamed(expr.Interval(args[0], e.Text))
}

func (s Scope) bindCall(names resolver, e *dsl.Expr) (value, error) {
	function := cmp.Or(s.Functions[e.Text], expr.Lookup(e.Text))
	if s.Aggregates[e.Text] != nil {
		function = nil
	}
	switch {
	case e.Over != nil, function == nil && (s.aggregateOf(e) != nil || blockFunctions[e.Text] != nil):
		return names.overRows(e)
	case function == nil && windowFunctions[e.Text] != nil:
		return value{}, diag.Query(e.Span, "%s is a window function, which needs OVER (…) and a SELECT", e.Text)
	case function == nil:
		known := slices.Concat(functionNames(), slices.Sorted(maps.Keys(s.Functions)), slices.Sorted(maps.Keys(s.Aggregates)))
		return value{}, suggestFunction(diag.Query(e.Span, "there is no function %s", e.Text), e.Text, known)
	case e.Distinct || e.Filter != nil || e.Order != nil || e.IgnoreNulls:
		return value{}, diag.Query(e.Span, "%s is no aggregate, so it takes no DISTINCT or FILTER, and no order", e.Text)
	case function.Has(expr.TakesLambda):
		return s.bindWithLambda(names, function, e)
	}
	traits := function.Traits
	if function.Has(expr.TakesText) {
		traits |= expr.PassesValues
	}
	syntax := e.Args
	call := function.Call
	if function == expr.Lookup("in") && len(syntax) > 1 {
		syntax = syntax[:1]
		call = func(sought ...*expr.Expr) (*expr.Expr, error) { return s.bindIn(names, sought[0], e.Args[1:], traits) }
	}
	args, placeholder, err := s.arguments(names, syntax, traits)
	if err != nil {
		return value{}, err
	}
	if err := s.environment().Limits.CheckCall(function, args); err != nil {
		return value{}, err
	}
	bound, err := call(args...)
	if err != nil && placeholder != nil { // which tells why a column is text
		return value{}, placeholder
	}
	if !function.Has(expr.PassesValues) {
		placeholder = nil
	}
	return value{Expr: bound, placeholder: placeholder}, function.WithUsage(err)
}

// arguments binds those of a function with some traits, and returns the placeholder that its result inherits.
func (s Scope) arguments(names resolver, syntax []*dsl.Expr, traits expr.Traits) (args []*expr.Expr, placeholder *diag.Error, err error) {
	for _, arg := range syntax {
		bound, err := s.bind(names, arg)
		switch {
		case err != nil:
		case traits&expr.PassesValues != 0:
			placeholder = cmp.Or(placeholder, bound.placeholder)
		case traits&expr.TakesText == 0:
			err = checkUsable(bound.placeholder, arg.Span)
		}
		if err != nil {
			return nil, nil, err
		}
		args = append(args, bound.Expr)
	}
	return args, placeholder, nil
}

// aggregateOf returns the aggregate function that e calls with no OVER, or nil.
func (s Scope) aggregateOf(e *dsl.Expr) *aggregate.Function {
	if e.Kind != dsl.ExprCall || e.Over != nil || s.Functions[e.Text] != nil {
		return nil
	}
	return s.aggregateNamed(e.Text)
}

func (s Scope) aggregateNamed(name string) *aggregate.Function {
	return cmp.Or(s.Aggregates[name], aggregate.Lookup(name))
}

// aggregateCall binds the parts of a call of an aggregate or a window function. Its traits are of the first argument.
func (s Scope) aggregateCall(names resolver, e *dsl.Expr, traits expr.Traits) (call aggregate.Call, placeholder *diag.Error, err error) {
	if args := e.Args; len(args) > 1 || len(args) == 1 && args[0].Kind != dsl.ExprStar {
		var rest []*expr.Expr
		if call.Args, placeholder, err = s.arguments(names, args[:1], traits); err == nil {
			rest, _, err = s.arguments(names, args[1:], 0)
		}
		call.Args = append(call.Args, rest...)
	}
	for i := 0; i < len(e.Order) && err == nil; i++ {
		var key logical.SortKey
		key, err = s.sortKey(names, e.Order[i])
		call.SortKeys = append(call.SortKeys, key.Expr)
		call.Order = append(call.Order, key.Order)
	}
	call.Distinct = e.Distinct
	if err == nil {
		call.Filter, err = s.condition(names, e.Filter)
	}
	if err == nil {
		err = s.countCopies(call)
	}
	return call, placeholder, err
}

func (s Scope) sortKey(names resolver, item dsl.SortItem) (logical.SortKey, error) {
	v, err := s.bind(names, item.Expr)
	if err != nil {
		return logical.SortKey{}, err
	}
	return v.sortedAs(item.OrderItem)
}

// columnName returns the name of a result column.
func columnName(column dsl.Column, bound value) string {
	if name := cmp.Or(column.As.Text, bound.name, column.Expr.Span.Text()); name != "" {
		return name
	}
	return bound.String()
}

// find returns the parts of some expressions that match, leaving out what is inside those.
func find(exprs []*dsl.Expr, matches func(*dsl.Expr) bool) (found []*dsl.Expr) {
	for _, e := range exprs {
		if e != nil && matches(e) {
			found = append(found, e)
		} else if e != nil {
			found = append(found, find(e.Parts(), matches)...)
		}
	}
	return found
}

func isName(e *dsl.Expr) bool { return e.Kind == dsl.ExprName }
