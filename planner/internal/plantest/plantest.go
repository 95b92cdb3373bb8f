// Package plantest is a catalog of tables that have statistics and no rows, for the planner's tests.
package plantest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sqlgen"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner/internal/bind"
)

type fakeTable struct {
	name     string
	rows     float64
	fields   string
	distinct []float64 // by field, whose values go from 1 to that
	schema   types.Schema
}

var tables = []fakeTable{
	{name: "sales", rows: 1e7, fields: "id long, shop long, item long, day long, qty long", distinct: []float64{1e7, 1000, 50000, 3650, 50}},
	{name: "shops", rows: 1000, fields: "shop long, region long, sname string", distinct: []float64{1000, 20, 1000}},
	{name: "items", rows: 50000, fields: "item long, kind long, price long, stitle string", distinct: []float64{50000, 100, 5000, 50000}},
	{name: "regions", rows: 20, fields: "region long, slabel string", distinct: []float64{20, 20}},
	{name: "returns", rows: 9e7, fields: "id long, qty long, snote string", distinct: []float64{9e7, 50, 9e7}},
	{name: "few", rows: 30, fields: sqlgen.Fields},
	{name: "many", rows: 1e5, fields: sqlgen.Fields},
}

func (t *fakeTable) Info() table.Info {
	info := table.Info{Label: t.name, Bytes: int64(t.rows) * 20, CanRepeat: true, CanSkip: true}
	for _, field := range t.schema {
		info.Columns = append(info.Columns, table.Column{Field: field})
	}
	return info
}

func (*fakeTable) Scan(context.Context, table.Request) (table.Source, error) {
	return nil, errors.ErrUnsupported
}

// Catalog opens the tables that [Scope] names.
type Catalog struct{}

// Open returns the table that a path names.
func (Catalog) Open(_ *dsl.Files, spec table.Spec) (table.Table, error) {
	opened := tables[slices.IndexFunc(tables, func(t fakeTable) bool { return t.name == spec.Paths[0] })]
	opened.schema = spec.Fields
	return &opened, nil
}

// Texts gives every pivot two columns.
func (Catalog) Texts(bind.Scope, dsl.Query) ([]string, error) { return []string{"1", "2"}, nil }

// CheckKeys finds no fault.
func (Catalog) CheckKeys(table.Table, string, table.Table, string) error { return nil }

// Environment is in UTC.
func (Catalog) Environment() expr.Environment { return expr.Environment{Zone: zone.UTC} }

// Statistics describes all the fields of which anything is known.
func (Catalog) Statistics(opened table.Table, _ types.Schema) table.Statistics {
	t := opened.(*fakeTable)
	all := table.Statistics{Rows: t.rows, Columns: map[string]table.ColumnStatistics{}}
	for i, count := range t.distinct {
		all.Columns[t.schema[i].Name] = table.ColumnStatistics{Distinct: count, Least: 1, Greatest: count}
	}
	return all
}

// Scope has a source for each table.
var Scope = func() (scope bind.Scope) {
	for _, t := range tables {
		scope = scope.With(parse(fmt.Sprintf("SOURCE %s (%s) FROM '%[1]s'", t.name, t.fields)).(*dsl.Source))
	}
	return scope
}()

func parse(text string) dsl.Statement {
	statements, err := dsl.Parse("query", text)
	if err != nil {
		panic(err)
	}
	return statements[0]
}

// Query returns the syntax of a query. It panics if the text is none.
func Query(text string) dsl.Query { return parse(text).(*dsl.Run).Query }

// RandomQuery returns the text of a seed's query.
func RandomQuery(seed uint64) string {
	return sqlgen.Draw(seed, []sqlgen.Table{{Name: "few", Rows: 30}, {Name: "many", Rows: 1e5}}, 1e7).PQL
}

// Shape returns the operators of a plan on one line, as in "Join[semi](Filter(shops), sales)".
func Shape(plan *explain.Tree) string {
	var shapes []string
	for _, node := range plan.Children {
		shape := node.Operator
		switch {
		case shape == "Scan":
			shape = node.Summary
		case strings.HasSuffix(shape, "Join") && !strings.HasPrefix(node.Summary, "(inner)"):
			shape += "[" + node.Summary[1:strings.Index(node.Summary, ")")] + "]"
		}
		if node.Children != nil {
			shape += "(" + Shape(node) + ")"
		}
		shapes = append(shapes, shape)
	}
	return strings.Join(shapes, ", ")
}
