package bind

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// maxTables bounds the tables of a query. A named query counts once.
const maxTables = 10_000

// maxSandboxTables is lower, since the passes that order joins cannot be stopped.
const maxSandboxTables = 256

// table binds a table of any kind, and gives its columns names that differ.
func (b *binder) table(scope Scope, t *dsl.Table) (bound rows, err error) {
	b.tables++
	b.depth++
	scope.binder = b
	defer func() { b.depth-- }()
	if b.depth > 2*dsl.MaxNesting { // a source is two levels: its name and its table
		return bound, diag.Query(t.Span, "sources nest deeper than the limit of %d levels", dsl.MaxNesting)
	}
	if bound, err = b.tableOfKind(scope, t); err != nil {
		return bound, diag.At(t.Span, err)
	}
	switch {
	case b.tables > maxTables:
		return bound, diag.Query(t.Span, "the query is too large: it has over %d tables", maxTables)
	case b.tables > maxSandboxTables && scope.Sandbox != nil:
		return bound, diag.Query(t.Span, "the query is too large for a sandbox: it has over %d tables", maxSandboxTables)
	case len(bound.values) > types.MaxFields:
		return bound, tooManyColumns(t.Span)
	case len(t.Columns) > len(bound.values):
		return bound, diag.Query(t.Columns[len(bound.values)].Span, "the table has %s, but %d names are given", diag.Count(len(bound.values), "column"), len(t.Columns))
	}
	names := namesOf(bound.values)
	for i, name := range t.Columns {
		names[i] = name.Text
	}
	for i, name := range types.DistinctNames(names) {
		bound.values[i].name = name
	}
	return bound, nil
}

func (b *binder) tableOfKind(scope Scope, t *dsl.Table) (rows, error) {
	switch {
	case t.Files != nil:
		return b.scan(scope, t.Files)
	case t.Query != nil:
		return b.derivedTable(scope, t.Query)
	case t.Map != nil:
		return b.mapped(scope, t)
	case t.Values != nil:
		return b.values(scope, t.Values)
	case t.Function != nil:
		return b.tableFunction(scope, t.Function)
	case t.Pivot != nil:
		return b.pivot(scope, t.Pivot)
	case t.Unpivot != nil:
		return b.unpivot(scope, t.Unpivot)
	case t.Summarize != nil:
		return b.summarize(scope, t)
	case t.Joins != nil:
		return b.block(scope, &dsl.Block{Columns: star, From: t.Joins, Span: t.Span}, &dsl.Select{})
	}
	named, err := scope.find(t.Source)
	if err != nil {
		return rows{}, err
	}
	return b.source(named)
}

var star = []dsl.Column{{Expr: &dsl.Expr{Kind: dsl.ExprStar}}}

func (b *binder) scan(scope Scope, files *dsl.Files) (rows, error) {
	spec, err := scope.spec(files, scope.pattern)
	if err != nil {
		return rows{}, err
	}
	opened, err := b.catalog.Open(b.distinctFiles(files, spec), *spec)
	if err != nil {
		return rows{}, err
	}
	return b.scanOf(opened), nil
}

// filledFiles is files with the values of their parameters.
type filledFiles struct {
	files *dsl.Files
	spec  *table.Spec
}

// distinctFiles returns what the catalog is to know some files by. A statement that has been run twice, with other
// parameters, may have left two views of the same syntax.
func (b *binder) distinctFiles(files *dsl.Files, spec *table.Spec) *dsl.Files {
	earlier := b.filled[files]
	for _, each := range earlier {
		if reflect.DeepEqual(each.spec, spec) {
			return each.files
		}
	}
	distinct := files
	if earlier != nil {
		distinct = new(*files)
	}
	b.filled[files] = append(earlier, filledFiles{distinct, spec})
	return distinct
}

func (b *binder) scanOf(opened table.Table) rows {
	info := opened.Info()
	values := logical.Each(info.Columns, func(field table.Column) value {
		return value{b.plan.NewColumn(diag.Name(field.Name), field.Type), b.goNames.of(&info, field.Name), field.Placeholder}
	})
	node := &logical.Scan{Table: opened, Own: exprsOf(values), Fields: slices.Clone(info.Columns)}
	node.SortedBy = logical.Each(info.SortedBy, func(i int) logical.Column { return node.Own[i] })
	return rows{node, values}
}

