package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// coGroupBinder builds one co-group.
type coGroupBinder struct {
	Scope
	syntax  *dsl.CoGroup
	plan    *CoGroup
	written []*relation // the inputs as written
	inputs  []*relation // and in SCHEMA order
	keys    []key       // in sort order
	reads   map[readID]*expr.Expr
}

// key is what a key is shown as.
type key struct {
	name        string
	widest      tuple.Type
	placeholder *diag.Error
}

func (b *binder) coGroup(scope Scope, syntax *dsl.CoGroup) (*CoGroup, error) {
	c := &coGroupBinder{Scope: scope, syntax: syntax, plan: &CoGroup{}, reads: map[readID]*expr.Expr{}}
	for _, input := range syntax.Inputs {
		r, err := b.relation(scope, input.Table, c.written)
		if err != nil {
			return nil, err
		}
		c.written = append(c.written, r)
	}
	c.agreeOnKeyTypes()
	for _, step := range []func() error{c.bindInputs, c.checkKeys, c.bindOrder, c.bindEmits} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for rank := 0; rank < len(c.inputs) && b.census; rank++ {
		_, err := expr.BindAggregate("count", nil, nil, func(count *expr.Aggregate) *expr.Expr {
			c.plan.Census = append(c.plan.Census, len(c.plan.Reads))
			return c.addRead(Read{Input: rank, Check: NoCheck, Aggregate: count, Level: OwnGroup}, "", expr.Long(0))
		})
		if err != nil {
			return nil, err
		}
	}
	return c.plan, nil
}

// agreeOnKeyTypes reads a key as strings if all inputs infer it from text, as types that do not compare.
func (c *coGroupBinder) agreeOnKeyTypes() {
	for _, name := range c.syntax.Keys {
		fields, common, agree := make([]int, len(c.written)), tuple.Null, true
		for i, r := range c.written {
			if fields[i] = r.inferredField(renamedField(c.syntax.Inputs[i], name)); fields[i] >= 0 && agree {
				common, agree = expr.Common(common, r.values[fields[i]].Type)
			}
		}
		for i := 0; i < len(fields) && !agree && !slices.Contains(fields, -1); i++ {
			c.written[i].readAsText(fields[i])
		}
	}
}

// renamedField returns the field that an input's ALIAS gives the name to, or else the name.
func renamedField(input dsl.Input, name dsl.Name) string {
	for _, alias := range input.Aliases {
		if name.Is(alias.As.Text) && alias.Expr.Kind == dsl.ExprName {
			return alias.Expr.Path[len(alias.Expr.Path)-1].Text
		}
	}
	return name.Text
}

func (c *coGroupBinder) bindInputs() error {
	for i, input := range c.syntax.Inputs {
		r := c.written[i]
		for _, alias := range input.Aliases {
			if r.has(alias.As) {
				return diag.Query(alias.As.Span, "%s already has a field %s", r, alias.As.Text).
					WithHint("an alias adds a name and may not hide one; choose another")
			}
			bound, err := c.bind(inputNames{own: r}, alias.Expr)
			if err != nil {
				return err
			}
			bound.name = alias.As.Text
			r.add(bound)
		}
		condition, err := c.condition(inputNames{own: r, earlier: c.written[:i]}, input.Where)
		if err != nil {
			return err
		}
		if condition != nil {
			r.node = &Filter{Input: r.node, Condition: condition}
		}
	}
	return nil
}

// inputNames resolves the names in an input's ALIAS or WHERE.
type inputNames struct {
	own     *relation
	earlier []*relation
}

func (n inputNames) name(path []dsl.Name) (value, []dsl.Name, error) {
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
				WithHint("write %s.%s; to filter %s, put a WHERE right after it", n.own, path[0].Text, other)
		}
	}
	if !n.own.has(path[0]) {
		return value{}, nil, noSuchPath(path, []*relation{n.own})
	}
	return n.own.values[n.own.find(path[0].Text)], path[1:], nil
}

func (inputNames) aggregate(call *dsl.Expr) (value, error) {
	return value{}, diag.Query(call.Span, "ALIAS and WHERE see one row, before any grouping, so they cannot use %s", call.Text).
		WithHint("use it in EMIT or HAVING")
}

func (c *coGroupBinder) checkKeys() error {
	seen := map[int]bool{}
	for _, name := range c.syntax.Keys {
		for _, r := range c.written {
			if r.has(name) {
				continue
			}
			err := noSuchField(name, r)
			if slices.ContainsFunc(c.written, func(other *relation) bool { return other.has(name) }) {
				err.Message = "every input needs the key " + name.Text + ", but " + err.Message
				err.Hint = "give it the name with ALIAS (field AS " + name.Text + "); " + err.Hint
			}
			return err
		}
		place := c.written[0].find(name.Text)
		if seen[place] {
			return diag.Query(name.Span, "%s is in GROUP BY twice", name.Text)
		}
		seen[place] = true
	}
	return nil
}

// sharedField converts a name that every input has to one type. It returns that field, its
// expression in each input, and the way to show it.
func (c *coGroupBinder) sharedField(name dsl.Name, order tuple.Order) (SortField, []*expr.Expr, key, error) {
	exprs := make([]*expr.Expr, len(c.inputs))
	shown := key{name: c.written[0].values[c.written[0].find(name.Text)].name}
	var witness *relation
	for rank, r := range c.inputs {
		v := r.values[r.find(name.Text)]
		common, ok := expr.Common(shown.widest, v.Type)
		if !ok {
			return SortField{}, nil, shown, diag.Query(name.Span, "%s is %s in %s but %s in %s, and they do not compare", name.Text, shown.widest, witness, v.Type, r).
				WithHint("cast one in an ALIAS, as in ALIAS (CAST(field AS %s) AS name)", v.Type)
		}
		if v.Type.Kind != tuple.KindNull {
			witness = r
		}
		exprs[rank], shown.widest, shown.placeholder = expr.Settled(v.Expr), common, firstOf(shown.placeholder, v.placeholder)
	}
	compared, err := expr.Comparable(exprs)
	if err == nil {
		err = expr.CheckOrdered(compared)
	}
	return SortField{Name: shown.name, Type: compared, Order: order, Span: name.Span}, exprs, shown, diag.At(name.Span, err)
}

// keyIndex returns the place of a key in sort order, or -1.
func (c *coGroupBinder) keyIndex(name dsl.Name) int {
	return slices.IndexFunc(c.keys, func(k key) bool { return name.Is(k.name) })
}

func (c *coGroupBinder) isKey(name dsl.Name) bool {
	return slices.ContainsFunc(c.syntax.Keys, func(k dsl.Name) bool { return name.Is(k.Text) })
}

func (c *coGroupBinder) addKey(name dsl.Name, order tuple.Order) error {
	field, exprs, shown, err := c.sharedField(name, order)
	if err != nil {
		return err
	}
	c.plan.Keys, c.keys = append(c.plan.Keys, field), append(c.keys, shown)
	for rank, input := range c.plan.Inputs {
		input.Keys = append(input.Keys, exprs[rank])
	}
	return nil
}
