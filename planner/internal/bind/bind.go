// Package bind resolves the names and types of a query, and makes its logical plan.
//
// It chooses nothing: a plan from here says what the query says, clause by clause. A subquery becomes a mark
// join or a dependent join, at the place where it is written.
//
// A binder holds what the whole query shares. A block binds one SELECT, and a coGroupBinder one co-group. All
// expressions go through [Scope.bind], which asks a resolver what their names and aggregates mean in that clause.
package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// Catalog is the binder's way to the data.
type Catalog interface {
	// Open is given the same files for every use of one source.
	Open(files *dsl.Files, spec table.Spec) (table.Table, error)
	// Texts runs a query whose one column is strings, which will name the columns of a pivot.
	Texts(scope Scope, query dsl.Query) ([]string, error)
	// CheckKeys fails if two tables spell a value of a key differently, which is to be compared as text.
	CheckKeys(a table.Table, aField string, b table.Table, bField string) error
	// Environment returns the statement's time, zone, context and limits.
	Environment() expr.Environment
}

// binder holds what is shared by all the parts of one query.
type binder struct {
	catalog Catalog
	plan    *logical.Plan
	goNames goNames
	tables  int
	depth   int
	named   map[*source]*namedQuery
	filled  map[*dsl.Files][]filledFiles
	mappers []*mapper
	shared  map[*dsl.Map]*mapper // among the inputs of the query being bound
	drawn   *dsl.Table           // see drawnSummary
	copies  expr.Map[*int]       // see countCopies
}

func newBinder(catalog Catalog, scope Scope) *binder {
	b := &binder{catalog: catalog, plan: logical.NewPlan(), named: map[*source]*namedQuery{}, filled: map[*dsl.Files][]filledFiles{}}
	if scope.binder != nil { // the query for a pivot's values has the same catalog
		b.filled = scope.binder.filled
	}
	return b
}

// rows is a bound table: a node, and the names that its columns go by.
type rows struct {
	node   logical.Node
	values []value
}

func (r rows) exprs() []*expr.Expr { return exprsOf(r.values) }

func (r rows) output(target *table.Spec) logical.Output {
	return logical.Output{Columns: r.exprs(), Fields: fieldsOf(r.values), Target: target}
}

// result is a bound query. Its rows are those of its first output.
type result struct {
	rows
	outputs      []logical.Output
	groupColumns []int
}

// Query returns the plan of a query.
func Query(catalog Catalog, scope Scope, query dsl.Query) (*logical.Plan, error) {
	b := newBinder(catalog, scope)
	b.drawn = drawnSummary(catalog, query)
	b.goNames.respelt = scope.respelt
	bound, err := b.query(scope, query)
	scope.respelt = b.goNames.respell(err)
	if scope.respelt != nil {
		return Query(catalog, scope, query)
	}
	b.plan.Root = bound.node
	b.plan.Outputs = bound.outputs
	b.plan.GroupColumns = bound.groupColumns
	if err == nil {
		b.resolveClock()
	}
	return b.plan, cmp.Or(err, b.checkMappers())
}

// Fields returns those of a table.
func Fields(catalog Catalog, scope Scope, t *dsl.Table) (types.Schema, error) {
	bound, err := newBinder(catalog, scope).table(scope, t)
	if err != nil {
		return nil, err
	}
	return fieldsOf(bound.values), nil
}

func (b *binder) query(scope Scope, query dsl.Query) (result, error) {
	if coGroup, ok := query.(*dsl.CoGroup); !ok || !coGroup.Partial {
		defer b.shareMappers(ok)()
	}
	scope.binder = b
	switch query := query.(type) {
	case *dsl.Select:
		return b.selectQuery(scope, query)
	case *dsl.CoGroup:
		return b.coGroup(scope, query)
	case *dsl.Verdict:
		return b.assertion(scope, query.Condition)
	case *dsl.Copy:
		r, err := b.input(scope, query.Input)
		if err != nil {
			return result{}, err
		}
		return scope.written(rows{r.node, r.star()}, query.Target)
	}
	return result{}, diag.New(diag.ErrQuery, "the query is empty")
}

// written returns the query that writes some rows to files, or to the result if that is nil.
func (s Scope) written(r rows, files *dsl.Files) (result, error) {
	target, err := s.Spec(files)
	return result{rows: r, outputs: []logical.Output{r.output(target)}}, err
}

// project computes some values as columns.
func (b *binder) project(input logical.Node, values []value) rows {
	node, columns := b.plan.Compute(input, exprsOf(values))
	shown := make([]value, len(values))
	seen := logical.ColumnSet{}
	var copies []logical.Definition
	for i, v := range values {
		if seen.Has(columns[i]) { // a grouping set may have one of two equal columns and not the other
			copies = append(copies, b.plan.Define(columns[i]))
			columns[i] = copies[len(copies)-1].Column
		}
		seen.Add(columns[i])
		if columns[i] != v.Expr && v.name != "" {
			columns[i].Name = v.name // it is new
		}
		shown[i] = v.in(columns[i])
	}
	return rows{logical.Projected(node, copies...), shown}
}

// newColumns returns a column like each of some values.
func (b *binder) newColumns(like []value) []value {
	return logical.Each(like, func(v value) value { return v.in(b.plan.NewColumn(v.name, v.Type)) })
}

func substituted(values []value, s logical.Substitution) []value {
	values = slices.Clone(values)
	for i := range values {
		values[i].Expr = s.In(values[i].Expr)
	}
	return values
}

func tooManyColumns(span diag.Span) error {
	return diag.Query(span, "there are more columns than the limit of %d", types.MaxFields)
}
