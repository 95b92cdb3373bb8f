package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

// subquery binds the query within an expression.
func (s Scope) subquery(e *dsl.Expr) (rows, error) {
	bound, err := s.binder.table(s, &dsl.Table{Query: e.Query, Span: e.Span})
	switch wanted := max(1, len(e.Args)); {
	case err != nil || e.Use == dsl.Exists || len(bound.values) == wanted:
	case wanted == 1:
		err = diag.Query(e.Span, "this subquery must have one column, not %d", len(bound.values))
	default:
		err = diag.Query(e.Span, "this subquery must have %d columns, not %d", wanted, len(bound.values))
	}
	return bound, err
}

// uncorrelated binds a subquery where none can be joined: in a co-group, whose rows must keep their order.
func (s Scope) uncorrelated(e *dsl.Expr) (value, error) {
	if e.Use == dsl.AnyRow {
		return value{}, onlyInSelect(e)
	}
	bound, err := s.subquery(e)
	switch {
	case err != nil:
		return value{}, err
	case logical.FreeColumns(bound.node) != nil:
		return value{}, onlyInSelect(e)
	}
	return s.binder.scalarSubquery(e, bound), nil
}

// scalarSubquery plans an uncorrelated subquery to run first, and returns the cell that will hold its value.
func (b *binder) scalarSubquery(e *dsl.Expr, bound rows) value {
	if e.Use == dsl.Exists {
		bound = b.project(&logical.Limit{Input: bound.node, Count: 1}, []value{{Expr: expr.Bool(true), name: "found"}})
	}
	only := bound.values[0]
	cell := expr.NewCell(only.Type, diag.Clip(cmp.Or(e.Span.Text(), "the subquery"), 60))
	b.plan.Scalars = append(b.plan.Scalars, &logical.Scalar{Root: bound.node, Column: only.Expr, Cell: cell})
	if e.Use == dsl.Exists {
		return value{Expr: expr.IsNotNull(cell.Expr())}
	}
	return value{Expr: cell.Expr(), placeholder: only.placeholder}
}

// bindSubquery joins a subquery to the block's rows, and returns its value there.
func (s *block) bindSubquery(e *dsl.Expr) (v value, err error) {
	inner := s.Scope
	inner.outer = s
	bound, err := inner.subquery(e)
	if err != nil {
		return v, err
	}
	if e.Use != dsl.AnyRow && logical.FreeColumns(bound.node) == nil {
		return s.binder.scalarSubquery(e, bound), nil
	}
	join := &logical.Join{Kind: logical.Mark, Right: bound.node}
	if e.Use == dsl.OneValue {
		v = s.binder.onlyValue(e, join, bound.values[0])
	} else {
		join.Mark = s.binder.plan.NewColumn(diag.Clip(cmp.Or(e.Span.Text(), "mark"), 60), types.Bool)
		v.Expr = join.Mark
	}
	if e.Use == dsl.AnyRow {
		v.Expr, err = s.compareWithRows(e, join, bound.values)
	}
	if err != nil {
		return v, err
	}
	return v, s.attach(join, e.Span)
}

// onlyValue makes a join yield the one row of a subquery, or NULLs. Having several is an error only where the value is read.
func (b *binder) onlyValue(e *dsl.Expr, join *logical.Join, only value) value {
	join.Kind = logical.Left
	only.name = ""
	if logical.IsUnique(join.Right, nil) {
		return only
	}
	g := newGrouping(b.plan, join.Right)
	count := aggregate.Count(g.read)
	refuse := expr.Each(func(*vector.Vector, []*vector.Vector, int) (int64, error) { return 0, logical.ManyRows(e.Span.Text()) })
	isFew := expr.Any([]*expr.Expr{expr.Comparison{Below: true}.Of(count, expr.Long(2)), manyRowsFunc.Apply(types.Bool, refuse, count)})
	join.Right = g.node
	only.Expr = expr.When(isFew, g.read(aggregate.Max(only.Expr)))
	return only
}

var manyRowsFunc = &expr.Function{Name: "more than one row", Risk: expr.Fails}

// compareWithRows gives a mark join the tests of IN or ANY, and returns its value.
func (s *block) compareWithRows(e *dsl.Expr, join *logical.Join, choices []value) (*expr.Expr, error) {
	result := join.Mark
	operator := expr.Lookup(e.Text)
	if len(choices) > 1 && *operator.Comparison != expr.Equality {
		return nil, diag.Query(e.Span, "a row of values can be compared with those of a subquery only by IN")
	}
	isCertain := s.conjunct != nil && (s.conjunct == e || s.conjunct.Text == "not" && slices.Contains(s.conjunct.Args, e))
	for i, choice := range choices {
		sought, err := s.lifted(e.Args[i])
		if err == nil && !operator.Has(expr.TakesText) {
			err = checkUsable(cmp.Or(sought.placeholder, choice.placeholder), e.Span)
		}
		if err != nil {
			return nil, err
		}
		test, err := operator.Call(sought.Expr, choice.Expr)
		if err != nil {
			return nil, err
		}
		// The join computes the value on every row, but it may fail only on those where it is asked for.
		if value := test.Args[0]; !isCertain && value.CanFail() && !value.IsVolatile() {
			test = test.WithArgs([]*expr.Expr{expr.Try(value), test.Args[1]})
			result = expr.If(expr.IsNull(value), join.Mark, result)
		}
		join.Tests = append(join.Tests, test)
	}
	return result, nil
}

// attach makes the rows that the current expression is over the left input of a subquery's join.
func (s *block) attach(join *logical.Join, span diag.Span) (err error) {
	logical.Walk(&join.Right, func(place *logical.Node) {
		for _, e := range (*place).Exprs() {
			if err == nil {
				*e, err = s.lift(*e, span)
			}
		}
	})
	free := logical.FreeColumns(join.Right)
	reads := func(node logical.Node) bool {
		return slices.ContainsFunc(slices.Concat(free, join.Tests), logical.SetOf(node.Columns()...).Overlaps)
	}
	place := &s.node
	switch {
	case s.on != nil && !reads(s.on.Right):
		place = &s.on.Left
	case s.on != nil:
		place = &s.on.Right
		s.on.Dependent = s.on.Dependent || reads(s.on.Left)
	case s.grouping != nil && s.inAggregate:
		place = &s.grouping.node.Input
	}
	// A value that is sought becomes a column, since a rule may test it more than once.
	input, sought := s.binder.plan.Compute(*place, logical.Each(join.Tests, func(test *expr.Expr) *expr.Expr { return test.Args[0] }))
	for i, test := range join.Tests {
		join.Tests[i] = test.WithArgs([]*expr.Expr{sought[i], test.Args[1]})
	}
	join.Left = input
	join.Dependent = slices.ContainsFunc(free, logical.SetOf(input.Columns()...).Has)
	*place = join
	return err
}
