package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// value is a bound expression.
type value struct {
	*expr.Expr
	name        string      // as declared, if it is a plain name
	placeholder *diag.Error // see table.Column
}

func columnValue(columns []table.Column, i int) value {
	return value{expr.Column(i, diag.Name(columns[i].Name), columns[i].Type), columns[i].Name, columns[i].Placeholder}
}

// column returns the column that v makes.
func (v value) column(name string) table.Column {
	if v.IsNumeralParameter() {
		v.placeholder = diag.New(diag.ErrQuery, "%s is a parameter's text, and would not sort, compare or compute as a number does", name).
			WithHint("cast the parameter to the type that you mean, as in $name::long or $name::string")
	}
	return table.Column{Name: name, Type: v.Type, Placeholder: v.placeholder}
}

// checkUsable refuses to order, compare or compute with a column that placeholders made text.
func checkUsable(placeholder *diag.Error, span diag.Span) error {
	if placeholder == nil {
		return nil
	}
	return diag.At(span, placeholder)
}

// sortedAs returns what an item of ORDER BY makes of the value that it names.
func (v value) sortedAs(item dsl.OrderItem) (SortExpr, error) {
	if err := cmp.Or(checkUsable(v.placeholder, item.Span), diag.At(item.Span, expr.CheckOrdered(v.Type))); err != nil {
		return SortExpr{}, err
	}
	sorted := []*expr.Expr{expr.Canonical(expr.Settled(v.Expr))}
	_, err := customOrder(item, sorted)
	return SortExpr{sorted[0], item.Order}, err
}

// resolver gives meaning to the names and aggregates of one part of a query.
type resolver interface {
	// name resolves the start of a path, and returns the rest: the members of a struct.
	name(path []dsl.Name) (value, []dsl.Name, error)
	// aggregate resolves what depends on more than one row: an aggregate, a window, unnest, or IN with a subquery.
	aggregate(call *dsl.Expr) (value, error)
}

// noNames is the resolver of a constant.
type noNames struct{}

func (noNames) name(path []dsl.Name) (value, []dsl.Name, error) {
	return value{}, nil, diag.Query(path[0].Span, "expected a constant, not the name %s", path[0].Text).
		WithHint("write a string in 'single quotes'")
}

func (noNames) aggregate(call *dsl.Expr) (value, error) {
	return value{}, diag.Query(call.Span, "expected a constant, not %s", describeCall(call))
}

func (s Scope) constant(e *dsl.Expr) (*expr.Expr, error) {
	s.binder = nil
	bound, err := s.bind(noNames{}, e)
	return bound.Expr, err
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
	bound.Expr = bound.At(e.Span)
	return bound, nil
}

func plain(e *expr.Expr, err error) (value, error) { return value{Expr: e}, err }

func (s Scope) bindKind(names resolver, e *dsl.Expr) (value, error) {
	switch e.Kind {
	case dsl.ExprNumber:
		return plain(expr.Number(e.Text))
	case dsl.ExprString:
		return plain(expr.Text(e.Text), nil)
	case dsl.ExprBool:
		return plain(expr.Bool(e.Text == "true"), nil)
	case dsl.ExprNull:
		return plain(expr.Null(tuple.Null), nil)
	case dsl.ExprParam:
		return plain(s.param(e))
	case dsl.ExprValue:
		return plain(expr.Value(e.Type, e.Value), nil)
	case dsl.ExprStar:
		return value{}, diag.Query(e.Span, "* stands only as a column, or in count")
	case dsl.ExprName:
		bound, members, err := names.name(e.Path)
		for i := 0; i < len(members) && err == nil; i++ {
			if bound, err = plain(expr.Member(bound.Expr, members[i].Text)); err == nil {
				bound.name = bound.Args[1].Value.Strings[0]
			}
		}
		return bound, err
	case dsl.ExprSubquery:
		if e.Text == "in" {
			return names.aggregate(e)
		}
		return s.bindScalar(names, e)
	case dsl.ExprCall:
		if expr.IsAggregate(e.Text) || e.Over != nil || e.Text == "unnest" {
			return names.aggregate(e)
		} else if slices.Contains(WindowNames, e.Text) {
			return value{}, diag.Query(e.Span, "%s is a window function, which needs OVER (…) and a SELECT", e.Text)
		}
	default:
	}
	args, placeholder, err := s.arguments(names, e)
	switch {
	case err != nil:
		return value{}, err
	case e.Kind == dsl.ExprCast:
		return plain(expr.Cast(args[0], e.Type, e.Text == "try_cast"))
	case e.Kind == dsl.ExprInterval:
		return plain(expr.Interval(args[0], e.Text))
	case e.Distinct || e.Filter != nil:
		return value{}, diag.Query(e.Span, "%s is no aggregate, so it takes no DISTINCT or FILTER", e.Text)
	}
	if custom, ok := s.Functions[e.Text]; ok {
		return plain(expr.Custom(e.Text, true, custom, args...))
	}
	if !expr.Exists(e.Text) && e.Text != "between" && e.Text != "case of" {
		return value{}, diag.Query(e.Span, "there is no function %s", e.Text).Suggest(e.Text, slices.AppendSeq(expr.Names(), maps.Keys(s.Functions)))
	}
	bound, err := call(e.Text, args)
	return value{Expr: bound, placeholder: placeholder}, err
}

