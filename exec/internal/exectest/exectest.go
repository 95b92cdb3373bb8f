// Package exectest runs queries on tables in memory, for the tests of the operators.
package exectest

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/physical"
)

// Catalog has the tables that a query can name.
type Catalog map[string]*Table

// Open finds a table by its name.
func (c Catalog) Open(_ *dsl.Files, spec table.Spec) (table.Table, error) {
	return c[spec.Paths[0]], nil
}

// Texts finds none.
func (Catalog) Texts(planner.Scope, dsl.Query) ([]string, error) { return nil, nil }

// CheckKeys accepts all.
func (Catalog) CheckKeys(table.Table, string, table.Table, string) error { return nil }

// Environment is in UTC.
func (Catalog) Environment() expr.Environment { return expr.Environment{Zone: zone.UTC} }

// Statistics are from a sample.
func (Catalog) Statistics(t table.Table, fields types.Schema) table.Statistics {
	return table.StatisticsOf(context.Background(), t, fields)
}

// Plan plans a query, which may name what scope has too.
func (c Catalog) Plan(scope planner.Scope, query string) (*physical.Plan, error) {
	statements, err := dsl.Parse("query", query)
	if err != nil {
		return nil, err
	}
	for name := range c {
		path := &dsl.Files{Paths: []*dsl.Expr{{Kind: dsl.ExprString, Text: name}}}
		scope = scope.With(&dsl.Source{Name: dsl.Name{Text: name}, Table: &dsl.Table{Files: path}})
	}
	plan, err := planner.Make(context.Background(), c, scope, statements[0].(*dsl.Run).Query, physical.Settings{Memory: mem.GiB})
	if err != nil {
		return nil, err
	}
	return plan.Plan, nil
}

// Run returns the rows of a query.
func (c Catalog) Run(t *testing.T, config exec.Config, query string) []Row {
	t.Helper()
	plan, err := c.Plan(planner.Scope{}, query)
	require.NoError(t, err, query)
	var result Collector
	require.NoError(t, exec.New(plan, config).Run(t.Context(), []exec.Output{{Sink: &result}}), query)
	require.Zero(t, config.Budget.Used(), query)
	return result.Rows()
}

// Config has three threads and a budget of the given size.
func Config(t *testing.T, memory int64) exec.Config {
	budget, err := mem.NewBudget(memory)
	require.NoError(t, err)
	folder := t.TempDir()
	return exec.Config{Budget: budget, Threads: 3, Scratch: func() (files.Scratch, error) { return os.CreateTemp(folder, "spill") }}
}

// EachConfig runs a test with the real sizes, with sizes so tiny that a few rows cross every border, and with those and no memory to spare.
func EachConfig(t *testing.T, test func(*testing.T, exec.Config)) {
	t.Run("real", func(t *testing.T) { test(t, Config(t, mem.GiB)) })
	fastpath.Shrink(true)
	defer fastpath.Shrink(false)
	tiny := func(memory int64) func(*testing.T) {
		return func(t *testing.T) {
			config := Config(t, memory)
			config.Tune = func(c *exec.ShuffleConfig) {
				c.Workers = 3
				c.RangeBytes, c.MaxRangeBytes = 500, 2000
				c.QuotaBlocks = 2
			}
			test(t, config)
		}
	}
	t.Run("tiny", tiny(mem.GiB))
	t.Run("spilling", tiny(mem.LeastLimit))
}