func (b *binder) derivedTable(scope Scope, query dsl.Query) (rows, error) {
	bound, err := b.query(scope, query)
	for _, output := range bound.outputs {
		if output.Target != nil && err == nil {
			err = diag.Query(output.Target.Span, "a query that is used as a table cannot have INTO").WithHint("write the file in a statement of its own")
		}
	}
	return bound.rows, err
}

// namedQuery is a source that is a query. It is bound once for all its uses.
type namedQuery struct {
	use    logical.Use
	values []value
}

func (b *binder) source(s *source) (rows, error) {
	if s.Table.Query == nil {
		return b.table(s.scope, s.Table)
	}
	named := b.named[s]
	if named == nil {
		bound, err := b.table(s.scope, s.Table)
		if err != nil {
			return rows{}, err
		}
		named = &namedQuery{b.plan.Share(s.Name.Text, bound.node, bound.exprs()), bound.values}
		b.named[s] = named
	}
	node, renamed := named.use()
	return rows{node, substituted(named.values, renamed)}, nil
}

// values binds VALUES. A row that reads a column, of a subquery or of a query around it, needs a branch of a union.
func (b *binder) values(scope Scope, syntax [][]*dsl.Expr) (rows, error) {
	branches := make([]logical.Branch, len(syntax))
	constant := true
	for i, row := range syntax {
		if len(row) != len(syntax[0]) {
			return rows{}, diag.Query(row[0].Span, "this row has %s, but the first has %d", diag.Count(len(row), "value"), len(syntax[0]))
		}
		s := newBlock(scope, nil)
		s.clause = "VALUES"
		exprs, _, err := s.arguments(s, row, expr.TakesText)
		if err != nil {
			return rows{}, err
		}
		branches[i] = logical.Branch{Input: s.node, Exprs: exprs}
		constant = constant && logical.ColumnsOf(exprs...) == nil
	}
	values := make([]value, len(syntax[0]))
	for i := range values {
		column := logical.Each(branches, func(branch logical.Branch) *expr.Expr { return branch.Exprs[i] })
		if err := expr.Unify(column); err != nil {
			return rows{}, diag.At(syntax[0][i].Span, err)
		}
		for row, e := range column {
			branches[row].Exprs[i] = e
		}
		values[i] = value{Expr: column[0], name: fmt.Sprint("col", i)}
	}
	values = b.newColumns(values)
	if !constant {
		return rows{&logical.Union{Own: exprsOf(values), Branches: branches}, values}, nil
	}
	listed := logical.Each(branches, func(branch logical.Branch) []*expr.Expr { return branch.Exprs })
	return rows{&logical.Values{Own: exprsOf(values), Rows: listed}, values}, nil
}

// tableFunction binds a call in FROM: unnest, a series, or one that gives a path.
func (b *binder) tableFunction(scope Scope, call *dsl.Expr) (rows, error) {
	s := newBlock(scope, nil)
	s.clause = "FROM"
	syntax := call
	if isUnnest(call) && len(call.Args) == 1 {
		syntax = call.Args[0]
	}
	list, err := s.bind(s, syntax)
	if err != nil {
		return rows{}, err
	}
	isSeries := list.Func == expr.SeriesFunc || list.Func == expr.RangeFunc
	if syntax == call && list.Type.Kind == types.KindString {
		return b.scan(scope, &dsl.Files{Paths: []*dsl.Expr{call}, Span: call.Span})
	}
	if syntax == call && !isSeries {
		return rows{}, diag.Query(call.Span, "%s gives no table", call.Text).WithHint("FROM takes generate_series, range and unnest, and a call that gives a path")
	}
	if start, step, count, ok := list.Progression(); ok {
		series := b.scanOf(&table.Series{Start: start, Step: step, Count: count})
		series.values[0].name = call.Text
		return series, nil
	}
	if list.Expr, err = asList(list.Expr); err != nil {
		return rows{}, err
	}
	element := s.unnest(list.Expr)
	return rows{s.node, []value{{Expr: element, name: call.Text}}}, nil
}
