package planner

import (
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/diag"
)

// blockBinder builds one SELECT block, clause by clause. Each clause adds nodes on top of node.
//
// Expressions are always bound over the columns of FROM. Once the rows are grouped, the columns of node
// are numbered after those, and lift turns an expression into one over node alone.
type blockBinder struct {
	Scope
	query  *binder
	syntax *dsl.Block
	node   Node

	relations []*relation
	visible   []visible // what * and bare names see

	items     []selectItem
	computed  map[*dsl.Expr]value // the aggregates, windows and unnest that have their columns
	resolving []*dsl.Expr         // the items whose aliases are being read
	clause    string

	grouped   bool
	groupKeys []*expr.Expr
	fromWidth int // 0 until the rows are grouped
}

// selectItem is one result column: an expression, or a value that a star stands for.
type selectItem struct {
	dsl.Column
	star *value
}

func (b *binder) newBlock(scope Scope, syntax *dsl.Block, only *relation) *blockBinder {
	s := &blockBinder{Scope: scope, query: b, syntax: syntax, node: &OneRow{}, computed: map[*dsl.Expr]value{}}
	if only != nil {
		s.node = only.node
		s.addRelation(only, 0)
	}
	return s
}

// block returns the node of a block, and the sort for its ORDER BY, if any.
func (b *binder) block(scope Scope, syntax *dsl.Block, order []dsl.SortItem) (Node, *CoGroup, error) {
	s := b.newBlock(scope, syntax, nil)
	if err := s.bindFrom(); err != nil {
		return nil, nil, err
	}
	return s.bindClauses(order)
}

func (s *blockBinder) bindClauses(order []dsl.SortItem) (Node, *CoGroup, error) {
	// The expressions that are computed after grouping.
	late := []*dsl.Expr{s.syntax.Having, s.syntax.Qualify}
	for _, column := range s.syntax.Columns {
		late = append(late, column.Expr)
	}
	for _, item := range order {
		late = append(late, item.Expr)
	}
	for _, step := range []func() error{
		s.expandStars,
		s.bindWhere,
		func() error { return s.bindGrouping(late) },
		func() error { return s.filter("HAVING", s.syntax.Having) },
		func() error { return s.bindWindows(late) },
		func() error { return s.filter("QUALIFY", s.syntax.Qualify) },
		func() error { return s.bindUnnest(late) },
	} {
		if err := step(); err != nil {
			return nil, nil, err
		}
	}
	return s.bindResult(order)
}

func (s *blockBinder) bindItem(item selectItem) (v value, err error) {
	if item.star != nil {
		return *item.star, nil
	}
	if v, known := s.computed[item.Expr]; known {
		return v, nil
	}
	s.resolving = append(s.resolving, item.Expr)
	defer func() { s.resolving = s.resolving[:len(s.resolving)-1] }()
	if s.query.aliasReads++; len(s.resolving) > dsl.MaxNesting || s.query.aliasReads > expr.MaxSize {
		return v, diag.Query(item.Expr.Span, "columns that use one another nest too deep")
	}
	return s.bind(s, item.Expr)
}

func (s *blockBinder) aggregate(call *dsl.Expr) (value, error) {
	if v, ok := s.computed[call]; ok {
		return v, nil
	}
	if call.Kind == dsl.ExprSubquery {
		return s.bindIn(call)
	}
	err := diag.Query(call.Span, "%s cannot be used in %s", describeCall(call), s.clause)
	if s.clause == "WHERE" {
		err.Hint = "filter on an aggregate with HAVING, and on a window with QUALIFY"
	}
	return value{}, err
}

// describeCall names the kind of call that only some clauses allow.
func describeCall(call *dsl.Expr) string {
	switch {
	case call.Kind == dsl.ExprSubquery:
		return "IN with a subquery"
	case call.Over != nil:
		return "a window function"
	case call.Text == "unnest":
		return "unnest"
	}
	return "the aggregate " + call.Text
}

// column returns a column of node as the clauses see it.
func (s *blockBinder) column(i int) value {
	v := columnValue(s.node.Columns(), i)
	v.Expr = shifted(v.Expr, s.fromWidth)
	return v
}

// lift makes an expression read the columns of node. After grouping, it may read FROM only through the keys.
func (s *blockBinder) lift(e *expr.Expr, span diag.Span) (_ *expr.Expr, err error) {
	if !s.grouped {
		return e, nil
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(s.groupKeys, part.Equal); i >= 0 && part.Op != expr.OpConstant {
			return expr.Column(i, part.String(), part.Type)
		}
		if part.Op != expr.OpColumn {
			return nil
		}
		if part.Index < s.fromWidth && err == nil {
			err = diag.Query(span, "%s has many values in a group", part.Name).WithHint("add it to GROUP BY, or put it in an aggregate, such as min(%s)", part.Name)
		}
		return expr.Column(part.Index-s.fromWidth, part.Name, part.Type)
	}), err
}

