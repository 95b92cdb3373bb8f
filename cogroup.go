package pql

import (
	"cmp"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/tuple"
)

// CoGroup merges its inputs into one sorted stream, and cuts that into groups. With no emit or reducer,
// its result is the stream itself.
type CoGroup struct {
	inputs []Table
	syntax dsl.CoGroup
	err    error
}

// Join starts a co-group of one input or more.
func Join(inputs ...Table) CoGroup { return CoGroup{inputs: appended(inputs)} }

// GroupBy names the keys, which are fields or aliases of every input. With none, all rows are one group.
func (c CoGroup) GroupBy(keys ...string) CoGroup {
	c.syntax.Keys = appended(c.syntax.Keys, names(keys)...)
	c.syntax.Grouped = true
	return c
}

// Order is one item of an order.
type Order struct {
	expr Expr
	item dsl.OrderItem
}

// Asc orders by a field, with NULL first. It is a name, "input.name", or an [Expr].
func Asc(field any) Order {
	name, ok := field.(string)
	if !ok {
		e, err := clause(field)
		return Order{expr: Expr{dsl.Column{Expr: e}, err}}
	}
	path := strings.SplitN(name, ".", 2)
	return Order{expr: Col(path[0], path[1:]...)}
}

// Desc is [Asc] reversed, with NULL last.
func Desc(field any) Order { return Asc(field).Reversed() }

// SchemaOrder orders the inputs as they were given, as SCHEMA does.
func SchemaOrder() Order { return Order{expr: Col("schema"), item: dsl.OrderItem{Schema: true}} }

// Reversed returns the opposite order.
func (o Order) Reversed() Order {
	o.item.Descending = !o.item.Descending
	o.item.NullsLast = !o.item.NullsLast
	return o
}

// NullsFirst puts NULL before all values.
func (o Order) NullsFirst() Order {
	o.item.NullsLast = false
	o.item.NullsStated = true
	return o
}

// NullsLast puts NULL after all values.
func (o Order) NullsLast() Order {
	o.item.NullsLast = true
	o.item.NullsStated = true
	return o
}

// By orders a field by the sort key that a function of one argument gives for it. On a key, it changes
// the order of the groups, but not which rows are in them.
func (o Order) By(sortKey tuple.Function) Order {
	o.item.By = &sortKey
	return o
}

// OrderBy sets the order: the keys, fields that every input has, [SchemaOrder], and fields of single inputs.
func (c CoGroup) OrderBy(items ...Order) CoGroup {
	for _, order := range items {
		e, err := order.expr.syntax()
		if e.Kind != dsl.ExprName || len(e.Path) > 2 {
			c.err = cmp.Or[error](c.err, err, diag.New(diag.ErrQuery, "a co-group is ordered by names").WithHint("name an expression with Alias"))
			continue
		}
		order.item.Field = e.Path[len(e.Path)-1]
		if len(e.Path) == 2 {
			order.item.Input = e.Path[0]
		}
		order.item.Span = diag.SpanOf("order", strings.TrimPrefix(order.item.Input.Text+"."+order.item.Field.Text, "."))
		c.syntax.Order = appended(c.syntax.Order, order.item)
	}
	return c
}

// Emission is one EMIT.
type Emission struct {
	syntax dsl.Emit
	fires  bool
	err    error
}

// Emit starts an EMIT of some columns. See [Expr]. One of the ForEach methods must follow.
func Emit(columns ...any) (e Emission) {
	e.syntax.Columns, e.err = columnsOf(columns)
	return e
}

// ForEach emits at each row of an input.
func (e Emission) ForEach(input string) Emission {
	e.syntax.Input.Text = input
	e.syntax.Rollup = false
	e.fires = true
	return e
}

// ForEachGroup emits when a group ends.
func (e Emission) ForEachGroup() Emission { return e.ForEach("") }

// ForEachRollup emits when a leading part of the sorted keys ends, or with no keys, once.
func (e Emission) ForEachRollup(keys ...string) Emission {
	e = e.ForEachGroup()
	e.syntax.Rollup = true
	e.syntax.Keys = names(keys)
	return e
}

// Having drops the emitted rows for which a condition is not true.
func (e Emission) Having(condition any) Emission {
	e.syntax.Having = both(e.syntax.Having, condition, &e.err)
	return e
}

