package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// pivotColumn is a column of a pivot: the parts of its name, and what its rows must meet.
type pivotColumn struct {
	names      []string
	conditions []*dsl.Expr
}

func callOf(name string, args ...*dsl.Expr) *dsl.Expr {
	return &dsl.Expr{Kind: dsl.ExprCall, Text: name, Args: args}
}

// pivot binds PIVOT as a GROUP BY, with each aggregate once for each column. So ON year USING sum(x) has the
// column sum(x) FILTER (WHERE year = 2030), and so on.
func (b *binder) pivot(scope Scope, p *dsl.Pivot) (rows, error) {
	r, err := b.relation(scope, p.Input, nil)
	if err != nil {
		return rows{}, err
	}
	using := p.Using
	if using == nil {
		using = []dsl.Column{{Expr: callOf("count")}}
	}
	columns := []pivotColumn{{}}
	for _, on := range p.On {
		values, err := b.pivotValues(scope, p.Input, on)
		if err == nil && len(columns)*len(values)*len(using) > types.MaxFields {
			err = tooManyColumns(on.Expr.Span)
		}
		if err != nil {
			return rows{}, err
		}
		columns = crossProduct(columns, values)
	}
	s := newBlock(scope, r)
	s.syntax.GroupBy = p.GroupBy
	if p.GroupBy == nil {
		used := slices.Concat(logical.Each(p.On, func(on dsl.PivotColumn) *dsl.Expr { return on.Expr }), syntaxOf(using))
		s.syntax.GroupBy = logical.Each(fieldsBesides(r, used), func(v value) *dsl.Expr { return nameOf(v.name) })
	}
	s.syntax.Columns = logical.Each(s.syntax.GroupBy, func(key *dsl.Expr) dsl.Column { return dsl.Column{Expr: key} })
	var labels []string
	for _, each := range columns {
		for _, column := range using {
			names := each.names
			if len(using) > 1 || column.As.Text != "" || names == nil {
				names = append(slices.Clip(names), cmp.Or(column.As.Text, column.Expr.Span.Text(), "count"))
			}
			labels = append(labels, strings.Join(names, "_"))
			s.syntax.Columns = append(s.syntax.Columns, dsl.Column{Expr: s.filtered(column.Expr, each.conditions)})
		}
	}
	bound, err := s.bindClauses(&dsl.Select{})
	for i := 0; i < len(labels) && err == nil; i++ {
		bound.values[len(s.syntax.GroupBy)+i].name = labels[i]
	}
	return bound, err
}

func nameOf(text string) *dsl.Expr {
	return &dsl.Expr{Kind: dsl.ExprName, Path: []dsl.Name{{Text: text}}}
}

func syntaxOf(columns []dsl.Column) []*dsl.Expr {
	return logical.Each(columns, func(column dsl.Column) *dsl.Expr { return column.Expr })
}

// fieldsBesides returns those of a relation that some expressions do not name.
func fieldsBesides(r *relation, used []*dsl.Expr) []value {
	names := freeNames(used)
	return slices.DeleteFunc(r.star(), func(v value) bool {
		return slices.ContainsFunc(names, func(name *dsl.Expr) bool { return name.Path[len(name.Path)-1].Is(v.name) })
	})
}

func crossProduct(firsts, seconds []pivotColumn) (all []pivotColumn) {
	for _, a := range firsts {
		for _, b := range seconds {
			all = append(all, pivotColumn{slices.Concat(a.names, b.names), slices.Concat(a.conditions, b.conditions)})
		}
	}
	return all
}

// pivotValues returns those that are listed, or else all that the table has but NULL, in the order of their texts.
func (b *binder) pivotValues(scope Scope, input *dsl.Table, on dsl.PivotColumn) (columns []pivotColumn, err error) {
	for _, listed := range on.Values {
		name := cmp.Or(listed.As.Text, listed.Expr.Span.Text())
		if kind := listed.Expr.Kind; listed.As.Text == "" && (kind == dsl.ExprString || kind == dsl.ExprParam) {
			if name, err = scope.Text(listed.Expr); err != nil {
				return nil, err
			}
		}
		columns = append(columns, pivotColumn{[]string{name}, []*dsl.Expr{callOf("not", callOf("is distinct from", on.Expr, listed.Expr))}})
	}
	if columns != nil {
		return columns, nil
	}
	text := &dsl.Expr{Kind: dsl.ExprCast, Args: []*dsl.Expr{on.Expr}, Type: types.String}
	block := &dsl.Block{Distinct: true, Columns: []dsl.Column{{Expr: text}}, From: []dsl.Join{{Table: input}}, Where: callOf("not", callOf("is null", on.Expr))}
	limit := &dsl.Expr{Kind: dsl.ExprNumber, Text: strconv.Itoa(types.MaxFields + 1)}
	texts, err := b.catalog.Texts(scope, &dsl.Select{Terms: []dsl.Term{{Block: block}}, OrderAll: &dsl.OrderItem{}, Limit: limit})
	for _, name := range texts {
		columns = append(columns, pivotColumn{[]string{name}, []*dsl.Expr{callOf("=", text, &dsl.Expr{Kind: dsl.ExprString, Text: name})}})
	}
	return columns, diag.At(on.Expr.Span, err)
}

// filtered returns e with more conditions on the rows of each aggregate.
func (s Scope) filtered(e *dsl.Expr, conditions []*dsl.Expr) *dsl.Expr {
	changed := *e
	if s.aggregateOf(e) == nil {
		changed.Args = logical.Each(e.Args, func(arg *dsl.Expr) *dsl.Expr { return s.filtered(arg, conditions) })
		return &changed
	}
	for _, condition := range conditions {
		if changed.Filter != nil {
			condition = callOf("and", condition, changed.Filter)
		}
		changed.Filter = condition
	}
	return &changed
}

// unpivot binds UNPIVOT as a list of names and values, which is unnested.
func (b *binder) unpivot(scope Scope, u *dsl.Unpivot) (rows, error) {
	r, err := b.relation(scope, u.Input, nil)
	if err != nil {
		return rows{}, err
	}
	s := newBlock(scope, r)
	s.syntax.Columns = u.On
	s.clause = "UNPIVOT"
	if err := s.expandStars(); err != nil {
		return rows{}, err
	}
	moved, err := s.bindItems()
	if err != nil {
		return rows{}, err
	}
	elements := exprsOf(moved)
	read := logical.SetOf(elements...)
	if err := expr.Unify(elements); err != nil {
		return rows{}, err
	}
	members := []string{"name", "value"}
	var placeholder *diag.Error
	for i, v := range moved {
		elements[i] = expr.MakeStruct(members, expr.Settled(expr.Text(v.name)), elements[i])
		placeholder = cmp.Or(placeholder, v.placeholder)
	}
	var build expr.Builder
	element := s.unnest(expr.MakeList(elements))
	name, number := build.Keep(expr.Member(element, members[0])), build.Keep(expr.Member(element, members[1]))
	if !u.WithNulls {
		s.node = logical.Filtered(s.node, expr.IsNotNull(number))
	}
	kept := slices.DeleteFunc(r.star(), func(v value) bool { return read.Overlaps(v.Expr) })
	return b.project(s.node, append(kept, value{Expr: name, name: u.Name.Text}, value{number, u.Value.Text, placeholder})), build.Err
}
