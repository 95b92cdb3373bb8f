package planner_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/physical"
)

var update = flag.Bool("update", false, "write the plans that are made into testdata")

// described is a table that has only statistics.
type described struct {
	name   string
	rows   float64
	fields string // each a name, and after a colon, its count of values. One that starts with s holds strings.
}

var tables = []*described{
	{"sales", 1e7, "id:10000000 shop:1000 item:50000 day:3650 qty:50"},
	{"shops", 1000, "shop:1000 region:20 sname:1000"},
	{"items", 50000, "item:50000 kind:100 price:5000 stitle:50000"},
	{"regions", 20, "region:20 slabel:20"},
	{"returns", 9e7, "id:90000000 qty:50 snote:90000000"},
}

func (d *described) Info() table.Info {
	info := table.Info{Label: d.name, Bytes: int64(d.rows) * 20, CanRepeat: true, CanSkip: true}
	for field := range strings.FieldsSeq(d.fields) {
		column := table.Column{Type: types.Long}
		if column.Name, _, _ = strings.Cut(field, ":"); column.Name[0] == 's' && column.Name != "shop" {
			column.Type = types.String
		}
		info.Columns = append(info.Columns, column)
	}
	return info
}

func (*described) Scan(context.Context, table.Request) (table.Source, error) {
	return nil, errors.ErrUnsupported
}

type catalog struct{}

func (catalog) Open(_ *dsl.Files, spec table.Spec) (table.Table, error) {
	return tables[slices.IndexFunc(tables, func(d *described) bool { return d.name == spec.Paths[0] })], nil
}

func (catalog) Texts(planner.Scope, dsl.Query) ([]string, error) { return []string{"1", "2"}, nil }

func (catalog) Environment() expr.Environment { return expr.Environment{Zone: zone.UTC} }

func (catalog) Statistics(t table.Table, _ types.Schema) table.Statistics {
	d := t.(*described)
	all := table.Statistics{Rows: d.rows, Columns: map[string]table.ColumnStatistics{}}
	for field := range strings.FieldsSeq(d.fields) {
		name, count, _ := strings.Cut(field, ":")
		distinct, _ := strconv.ParseFloat(count, 64)
		all.Columns[name] = table.ColumnStatistics{Distinct: distinct, Least: 1, Greatest: distinct}
	}
	return all
}

func plan(t require.TestingT, text string) *planner.Plan {
	statements, err := dsl.Parse("query", text)
	require.NoError(t, err)
	var scope planner.Scope
	for _, d := range tables {
		files := &dsl.Files{Paths: []*dsl.Expr{{Kind: dsl.ExprString, Text: d.name}}}
		scope = scope.With(&dsl.Source{Name: dsl.Name{Text: d.name}, Table: &dsl.Table{Files: files}})
	}
	made, err := planner.Make(context.Background(), catalog{}, scope, statements[0].(*dsl.Run).Query, physical.Settings{Memory: mem.GiB})
	require.NoError(t, err)
	return made
}

// TestPlans compares whole plans with those in testdata. After a change that is meant, run it with -update and read the difference.
func TestPlans(t *testing.T) {
	const path = "testdata/plans.txt"
	cases, err := casefile.ReadAll(path)
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	var all strings.Builder
	for _, c := range cases {
		made := plan(t, c.Sections["query"])
		got := made.ExplainLogical().String() + made.Explain(physical.Estimate).String()
		_, name, _ := strings.Cut(c.Name, "/")
		fmt.Fprintf(&all, "=== %s\n-- query --\n%s-- plan --\n%s\n", name, c.Sections["query"], got)
		if !*update {
			require.Equal(t, c.Sections["plan"], got, c.Name)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(all.String()), 0o666))
	}
}

// chain joins so many tables, each to the one before, and lists them so that no two neighbours are related.
func chain(count int) string {
	var from, conditions []string
	for i := range count {
		from = append(from, fmt.Sprintf("%s AS t%d", []string{"sales", "shops"}[i%2], i*7%count))
		if i > 0 {
			conditions = append(conditions, fmt.Sprintf("t%d.shop + %d = t%d.shop", i, i%2, i-1))
		}
	}
	return "SELECT count(*) FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(conditions, " AND ")
}

func TestRelatedTablesAreNeverCrossJoinedAndTakeTwoStages(t *testing.T) {
	for _, count := range []int{3, 11, 12, 30, 60} {
		made := plan(t, chain(count))
		require.NotContains(t, made.Explain(nil).String(), "NestedLoopJoin", count)
		require.Equal(t, 2, made.Stages(), count)
	}
}

func TestPlanningIsRepeatable(t *testing.T) {
	cases, err := casefile.ReadAll("testdata/plans.txt")
	require.NoError(t, err)
	digests := map[[32]byte]bool{}
	for range 5 {
		for _, c := range cases {
			digests[plan(t, c.Sections["query"]).Digest()] = true
		}
	}
	require.Len(t, digests, len(cases))
}

func TestNestedExpressionsAreShared(t *testing.T) {
	nested := "qty"
	for i := range 60 {
		nested = fmt.Sprintf("nullif(%s + 1, %d)", nested, i)
	}
	require.Less(t, len(plan(t, "SELECT "+nested+" AS n FROM sales").Explain(nil).String()), 20_000)
}

func BenchmarkPlanning(b *testing.B) {
	for _, count := range []int{2, 11, 30} {
		b.Run(fmt.Sprint(count, " tables"), func(b *testing.B) {
			for b.Loop() {
				plan(b, chain(count))
			}
		})
	}
}

func (catalog) CheckKeys(table.Table, string, table.Table, string) error { return nil }
