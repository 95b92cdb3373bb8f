package bind

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/planner/internal/logical"
)

func (c *coGroupBinder) bindInputs() (err error) {
	for i := 0; i < len(c.written) && err == nil; i++ {
		err = c.bindInput(c.written[i], c.syntax.Inputs[i], c.written[:i])
	}
	return err
}

// input binds an input that stands alone.
func (b *binder) input(scope Scope, input dsl.Input) (*relation, error) {
	r, err := b.relation(scope, input.Table, nil)
	if err != nil {
		return nil, err
	}
	return r, scope.bindInput(r, input, nil)
}

// bindInput gives a relation its aliases and its filter.
func (s Scope) bindInput(r *relation, input dsl.Input, earlier []*relation) error {
	for _, alias := range input.Aliases {
		if r.has(alias.As) {
			return diag.Query(alias.As.Span, "%s already has a field %s", r, alias.As.Text).
				WithHint("an alias adds a name and may not hide one; choose another")
		}
		bound, err := s.bind(inputResolver{s, r, nil}, alias.Expr)
		if err != nil {
			return err
		}
		bound.name = alias.As.Text
		r.add(bound)
	}
	condition, err := s.condition(inputResolver{s, r, earlier}, input.Where)
	if condition != nil {
		r.node = logical.Filtered(r.node, condition)
	}
	return err
}

// inputResolver resolves the names in an input's ALIAS or WHERE.
type inputResolver struct {
	Scope
	own     *relation
	earlier []*relation
}

func (n inputResolver) name(path []dsl.Name) (value, []dsl.Name, error) {
	qualified := len(path) > 1 && path[0].Is(n.own.name)
	if qualified {
		path = path[1:]
	}
	for _, other := range n.earlier {
		switch isOther := len(path) > 1 && path[0].Is(other.name); {
		case qualified || !isOther && !other.has(path[0]):
		case isOther || !n.own.has(path[0]):
			return value{}, nil, diag.Query(path[0].Span, "this WHERE filters only %s, and cannot read %s", n.own, other).
				WithHint("put a WHERE right after %s, or use HAVING", other)
		default:
			return value{}, nil, diag.Query(path[0].Span, "%s has a field %s too, but this WHERE filters only %s", other, path[0].Text, n.own).
				WithHint("write %s.%s; to filter %s, put a WHERE right after it", n.own, diag.Name(path[0].Text), other)
		}
	}
	if !n.own.has(path[0]) {
		return value{}, nil, noSuchPath(path, []*relation{n.own})
	}
	return n.own.values[n.own.find(path[0].Text)], path[1:], nil
}

func onlyInSelect(call *dsl.Expr) error {
	return diag.Query(call.Span, "%s cannot be used in a co-group", describe(call)).WithHint("use it in a SELECT, which can be an input of the co-group")
}

func (n inputResolver) overRows(call *dsl.Expr) (value, error) {
	if call.Kind == dsl.ExprSubquery {
		return n.uncorrelated(call)
	}
	if n.aggregateOf(call) == nil {
		return value{}, onlyInSelect(call)
	}
	return value{}, diag.Query(call.Span, "ALIAS and WHERE see one row, before any grouping, so they cannot use %s", call.Text).
		WithHint("use it in EMIT or HAVING")
}