// The calls that may be given a column with placeholders: those that only pass its values on, and
// those that take it for the text that it is.
var (
	passesPlaceholders  = []string{"case", "coalesce", "first", "last", "prev", "arg_min", "arg_max", "lag", "lead", "first_value", "last_value"}
	ignoresPlaceholders = []string{"cast", "try_cast", "is null", "count", "nullif"}
)

// arguments binds those of a call, and returns the placeholder that its result inherits.
func (s Scope) arguments(names resolver, e *dsl.Expr) (args []*expr.Expr, placeholder *diag.Error, err error) {
	for i, arg := range e.Args {
		bound, err := s.bind(names, arg)
		switch {
		case err != nil:
		case slices.Contains(passesPlaceholders, e.Text) && (i == 0 || !strings.HasPrefix(e.Text, "arg_")), e.Text == "nullif":
			placeholder = cmp.Or(placeholder, bound.placeholder)
		case !slices.Contains(ignoresPlaceholders, e.Text):
			err = checkUsable(bound.placeholder, arg.Span)
		}
		if err != nil {
			return nil, nil, err
		}
		args = append(args, bound.Expr)
	}
	return args, placeholder, nil
}

// call applies a function, spelling out the operators that are short for others.
func call(name string, args []*expr.Expr) (_ *expr.Expr, err error) {
	switch name {
	case "between":
		if len(args) != 3 {
			return nil, diag.New(diag.ErrQuery, "BETWEEN takes a value and two bounds")
		}
		bounds := make([]*expr.Expr, 2)
		for i, operator := range []string{">=", "<="} {
			if bounds[i], err = expr.Call(operator, args[0], args[1+i]); err != nil {
				return nil, err
			}
		}
		return expr.Call("and", bounds...)
	case "case of":
		if len(args) == 0 {
			return expr.Call("case")
		}
		for i := 1; i+1 < len(args); i += 2 {
			if args[i], err = expr.Call("=", args[0], args[i]); err != nil {
				return nil, err
			}
		}
		return expr.Call("case", args[1:]...)
	}
	return expr.Call(name, args...)
}

// countOfRows returns count(*) as a call with no arguments, and any other call as it is.
func countOfRows(call *dsl.Expr) *dsl.Expr {
	if call.Text == "count" && len(call.Args) == 1 && call.Args[0].Kind == dsl.ExprStar {
		return &dsl.Expr{Text: call.Text}
	}
	return call
}

// columnName returns the name of a result column.
func columnName(column dsl.Column, bound value) string {
	for _, name := range []string{column.As.Text, bound.name, column.Expr.Span.Text()} {
		if name != "" {
			return name
		}
	}
	return bound.String()
}

// excluding returns the values that a star stands for, less those that it excludes.
func excluding(values []value, excluded []dsl.Name) ([]value, error) {
	for _, name := range excluded {
		var names []string
		values = slices.DeleteFunc(values, func(v value) bool {
			names = append(names, v.name)
			return name.Is(v.name)
		})
		if len(values) == len(names) {
			return nil, diag.Query(name.Span, "* has no field %s to exclude", name.Text).SuggestName(name.Text, names)
		}
	}
	return values, nil
}
