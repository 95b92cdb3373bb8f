package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// coGroupBinder builds one co-group.
type coGroupBinder struct {
	Scope
	syntax  *dsl.CoGroup
	node    *logical.CoGroup
	result  result
	columns [][]value   // by output
	written []*relation // the inputs as written
	inputs  []*relation // and in SCHEMA order
	keys    []key       // in sort order
	reads   map[readID]*expr.Expr
	setters []int // by variable: the last input that sets it, or AtEnd
}

// key is what a key is shown as.
type key struct {
	name        string
	index       int // among the plan's keys
	widest      types.Type
	placeholder *diag.Error
}

func (b *binder) coGroup(scope Scope, syntax *dsl.CoGroup) (result, error) {
	c := &coGroupBinder{Scope: scope, syntax: syntax, node: &logical.CoGroup{Plan: b.plan}, reads: map[readID]*expr.Expr{}}
	if len(syntax.Inputs) == 0 {
		return result{}, diag.New(diag.ErrQuery, "a co-group needs an input")
	}
	if len(syntax.Inputs) > 1 && !syntax.Grouped {
		return result{}, diag.Query(syntax.Inputs[1].Table.Span, "a co-group of several inputs needs GROUP BY").
			WithHint("name the key that they share, or write GROUP BY () for one group of all rows")
	}
	for _, input := range syntax.Inputs {
		r, err := b.relation(scope, input.Table, c.written)
		if err != nil {
			return result{}, err
		}
		c.written = append(c.written, r)
	}
	for _, step := range []func() error{c.agreeOnKeyTypes, c.bindInputs, c.checkKeys, c.bindOrder} {
		if err := step(); err != nil {
			return result{}, err
		}
	}
	if c.isPlainTable() {
		return c.plainTable()
	}
	steps := []func() error{c.bindRecurrence, c.bindEmits}
	if c.hasReducer() { // whose reads come first
		steps = []func() error{c.bindReducer, c.bindRecurrence}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return result{}, err
		}
	}
	for i, columns := range slices.Backward(c.columns) {
		c.result.rows = rows{c.node, b.newColumns(columns)}
		c.result.outputs[i] = c.result.output(c.result.outputs[i].Target)
	}
	c.node.Outputs = logical.Each(c.result.outputs, func(output logical.Output) []logical.Column { return slices.Clone(output.Columns) })
	return c.limited()
}

// isPlainTable reports whether the co-group only shows its input.
func (c *coGroupBinder) isPlainTable() bool {
	s := c.syntax
	return len(s.Inputs) == 1 && s.Keys == nil && s.Split == nil && s.State == nil && s.Emits == nil && !c.hasReducer()
}

func (c *coGroupBinder) hasReducer() bool { return c.syntax.Code != nil || c.syntax.Reducer.Text != "" }

func (c *coGroupBinder) plainTable() (result, error) {
	target, err := c.Spec(c.syntax.Target)
	if err != nil {
		return result{}, err
	}
	values := c.inputs[0].star()
	keys := c.node.Sources[0].Order
	node := c.inputs[0].node
	if keys != nil {
		var columns []logical.Column
		node, columns = c.binder.plan.Compute(node, logical.Each(keys, func(key logical.SortKey) *expr.Expr { return key.Expr }))
		for i := range keys {
			keys[i].Expr = columns[i]
		}
		node = &logical.Sort{Input: node, Keys: keys}
	}
	c.result.rows = c.binder.project(node, values)
	c.result.outputs = []logical.Output{c.result.output(target)}
	return c.limited()
}

// limited puts any limit of the whole result over it. Several emits count their own rows.
func (c *coGroupBinder) limited() (result, error) {
	limit := c.syntax.Limit
	if len(c.syntax.Emits) == 1 {
		limit = c.syntax.Emits[0].Limit
	}
	if limit == nil {
		return c.result, nil
	}
	if len(c.result.outputs) > 1 {
		return result{}, diag.Query(limit.Span, "a LIMIT would cut the reducer's other outputs short")
	}
	count, err := c.count(limit, "LIMIT", 0)
	c.result.node = &logical.Limit{Input: c.result.node, Count: count}
	return c.result, err
}

// addOutput adds one whose columns are like some values.
func (c *coGroupBinder) addOutput(columns []value, target *table.Spec) {
	c.columns = append(c.columns, columns)
	c.result.outputs = append(c.result.outputs, logical.Output{Target: target})
}

