package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

// block builds one SELECT block, clause by clause. Each clause adds nodes on top of node.
//
// Expressions are always bound over the columns of FROM. Once the rows are grouped, lift puts the keys' columns for those.
type block struct {
	Scope
	syntax    *dsl.Block
	node      logical.Node
	relations []*relation
	visible   []visible // what * and bare names see
	items     []selectItem
	grouping  *grouping // nil until the rows are grouped

	// computed has the items that have been bound, and the calls and subqueries that have their columns.
	computed  map[occurrence]value
	resolving []*dsl.Expr // the items whose aliases are being read

	// These say where the expression that is being bound stands.
	clause      string
	inAggregate bool
	conjunct    *dsl.Expr     // of WHERE
	on          *logical.Join // if it is the condition of that
}

// selectItem is one result column: an expression, or a value that a star stands for.
type selectItem struct {
	dsl.Column
	star *value
}

// occurrence is an expression over either the rows of FROM or their groups. An alias may stand for one in both.
type occurrence struct {
	*dsl.Expr
	overGroups bool
}

// newBlock returns a block with no clauses, over a relation or, if that is nil, a single row.
func newBlock(scope Scope, only *relation) *block {
	s := &block{Scope: scope, syntax: new(dsl.Block), node: logical.OneRow(), computed: map[occurrence]value{}}
	if only != nil {
		s.node = only.node
		s.addRelation(only)
	}
	return s
}

// block binds a SELECT block, with the ORDER BY of the query around it.
func (b *binder) block(scope Scope, syntax *dsl.Block, around *dsl.Select) (rows, error) {
	s := newBlock(scope, nil)
	s.syntax = syntax
	if err := s.bindFrom(syntax.From); err != nil {
		return rows{}, err
	}
	return s.bindClauses(around)
}

func (s *block) bindClauses(around *dsl.Select) (rows, error) {
	if err := s.expandStars(); err != nil {
		return rows{}, err
	}
	// The expressions that are computed after grouping.
	late := append([]*dsl.Expr{s.syntax.Having, s.syntax.Qualify}, s.syntax.DistinctOn...)
	for _, item := range s.items {
		late = append(late, item.Expr)
	}
	for _, item := range around.Order {
		late = append(late, item.Expr)
	}
	for _, step := range []func() error{
		func() error { return s.filter("WHERE", s.syntax.Where) },
		func() error { return s.bindGrouping(late) },
		func() error { return s.filter("HAVING", s.syntax.Having) },
		func() error { return s.bindWindows(late) },
		func() error { return s.filter("QUALIFY", s.syntax.Qualify) },
		func() error { return s.bindUnnest(late) },
	} {
		if err := step(); err != nil {
			return rows{}, err
		}
	}
	return s.bindResult(around)
}

func (s *block) seesGroups() bool { return s.grouping != nil && !s.inAggregate }

// once binds an expression only the first time that it is met.
func (s *block) once(e *dsl.Expr, bind func() (value, error)) (v value, err error) {
	here := occurrence{e, s.seesGroups()}
	v, known := s.computed[here]
	if before, ok := s.computed[occurrence{Expr: e}]; ok && !known {
		v = before
		v.Expr, known = s.grouping.shown.Get(expr.Settled(v.Expr))
	}
	if !known {
		v, err = bind()
	}
	if err == nil {
		s.computed[here] = v
	}
	return v, err
}

func (s *block) bindItem(item selectItem) (value, error) {
	if item.star != nil {
		return *item.star, nil
	}
	if len(s.resolving) > dsl.MaxNesting {
		return value{}, diag.Query(item.Expr.Span, "columns that use one another nest too deep")
	}
	s.resolving = append(s.resolving, item.Expr)
	defer func() { s.resolving = s.resolving[:len(s.resolving)-1] }()
	return s.once(item.Expr, func() (value, error) { return s.bind(s, item.Expr) })
}

func (s *block) overRows(e *dsl.Expr) (value, error) {
	return s.once(e, func() (value, error) {
		if e.Kind == dsl.ExprSubquery {
			return s.bindSubquery(e)
		}
		isAggregate := s.aggregateOf(e) != nil
		switch owner := s.ownerOf(e); {
		case isAggregate && owner != s && owner.grouping == nil:
			return value{}, diag.Query(e.Span, "%s reads only fields of the query around this one, so it is that query's, which has no groups there", e.Text).
				WithHint("compute it in that query's SELECT")
		case isAggregate && owner != s:
			return owner.overRows(e)
		case isAggregate && s.seesGroups():
			return s.bindAggregate(e)
		case blockFunctions[e.Text] == groupingDoc && e.Over == nil && s.seesGroups():
			return s.bindGroupingBits(e)
		}
		err := diag.Query(e.Span, "%s cannot be used in %s", describe(e), s.clause)
		if s.clause == assertClause {
			err.Hint = "put it in a subquery, as in ASSERT (SELECT count(*) FROM t) > 0"
		}
		if s.clause == "WHERE" {
			err.Hint = "filter on an aggregate with HAVING, and on a window with QUALIFY"
		}
		return value{}, err
	})
}

