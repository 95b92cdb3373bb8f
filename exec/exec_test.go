package exec_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

func Example() {
	sales := exectest.NewTable("shop cents", exectest.Row{2, 150}, exectest.Row{1, 200}, exectest.Row{2, 50})
	plan, err := exectest.Catalog{"sales": sales}.Plan(planner.Scope{}, "SELECT shop, sum(cents) FROM sales GROUP BY shop ORDER BY shop")
	if err != nil {
		panic(err)
	}
	budget, err := mem.NewBudget(256 * mem.MiB)
	if err != nil {
		panic(err)
	}
	var result exectest.Collector
	query := exec.New(plan, exec.Config{Budget: budget, Threads: 2})
	err = query.Run(context.Background(), []exec.Output{{Sink: &result}})
	fmt.Println(result.Rows(), query.Status().Rows, err)
	// Output: [[1 200] [2 200]] 3 <nil>
}

func TestRowsKeepTheirOrder(t *testing.T) {
	tables := exectest.Catalog{"t": exectest.Random(1, 500, 5)}
	rows := tables["t"].Rows
	exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
		for query, want := range map[string][]exectest.Row{
			"SELECT * FROM t LIMIT 120 OFFSET 70":                           rows[70:190],
			"SELECT * FROM t WHERE id >= 430 UNION ALL SELECT * FROM t":     slices.Concat(rows[430:], rows),
			"SELECT * FROM t WHERE id > (SELECT max(id) - 60 FROM t)":       rows[440:],
			"SELECT * FROM t ORDER BY k NULLS FIRST":                        slices.Concat(exectest.Grouped(rows, 1)...),
			"SELECT unnest([id, id + 1]) AS n FROM t WHERE id IN (10, 400)": {{10}, {11}, {400}, {401}},
		} {
			require.Equal(t, want, tables.Run(t, config, query), query)
		}
	})
}

func TestOnlyLittleWorkMakesASmallQuery(t *testing.T) {
	tables := exectest.Catalog{"t": exectest.Random(1, 5000, 5)}
	for query, want := range map[string]bool{
		"SELECT k, count(*) FROM t GROUP BY k":                                      true,
		"SELECT count(*) FROM t a JOIN t b ON a.id = b.id":                          true,
		"SELECT count(*) FROM t, unnest([id, x]) u":                                 true,
		"SELECT count(*) FROM range(1000000000)":                                    false,
		"SELECT count(*) FROM t a, t b":                                             false,
		"SELECT count(*) FROM t a JOIN t b ON a.x * b.x = 7":                        false,
		"SELECT count(*) FROM t, unnest(range(1000 * id)) u":                        false,
		"SELECT count(*) FROM range(9999) a, range(9999) b WHERE a.range > b.range": false,
	} {
		plan, err := tables.Plan(planner.Scope{}, query)
		require.NoError(t, err, query)
		require.Equal(t, want, exec.IsSmall(plan), query)
	}
}

func TestAKeptTableGivesBackTheFieldsThatAreAskedFor(t *testing.T) {
	input := exectest.Random(1, 200, 5)
	kept := exec.NewKeptTable("kept", input.Fields, exectest.Config(t, mem.GiB).Scratch)
	require.NoError(t, input.Write(t.Context(), 3, kept.Sink()))
	source, err := kept.Scan(t.Context(), table.Request{Fields: input.Fields[1:]})
	require.NoError(t, err)
	var result exectest.Collector
	require.NoError(t, flow.Run(t.Context(), 3, source, &result))
	require.Len(t, result.Rows(), len(input.Rows))
	for i, row := range result.Rows() {
		require.Equal(t, input.Rows[i][1:], row)
	}
	require.NoError(t, kept.Close())
}