// agreeOnKeyTypes settles each key that all inputs infer from text.
func (c *coGroupBinder) agreeOnKeyTypes() error {
	for _, name := range c.syntax.Keys {
		var keys []inferredKey
		for i, r := range c.written {
			if field := r.inferredField(renamedField(c.syntax.Inputs[i], name)); field >= 0 {
				keys = append(keys, inferredKey{r, field})
			}
		}
		if len(keys) < len(c.written) {
			continue
		}
		if err := c.binder.unifyKeyTypes(keys...); err != nil {
			return err
		}
	}
	return nil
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
				err.Hint = "give it the name with ALIAS (field AS " + diag.Name(name.Text) + ")"
			}
			return err
		}
		index := c.written[0].find(name.Text)
		if seen[index] {
			return diag.Query(name.Span, "%s is in GROUP BY twice", name.Text)
		}
		seen[index] = true
	}
	return nil
}

// sharedField converts a name that every input has to one type. It returns that field, its
// expression in each input, and the way to show it.
func (c *coGroupBinder) sharedField(name dsl.Name, order types.Order) (logical.SortField, []*expr.Expr, key, error) {
	exprs := make([]*expr.Expr, len(c.inputs))
	shown := key{name: c.written[0].values[c.written[0].find(name.Text)].name}
	var witness *relation
	for input, r := range c.inputs {
		v := r.values[r.find(name.Text)]
		common, ok := expr.Common(shown.widest, v.Type)
		if !ok {
			return logical.SortField{}, nil, shown, diag.Query(name.Span, "%s is %s in %s but %s in %s, and they do not compare", name.Text, shown.widest, witness, v.Type, r).
				WithHint("give each input an ALIAS of one type, as in ALIAS (CAST(%s AS type) AS new_name), and use that name", diag.Name(name.Text))
		}
		if v.Type.Kind != types.KindNull {
			witness = r
		}
		exprs[input] = expr.Settled(v.Expr)
		shown.widest = common
		shown.placeholder = cmp.Or(shown.placeholder, v.placeholder)
	}
	compared, err := expr.Comparable(exprs)
	if err == nil {
		err = expr.CheckOrdered(compared)
	}
	return logical.SortField{Name: shown.name, Type: compared, Order: order, Span: name.Span}, exprs, shown, diag.At(name.Span, err)
}

// keyIndex returns the index of a key in sort order, or -1.
func (c *coGroupBinder) keyIndex(name dsl.Name) int {
	return slices.IndexFunc(c.keys, func(k key) bool { return name.Is(k.name) })
}

func (c *coGroupBinder) isKey(name dsl.Name) bool {
	return slices.ContainsFunc(c.syntax.Keys, func(k dsl.Name) bool { return name.Is(k.Text) })
}

// addKey adds a key. With a function to order it by, a hidden key comes first.
func (c *coGroupBinder) addKey(item dsl.OrderItem) error {
	field, exprs, shown, err := c.sharedField(item.Field, item.Order)
	if err != nil {
		return err
	}
	add := func(field logical.SortField, exprs []*expr.Expr) {
		c.node.Keys = append(c.node.Keys, field)
		for input, e := range exprs {
			c.node.Sources[input].Keys = append(c.node.Sources[input].Keys, e)
		}
	}
	if item.By != nil || field.Type.IsNested() {
		hidden := field
		sortKeys := slices.Clone(exprs)
		if hidden.Type, err = customOrder(item, sortKeys); err != nil {
			return err
		}
		hidden.Name = sortKeys[0].String()
		hidden.Hidden = true
		add(hidden, sortKeys)
	}
	shown.index = len(c.node.Keys)
	add(field, exprs)
	c.keys = append(c.keys, shown)
	return nil
}

// customOrder replaces values by the sort keys that an item's function gives, and returns their type.
func customOrder(item dsl.OrderItem, values []*expr.Expr) (t types.Type, err error) {
	if item.By == nil {
		for i, value := range values {
			values[i] = expr.Sortable(value)
		}
		return values[0].Type, nil
	}
	function := expr.Custom("sort_key", govalue.Function(*item.By))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = function.Call(values[i])
	}
	if err != nil {
		return t, err
	}
	return values[0].Type, nil
}