// Limit emits at most so many rows.
func (e Emission) Limit(rows int64) Emission {
	e.syntax.Limit = Lit(rows).column.Expr
	return e
}

// Limit keeps the first rows of a co-group that has no emits.
func (c CoGroup) Limit(rows int64) CoGroup {
	c.syntax.Limit = Lit(rows).column.Expr
	return c
}

// Into writes the emitted rows to a file.
func (e Emission) Into(path any, options ...FileOption) Emission {
	target, err := filesAt(path, options)
	e.syntax.Target = target
	e.err = cmp.Or(e.err, err)
	return e
}

// Emit adds emits, which all share one pass.
func (c CoGroup) Emit(emits ...Emission) CoGroup {
	for _, e := range emits {
		c.syntax.Emits = appended(c.syntax.Emits, e.syntax)
		c.err = cmp.Or(c.err, e.err)
		if !e.fires {
			c.err = cmp.Or[error](c.err, diag.New(diag.ErrQuery, "an Emit needs ForEach, ForEachGroup or ForEachRollup"))
		}
	}
	return c
}

// Reduce makes the result the rows, of the given schema, that a function writes for the groups. It is
// called on one goroutine, in key order, so it may use captured variables. schema is nil if there are
// only named outputs.
func (c CoGroup) Reduce(schema tuple.Schema, f func(group *tuple.Group, out *tuple.Writer) error, named ...Output) CoGroup {
	return c.ReduceWith(schema, tuple.Reducer{Reduce: f}, named...)
}

// ReduceWith is [CoGroup.Reduce] for a reducer with a set-up, a clean-up or rollup hooks.
func (c CoGroup) ReduceWith(schema tuple.Schema, reducer tuple.Reducer, named ...Output) CoGroup {
	c.syntax.Code = reducerCode(schema, func() tuple.Reducer { return reducer }, false, named)
	c.err = outputsErr(c.err, named)
	return c
}

// ReduceParallel is [CoGroup.Reduce] on all threads, with a reducer for each. Rows are still written in key order.
func (c CoGroup) ReduceParallel(schema tuple.Schema, newReducer func() tuple.Reducer, named ...Output) CoGroup {
	c.syntax.Code = reducerCode(schema, newReducer, true, named)
	c.err = outputsErr(c.err, named)
	return c
}

// ReduceUsing uses one of the engine's Reducers.
func (c CoGroup) ReduceUsing(name string) CoGroup {
	c.syntax.Reducer.Text = name
	c.syntax.Code = nil
	return c
}

func reducerCode(schema tuple.Schema, newReducer func() tuple.Reducer, parallel bool, named []Output) *dsl.Code {
	code := newCode(schema, parallel, named)
	code.NewReducer = newReducer
	return code
}

// Into returns the job that writes the result to a file.
func (c CoGroup) Into(path any, options ...FileOption) Job {
	query, err := c.query()
	target, targetErr := filesAt(path, options)
	query.Target = target
	query.Emits = appended(query.Emits)
	for i := range query.Emits {
		query.Emits[i].Target = cmp.Or(query.Emits[i].Target, target)
	}
	return statementJob{&dsl.Run{Query: query}, cmp.Or(err, targetErr)}
}

// As returns the result as a table with the given name.
func (c CoGroup) As(name string) Table {
	query, err := c.query()
	return Table{table: dsl.Table{Query: query}, err: err}.As(name)
}

func (c CoGroup) statements(*Engine) ([]dsl.Statement, error) {
	query, err := c.query()
	return []dsl.Statement{&dsl.Run{Query: query}}, err
}

func (c CoGroup) query() (*dsl.CoGroup, error) {
	if c.syntax.Limit != nil && c.syntax.Emits != nil {
		c.err = cmp.Or[error](c.err, diag.New(diag.ErrQuery, "a co-group with emits has no Limit of its own").WithHint("give it to an Emit"))
	}
	for _, t := range c.inputs {
		input := t.input()
		if t.combiner != nil {
			partial := &dsl.CoGroup{Inputs: []dsl.Input{input}, Keys: c.syntax.Keys, Code: t.combiner, Partial: true}
			input = dsl.Input{Table: &dsl.Table{Query: partial}, Aliases: t.aliases}
		}
		c.syntax.Inputs = append(c.syntax.Inputs, input)
		c.err = cmp.Or(c.err, t.err)
	}
	return &c.syntax, c.err
}
