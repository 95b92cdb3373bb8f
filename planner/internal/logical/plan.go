// Package logical says what a query computes, and not how. It has the nodes of a plan, what can be proved of them,
// and estimates of their cardinality.
//
// A column has one identity, from the node that defines it to every expression that reads it, so a rule can move
// nodes and renumber nothing. A plan is a graph: a subplan may be shared, and a mapper may have several outputs.
//
// A place is a pointer to where a plan keeps a node, an expression or a column. A rule rewrites by assigning to it.
package logical

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Column is an expression that only reads a column. Its Index is the column's identity.
type Column = *expr.Expr

// Plan is a whole query.
type Plan struct {
	Root Node
	// Outputs has one entry, unless Root is a co-group with several.
	Outputs []Output
	// Named holds the outputs that mappers and reducers write to by name. They have no Columns.
	Named []Output
	// Scalars run first, in this order.
	Scalars []*Scalar
	// GroupColumns are the indexes of the output's keys, if it is the stream of a co-group.
	GroupColumns []int
	// Slice is the cell that holds a task's number on a cluster.
	Slice *expr.Cell
	// Rules names the optimizer rules that changed the plan.
	Rules []string

	columns int
	// mayShare is set once a subplan has been shared. Until then, no walk need look for one.
	mayShare bool
}

// NewPlan returns a plan with no nodes.
func NewPlan() *Plan {
	p := &Plan{Slice: expr.NewCell(types.Long, "slice")}
	p.Slice.Value.DropNulls()
	return p
}

// NewColumn returns a column with a new identity.
func (p *Plan) NewColumn(name string, t types.Type) Column {
	p.columns++
	return expr.Column(p.columns, name, t)
}

// NewColumns returns a new column like each of some.
func (p *Plan) NewColumns(like []Column) []Column {
	return Each(like, func(column Column) Column { return p.NewColumn(column.Name, column.Type) })
}

// Define returns a new column that holds the values of an expression.
func (p *Plan) Define(e *expr.Expr) Definition {
	e = expr.Settled(e)
	return Definition{p.NewColumn(shortName(e), e.Type), e}
}

// Output is where some of a query's rows go.
type Output struct {
	Columns []Column
	Fields  types.Schema
	Target  *table.Spec // nil for the query's result
}

// Scalar is a subquery whose one value is needed before the rest of the plan runs.
type Scalar struct {
	Root   Node
	Column Column
	Cell   *expr.Cell
}

// ManyRows returns the error for a subquery that stands for one value, and has more.
func ManyRows(subquery string) error {
	return diag.New(diag.ErrData, "the subquery %s gives more than one row, where one value is needed", diag.Clip(subquery, 80)).
		WithHint("aggregate them, pick one with ORDER BY and LIMIT 1, or compare with IN")
}

// Node yields rows. Its expressions read the columns of its inputs.
type Node interface {
	// Columns returns those that it yields, in no order that matters.
	Columns() []Column
	// Inputs, Exprs and Defines return places, so that a rule can change what is there.
	Inputs() []*Node
	Exprs() []**expr.Expr
	Defines() []*Column
	// clone returns a copy that has places of its own.
	clone() Node
	explain() *explain.Tree
}

// Definition is a column and what it holds.
type Definition struct {
	Column Column
	Expr   *expr.Expr
}

// Defining returns the definitions of columns[i] as exprs[i].
func Defining(columns []Column, exprs []*expr.Expr) []Definition {
	definitions := make([]Definition, len(columns))
	for i, column := range columns {
		definitions[i] = Definition{column, exprs[i]}
	}
	return definitions
}

// SortKey is a value to sort by.
type SortKey struct {
	Expr *expr.Expr
	types.Order
}

// Equal reports whether two keys give the same order.
func (k SortKey) Equal(other SortKey) bool { return k.Order == other.Order && k.Expr.Equal(other.Expr) }

// Ascending returns a key for each expression.
func Ascending(exprs []*expr.Expr) []SortKey {
	return Each(exprs, func(e *expr.Expr) SortKey { return SortKey{Expr: e} })
}

// Each returns the result of a function for each item.
func Each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func places[T any](lists ...[]T) (all []*T) {
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// placesIn returns a place within each item.
func placesIn[T, P any](items []T, place func(*T) *P) []*P { return Each(places(items), place) }

func definedBy(all []Definition) []*Column {
	return placesIn(all, func(d *Definition) *Column { return &d.Column })
}

func exprsOf(all []Definition) []**expr.Expr {
	return placesIn(all, func(d *Definition) **expr.Expr { return &d.Expr })
}

func exprsOfKeys(keys []SortKey) []**expr.Expr {
	return placesIn(keys, func(k *SortKey) **expr.Expr { return &k.Expr })
}

// At returns what is at some places.
func At[T any](places []*T) []T { return Each(places, func(place *T) T { return *place }) }

// Walk calls visit with the place of each node of a tree, parents first. It does not enter shared subplans.
func Walk(place *Node, visit func(*Node)) {
	visit(place)
	for _, input := range (*place).Inputs() {
		Walk(input, visit)
	}
}

// WalkUp is [Walk] with parents last.
func WalkUp(place *Node, visit func(*Node)) {
	for _, input := range (*place).Inputs() {
		WalkUp(input, visit)
	}
	visit(place)
}

// Roots returns the places of the plan's trees. Each comes before those of the shared subplans that it reads.
func (p *Plan) Roots() []*Node {
	roots := []*Node{&p.Root}
	for _, scalar := range slices.Backward(p.Scalars) {
		roots = append(roots, &scalar.Root)
	}
	if !p.mayShare {
		return roots
	}
	for _, shared := range sharedUnder(roots) {
		roots = append(roots, &shared.Root)
	}
	return roots
}

// Walk calls visit with the place of each node of each of the plan's trees, parents first.
func (p *Plan) Walk(visit func(*Node)) {
	for _, root := range p.Roots() {
		Walk(root, visit)
	}
}
