package pql

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// Select is a SELECT. Its clauses may be given in any order, and mean what they do in a script.
// With no columns it has those of *.
type Select struct {
	block dsl.Block
	// whole has the clauses that follow the block. If it has terms, they take the block's place.
	whole dsl.Select
	err   error
}

// From starts a SELECT.
func From(t Table) Select { return Select{}.CrossJoin(t) }

// Using is a join's condition that both sides agree on these fields, as USING is.
type Using []string

func (s Select) join(kind dsl.JoinKind, asOf bool, t Table, on any) Select {
	join := dsl.Join{Kind: kind, AsOf: asOf, Table: t.whole()}
	if t.aliases != nil {
		withAliases := Select{block: dsl.Block{From: []dsl.Join{{Kind: dsl.Inner, Table: t.whole()}}, Columns: append([]dsl.Column{Star("").column}, t.aliases...)}}
		join.Table = &dsl.Table{Query: withAliases.query(), As: cmp.Or(t.table.As, t.table.Source)}
	}
	if using, ok := on.(Using); ok {
		join.Using = names(using)
	} else if on != nil {
		join.On = both(nil, on, &s.err)
	}
	s = s.open()
	s.block.From = appended(s.block.From, join)
	s.err = cmp.Or(s.err, t.err, t.combinerErr())
	return s
}

// open returns s, or after a set operation, a SELECT from its result.
func (s Select) open() Select {
	if s.whole.Terms == nil {
		return s
	}
	return From(s.As(""))
}

// Join is an inner join. on is a condition (see [Expr]) or a [Using].
func (s Select) Join(t Table, on any) Select { return s.join(dsl.Inner, false, t, on) }

// LeftJoin is [Select.Join] that keeps the left rows with no match.
func (s Select) LeftJoin(t Table, on any) Select { return s.join(dsl.Left, false, t, on) }

// RightJoin is [Select.Join] that keeps t's rows with no match.
func (s Select) RightJoin(t Table, on any) Select { return s.join(dsl.Right, false, t, on) }

// FullJoin is [Select.Join] that keeps all rows with no match.
func (s Select) FullJoin(t Table, on any) Select { return s.join(dsl.Full, false, t, on) }

// SemiJoin keeps the rows that have a match in t.
func (s Select) SemiJoin(t Table, on any) Select { return s.join(dsl.Semi, false, t, on) }

// AntiJoin keeps the rows that have no match in t.
func (s Select) AntiJoin(t Table, on any) Select { return s.join(dsl.Anti, false, t, on) }

// CrossJoin pairs every row with every row of t.
func (s Select) CrossJoin(t Table) Select { return s.join(dsl.Inner, false, t, nil) }

// AsOfJoin pairs each row with the nearest of t by the one inequality in on.
func (s Select) AsOfJoin(t Table, on any) Select { return s.join(dsl.Inner, true, t, on) }

// AsOfLeftJoin is [Select.AsOfJoin] that keeps the rows with no match.
func (s Select) AsOfLeftJoin(t Table, on any) Select { return s.join(dsl.Left, true, t, on) }

// Select adds columns. See [Expr].
func (s Select) Select(columns ...any) Select {
	added, err := columnsOf(columns)
	s = s.open()
	s.block.Columns = appended(s.block.Columns, added...)
	s.err = cmp.Or(s.err, err)
	return s
}

// Distinct keeps one of each set of equal rows.
func (s Select) Distinct() Select {
	s = s.open()
	s.block.Distinct = true
	return s
}

// Where keeps the joined rows for which a condition is true.
func (s Select) Where(condition any) Select {
	s = s.open()
	s.block.Where = both(s.block.Where, condition, &s.err)
	return s
}

// GroupBy adds keys to group by.
func (s Select) GroupBy(keys ...any) Select {
	s = s.open()
	s.block.GroupBy = appended(s.block.GroupBy, clauses(keys, &s.err)...)
	return s
}

// Having keeps the groups for which a condition is true.
func (s Select) Having(condition any) Select {
	s = s.open()
	s.block.Having = both(s.block.Having, condition, &s.err)
	return s
}

