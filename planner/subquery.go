package planner

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// oneColumn binds a subquery within an expression. around is the block that it stands in, or nil.
func (s Scope) oneColumn(e *dsl.Expr, around *blockBinder) (Node, error) {
	if s.binder == nil {
		return nil, diag.Query(e.Span, "expected a constant, not a subquery")
	}
	if around != nil {
		s.outer = around
	}
	node, err := s.binder.table(s, &dsl.Table{Query: e.Query, Span: e.Span})
	if err == nil && len(node.Columns()) != 1 && e.Text != "exists" {
		err = diag.Query(e.Span, "this subquery must have one column, not %d", len(node.Columns()))
	}
	return node, err
}

// scalarOf returns the value of a node's one row, or NULL if it has none.
func (b *binder) scalarOf(node Node, span diag.Span) value {
	column := node.Columns()[0]
	cell := expr.NewCell(column.Type, diag.Clip(span.Text(), 60))
	b.scalars = append(b.scalars, &Scalar{Node: node, Cell: cell, Text: cell.Expr().String()})
	return value{Expr: cell.Expr(), placeholder: column.Placeholder}
}

// bindScalar binds a subquery that stands for its value, or EXISTS.
func (s Scope) bindScalar(names resolver, e *dsl.Expr) (value, error) {
	around, _ := names.(*blockBinder)
	node, err := s.oneColumn(e, around)
	if err != nil {
		return value{}, err
	}
	if e.Text != "exists" {
		return s.binder.scalarOf(node, e.Span), nil
	}
	found := s.binder.scalarOf(project(&Limit{Input: node, Count: 1}, []value{{Expr: expr.Bool(true), name: "found"}}), e.Span)
	return plain(expr.Call("coalesce", found.Expr, expr.Bool(false)))
}

// inOperands binds the two sides of IN with a subquery.
func (s *blockBinder) inOperands(e *dsl.Expr) (sought value, choices Node, err error) {
	if sought, err = s.lifted(e.Args[0]); err == nil {
		choices, err = s.oneColumn(e, s)
	}
	if err != nil {
		return sought, nil, err
	}
	return sought, s.query.onlyOnce(e, choices), checkUsable(cmp.Or(sought.placeholder, choices.Columns()[0].Placeholder), e.Span)
}

// bindWhere makes a semi join of each IN that must hold, an anti join of each NOT IN, and a filter of the rest.
func (s *blockBinder) bindWhere() error {
	conjuncts := find([]*dsl.Expr{s.syntax.Where}, func(e *dsl.Expr) bool { return e.Kind != dsl.ExprCall || e.Text != "and" })
	for _, whole := range conjuncts {
		e, kind := whole, dsl.Semi
		if e.Kind == dsl.ExprCall && e.Text == "not" {
			e, kind = e.Args[0], dsl.Anti
		}
		if s.clause = "WHERE"; e.Kind != dsl.ExprSubquery || e.Text != "in" {
			if err := s.filter("WHERE", whole); err != nil {
				return err
			}
			continue
		}
		sought, choices, err := s.inOperands(e)
		if err != nil {
			return err
		}
		equal, err := expr.Call("=", sought.Expr, shifted(columnRef(choices.Columns(), 0), len(s.node.Columns())))
		if err != nil {
			return diag.At(e.Span, err)
		}
		if s.node = newJoin(kind, s.node, choices, equal); kind == dsl.Anti {
			absent, err := s.surelyAbsent(e, sought.Expr)
			if err != nil {
				return err
			}
			s.node = &Filter{Input: s.node, Condition: absent}
		}
	}
	return nil
}

// surelyAbsent returns whether IN is false, and not NULL, for a value that equals no choice. It is if there are no
// choices, or if neither they nor the value are NULL.
func (s *blockBinder) surelyAbsent(in *dsl.Expr, sought *expr.Expr) (*expr.Expr, error) {
	choices, err := s.oneColumn(in, s)
	if err != nil {
		return nil, err
	}
	var b expr.Builder
	all := newCoGroup(s.query.onlyOnce(in, choices), nil)
	isNull := b.Call("is null", all.readOf(0, columnRef(choices.Columns(), 0)))
	emit := &Emit{Input: AtEnd, Exprs: []*expr.Expr{b.Keep(all.aggregate(0, "bool_or", nil, isNull))}}
	all.Emits, all.Outputs = []*Emit{emit}, []Output{{Columns: columnsOf(emit.Exprs)}}
	hasNull := s.query.scalarOf(all, in.Span).Expr // NULL if there are no choices
	absent := b.Call("or", b.Call("is null", hasNull), b.Call("not", b.Call("or", hasNull, b.Call("is null", sought))))
	return absent, b.Err
}

// bindIn binds IN where its value is needed. A left join finds the match.
func (s *blockBinder) bindIn(e *dsl.Expr) (value, error) {
	if s.clause == "ON" {
		return value{}, diag.Query(e.Span, "IN with a subquery cannot be used in ON").WithHint("move it to WHERE")
	}
	sought, choices, err := s.inOperands(e)
	if err != nil {
		return value{}, err
	}
	absent, err := s.surelyAbsent(e, shifted(sought.Expr, s.fromWidth))
	if err != nil {
		return value{}, err
	}
	var b expr.Builder
	// The choices are made distinct as they are compared, so that no row finds two.
	compared := []*expr.Expr{sought.Expr, columnRef(choices.Columns(), 0)}
	if _, err := expr.Comparable(compared); err != nil {
		return value{}, err
	}
	choices = distinct(project(choices, []value{{Expr: compared[1], name: "choice"}}))
	width := len(s.node.Columns())
	s.node = newJoin(dsl.Left, s.node, choices, b.Call("=", compared[0], shifted(columnRef(choices.Columns(), 0), width)))
	v := value{Expr: b.Call("case", b.IsNotNull(s.column(width).Expr), expr.Bool(true), absent, expr.Bool(false), expr.Null(tuple.Bool))}
	return v, b.Err
}

// onlyOnce makes the uses of a subquery share its rows, unless it reads plain files.
func (b *binder) onlyOnce(subquery *dsl.Expr, node Node) Node {
	repeats := true
	Walk(&node, func(place *Node) {
		if scan, ok := (*place).(*Scan); ok {
			repeats = repeats && scan.Table.Info().Bytes >= 0
		}
	})
	if repeats || !HasNoEffects(node) {
		return node
	}
	if b.subqueries == nil {
		b.subqueries = map[*dsl.Expr]*Named{}
	}
	b.subqueries[subquery] = cmp.Or(b.subqueries[subquery], &Named{"the subquery"})
	return &Reused{node, b.subqueries[subquery]}
}