// lifted binds an expression over the columns of node.
func (s *blockBinder) lifted(e *dsl.Expr) (value, error) {
	v, err := s.bind(s, e)
	if err == nil {
		v.Expr, err = s.lift(v.Expr, e.Span)
	}
	return v, err
}

func (s *blockBinder) filter(clause string, e *dsl.Expr) error {
	s.clause = clause
	condition, err := s.condition(s, e)
	if err != nil || condition == nil {
		return err
	}
	condition, err = s.lift(condition, e.Span)
	s.node = &Filter{Input: s.node, Condition: condition}
	return err
}

func (s *blockBinder) bindUnnest(late []*dsl.Expr) error {
	s.clause = "unnest"
	calls := find(late, func(e *dsl.Expr) bool { return e.Kind == dsl.ExprCall && e.Text == "unnest" })
	if len(calls) == 0 {
		return nil
	}
	if len(calls) > 1 || len(calls[0].Args) != 1 {
		return diag.Query(calls[len(calls)-1].Span, "a SELECT can unnest one list").WithHint("unnest another in a query around it")
	}
	list, err := s.lifted(calls[0].Args[0])
	if err != nil {
		return err
	}
	element, ok := list.Type.Element()
	if !ok {
		return diag.Query(calls[0].Span, "unnest needs a list, not a %s", list.Type).WithHint("split makes one from a string")
	}
	columns := append(slices.Clone(s.node.Columns()), value{Expr: expr.Null(element)}.column("element"))
	s.node = &Unnest{Input: s.node, List: list.Expr, Computed: passing(columns)}
	s.computed[calls[0]] = value{Expr: s.column(len(columns) - 1).Expr}
	return nil
}

// bindResult computes the columns, and applies DISTINCT and ORDER BY.
func (s *blockBinder) bindResult(order []dsl.SortItem) (_ Node, sorted *CoGroup, err error) {
	s.clause = "SELECT"
	values := make([]value, len(s.items))
	for i, item := range s.items {
		if values[i], err = s.bindItem(item); err != nil {
			return nil, nil, err
		}
		if item.star == nil {
			values[i].name = columnName(item.Column, values[i])
		}
		if values[i].Expr, err = s.lift(values[i].Expr, item.Expr.Span); err != nil {
			return nil, nil, err
		}
	}
	var keys []SortExpr
	for _, item := range order {
		i, err := s.sortColumn(item, &values)
		if err != nil {
			return nil, nil, err
		}
		key, err := value{Expr: expr.Column(i, values[i].name, values[i].Type), placeholder: values[i].placeholder}.sortedAs(item.OrderItem)
		if err != nil {
			return nil, nil, err
		}
		keys = append(keys, key)
	}
	var node Node = project(s.node, values)
	if s.syntax.Distinct {
		node = distinct(node)
	}
	if keys != nil {
		sorted = sortOf(node, slices.Clone(node.Columns()[:len(s.items)]), keys)
		node = sorted
	}
	return node, sorted, nil
}

// sortColumn returns the place among values of what an item orders by, adding it if need be.
func (s *blockBinder) sortColumn(item dsl.SortItem, values *[]value) (int, error) {
	i, err := position(item.Expr, len(s.items))
	if item.Expr.Kind == dsl.ExprName && len(item.Expr.Path) == 1 {
		name := item.Expr.Path[0]
		for j, v := range (*values)[:len(s.items)] {
			if name.Is(v.name) && i >= 0 && !v.Equal((*values)[i].Expr) {
				return 0, diag.Query(name.Span, "several columns are named %s", name.Text).WithHint("order by a number, or by input.%s", name.Text)
			} else if strings.EqualFold(name.Text, v.name) {
				i = j
			}
		}
	}
	if i < 0 && err == nil {
		var v value
		if v, err = s.lifted(item.Expr); err != nil {
			return 0, err
		}
		if i = slices.IndexFunc(*values, func(other value) bool { return other.Equal(v.Expr) }); i < 0 && s.syntax.Distinct {
			return 0, diag.Query(item.Span, "a SELECT DISTINCT can be ordered only by its columns")
		} else if i < 0 {
			v.name = v.String()
			i, *values = len(*values), append(*values, v)
		}
	}
	return i, err
}