// Qualify keeps the rows for which a condition on window functions is true.
func (s Select) Qualify(condition any) Select {
	s = s.open()
	s.block.Qualify = both(s.block.Qualify, condition, &s.err)
	return s
}

// OrderBy adds to the result's order.
func (s Select) OrderBy(items ...Order) Select {
	s.whole.Order = appended(s.whole.Order, sortItems(items, &s.err)...)
	return s
}

// Limit keeps the first rows.
func (s Select) Limit(rows int64) Select {
	s.whole.Limit = Lit(rows).column.Expr
	return s
}

// Offset skips the first rows.
func (s Select) Offset(rows int64) Select {
	s.whole.Offset = Lit(rows).column.Expr
	return s
}

func (s Select) combined(operation dsl.SetOperation, all bool, other Select) Select {
	terms := []dsl.Term{{Query: s.query()}, {Operation: operation, All: all, Query: other.query()}}
	return Select{whole: dsl.Select{Terms: terms}, err: cmp.Or(s.err, other.err)}
}

// Union is the distinct rows of both. As after any set operation, further clauses apply to the result.
func (s Select) Union(other Select) Select { return s.combined("union", false, other) }

// UnionAll is the rows of s and then those of other.
func (s Select) UnionAll(other Select) Select { return s.combined("union", true, other) }

// Except is the distinct rows of s that other lacks.
func (s Select) Except(other Select) Select { return s.combined("except", false, other) }

// ExceptAll is the rows of s, less one for each equal row of other.
func (s Select) ExceptAll(other Select) Select { return s.combined("except", true, other) }

// Intersect is the distinct rows that both have.
func (s Select) Intersect(other Select) Select { return s.combined("intersect", false, other) }

// IntersectAll is each row as often as both have it.
func (s Select) IntersectAll(other Select) Select { return s.combined("intersect", true, other) }

func (s Select) query() *dsl.Select {
	if s.block.Columns == nil {
		s.block.Columns = []dsl.Column{Star("").column}
	}
	if s.whole.Terms == nil {
		s.whole.Terms = []dsl.Term{{Block: &s.block}}
	}
	return &s.whole
}

// Into returns the job that writes the result to a file.
func (s Select) Into(path any, options ...FileOption) Job {
	query := s.query()
	target, err := filesAt(path, options)
	query.Target = target
	return statementJob{&dsl.Run{Query: query}, cmp.Or(s.err, err)}
}

// As returns the result as a table with the given name.
func (s Select) As(name string) Table {
	return Table{table: dsl.Table{Query: s.query()}, err: s.err}.As(name)
}

func (s Select) statements(*Engine) ([]dsl.Statement, error) {
	return []dsl.Statement{&dsl.Run{Query: s.query()}}, s.err
}

// Value is the one value of a result with one column and at most one row.
func (s Select) Value() Expr {
	return exprOf(dsl.Expr{Kind: dsl.ExprSubquery, Query: s.query()}, s.err)
}

// Exists is whether the result has a row.
func (s Select) Exists() Expr { return s.Value().changed(func(e *dsl.Expr) { e.Use = dsl.Exists }) }

// Contains is value IN (s).
func (s Select) Contains(value any) Expr {
	operand, err := Lit(value).syntax()
	s.err = cmp.Or(s.err, err)
	return s.Value().changed(func(e *dsl.Expr) {
		e.Use = dsl.AnyRow
		e.Text = "="
		e.Args = []*dsl.Expr{operand}
	})
}

func clauses(args []any, err *error) (all []*dsl.Expr) {
	for _, arg := range args {
		all = append(all, both(nil, arg, err))
	}
	return all
}

func sortItems(orders []Order, err *error) (items []dsl.SortItem) {
	for _, order := range orders {
		if order.item.Schema {
			*err = cmp.Or[error](*err, diag.New(diag.ErrQuery, "SchemaOrder is for a co-group"))
		}
		items = append(items, dsl.SortItem{Expr: both(nil, order.expr, err), OrderItem: order.item})
	}
	return items
}
