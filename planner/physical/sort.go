package physical

import (
	"slices"

	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

var reuseOrder = fastpath.New("reuse order")

func (l *lowerer) sort(node *logical.Sort, need logical.ColumnSet) rows {
	breakers, isTotal := tieBreakers(node)
	keys := slices.Concat(node.Keys, breakers)
	input := l.lower(node.Input, with(need, logical.Each(keys, func(key SortKey) *expr.Expr { return key.Expr })...))
	if input.isSortedBy(node.Keys) && reuseOrder.On() {
		return input
	}
	kept := need.Among(input.columns)
	input, isSmall := addTopN(l.topRows[node], input, nil, keys, false)
	c := sortOf(l.logical, kept, keys)
	c.IsSmall = isSmall
	c.isSort = true
	c.ignoresOrder = isTotal
	r := l.lowerStream(c, c, kept, input)
	r.order = node.Keys
	return r
}

func sortOf(plan *logical.Plan, columns []logical.Column, keys []SortKey) *CoGroup {
	c := &CoGroup{Plan: plan, title: explain.New("Sort", "by "+explain.List(keys))}
	c.AddSource("", keys)
	c.Emits = []Emit{{Level: OwnGroup, Exprs: logical.Each(columns, func(column logical.Column) *expr.Expr { return c.ReadValue(0, column) })}}
	return c
}

// SortOf returns the co-group that sorts rows by some of their columns. It has no node for its input.
func SortOf(fields types.Schema, by []int) *CoGroup {
	columns := make([]*expr.Expr, len(fields))
	for i, field := range fields {
		columns[i] = expr.Column(i, field.Name, field.Type)
	}
	c := sortOf(nil, columns, logical.Each(by, func(i int) SortKey { return SortKey{Expr: expr.Canonical(columns[i])} }))
	c.Fields = fields
	c.Presorted = []bool{false}
	return c
}

// isSortedBy reports whether a stable sort would leave the rows as they are.
func (r rows) isSortedBy(keys []SortKey) bool {
	return len(r.order) >= len(keys) && slices.EqualFunc(keys, r.order[:len(keys)], func(a, b SortKey) bool {
		return a.Order == b.Order && a.Expr.Unwidened().Equal(b.Expr.Unwidened()) && !a.Expr.IsVolatile()
	})
}

// tieBreakers returns the keys of the grouping that a sort's rows come from, if the sort does not have them all. Its groups
// would come in their order, so to sort by them too changes nothing, and frees the grouping to hash. ok is set if there is one.
func tieBreakers(sort *logical.Sort) (keys []SortKey, ok bool) {
	for node := sort.Input; ; {
		switch n := node.(type) {
		case *logical.Project:
			node = n.Input
		case *logical.Filter:
			node = n.Input
		case *logical.Aggregate:
			visible := logical.SetOf(sort.Input.Columns()...)
			for _, key := range n.KeyColumns() {
				if !visible.Has(key) || key.Type.IsNested() {
					return nil, false
				}
				if !slices.ContainsFunc(sort.Keys, func(sorted SortKey) bool { return sorted.Expr.Equal(key) }) {
					keys = append(keys, SortKey{Expr: key})
				}
			}
			return keys, true
		default:
			return nil, false
		}
	}
}