// lifted binds an expression over the columns of node.
func (s *block) lifted(e *dsl.Expr) (value, error) {
	v, err := s.bind(s, e)
	if err == nil {
		v.Expr, err = s.lift(v.Expr, e.Span)
	}
	return v, err
}

// filter applies each part of a condition in turn, so that a subquery in one meets only the rows that those before it left.
func (s *block) filter(clause string, e *dsl.Expr) error {
	for _, s.conjunct = range find([]*dsl.Expr{e}, func(e *dsl.Expr) bool { return e.Kind != dsl.ExprCall || e.Text != "and" }) {
		s.clause = clause
		condition, err := s.condition(s, s.conjunct)
		if err == nil {
			condition, err = s.lift(condition, s.conjunct.Span)
		}
		if err != nil {
			return err
		}
		if filter, ok := s.node.(*logical.Filter); ok {
			filter.Conditions = append(filter.Conditions, condition)
		} else {
			s.node = logical.Filtered(s.node, condition)
		}
	}
	return nil
}

func (s *block) bindItems() (values []value, err error) {
	values = make([]value, len(s.items))
	for i, item := range s.items {
		if values[i], err = s.bindItem(item); err != nil {
			return nil, err
		}
		if item.star == nil {
			values[i].name = columnName(item.Column, values[i])
		}
		if values[i].Expr, err = s.lift(values[i].Expr, item.Expr.Span); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// bindResult computes the columns, and applies DISTINCT and ORDER BY.
func (s *block) bindResult(around *dsl.Select) (rows, error) {
	s.clause = "SELECT"
	values, err := s.bindItems()
	if err != nil {
		return rows{}, err
	}
	// The indexes of what is sorted by, and then of DISTINCT ON.
	var indexes []int
	order := logical.Each(around.Order, func(item dsl.SortItem) dsl.OrderItem { return item.OrderItem })
	for i := 0; i < len(values) && around.OrderAll != nil; i++ {
		indexes = append(indexes, i)
		order = append(order, *around.OrderAll)
	}
	for _, e := range append(logical.Each(around.Order, func(item dsl.SortItem) *dsl.Expr { return item.Expr }), s.syntax.DistinctOn...) {
		index, err := s.sortColumn(e, &values)
		if err != nil {
			return rows{}, err
		}
		indexes = append(indexes, index)
	}
	bound := s.binder.project(s.node, values)
	if s.syntax.Distinct {
		bound = s.binder.distinct(bound)
	}
	keys := make([]logical.SortKey, len(order))
	for i, item := range order {
		if keys[i], err = bound.values[indexes[i]].sortedAs(item); err != nil {
			return rows{}, err
		}
	}
	if s.syntax.DistinctOn != nil {
		partition := logical.Each(indexes[len(order):], func(index int) *expr.Expr { return expr.Canonical(bound.values[index].Expr) })
		bound.node = s.binder.plan.FirstOfEach(bound.node, partition, keys)
	}
	if len(keys) > 0 {
		bound.node = &logical.Sort{Input: bound.node, Keys: keys}
	}
	return rows{bound.node, bound.values[:len(s.items)]}, nil
}

// sortColumn returns the index among values of what an item orders by, adding it if need be.
func (s *block) sortColumn(e *dsl.Expr, values *[]value) (int, error) {
	i, err := position(e, len(s.items))
	if e.Kind == dsl.ExprName && len(e.Path) == 1 {
		name := e.Path[0]
		for j, v := range (*values)[:len(s.items)] {
			if !name.Is(v.name) {
				continue
			}
			if i >= 0 && !v.Equal((*values)[i].Expr) {
				return 0, diag.Query(name.Span, "several columns are named %s", name.Text).WithHint("order by a number, or by input.%s", name.Text)
			}
			i = j
		}
	} else if i < 0 && e.Span.Text() != "" { // after a set operation, a column's text is all that is left of it
		i = slices.IndexFunc(s.items, func(item selectItem) bool {
			return item.star != nil && item.star.name == e.Span.Text() && s.syntax.From == nil
		})
	}
	if i >= 0 || err != nil {
		return i, err
	}
	v, err := s.lifted(e)
	if err != nil {
		return 0, err
	}
	if i = slices.IndexFunc(*values, func(other value) bool { return other.Equal(v.Expr) }); i >= 0 {
		return i, nil
	}
	if s.syntax.Distinct && !determines(*values, v.Expr) {
		return 0, diag.Query(e.Span, "a SELECT DISTINCT can be ordered only by its columns")
	}
	*values = append(*values, v)
	return len(*values) - 1, nil
}

// determines reports whether e is computed from some values alone, and from none whose equals can differ.
func determines(values []value, e *expr.Expr) bool {
	rest := e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if !expr.HasVariants(part.Type) && slices.ContainsFunc(values, func(v value) bool { return v.Equal(part) }) {
			return expr.Null(part.Type)
		}
		return nil
	})
	return !e.IsVolatile() && logical.ColumnsOf(rest) == nil
}
