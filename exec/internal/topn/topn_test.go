package topn_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/exec/internal/topn"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

func trim(t *testing.T, plan *physical.TopN, input *exectest.Table, workers int) []exectest.Row {
	space := rowstore.NewSpace(shuffle.Config{Workers: workers}, mem.MiB)
	var kept exectest.Collector
	require.NoError(t, input.Write(t.Context(), workers, topn.New(plan, space, &kept)))
	require.NoError(t, space.Close())
	return kept.Rows()
}

// first returns the first rows for each k, by descending x.
func first(rows []exectest.Row, count int) (all []exectest.Row) {
	for _, group := range exectest.Grouped(rows, 1) {
		slices.SortStableFunc(group, func(a, b exectest.Row) int { return b[2].(int) - a[2].(int) })
		all = append(all, group[:min(count, len(group))]...)
	}
	return all
}

func TestTheFirstRowsOfEachPartitionAreKept(t *testing.T) {
	for seed := range uint64(10) {
		input := exectest.Random(seed, 2000, 4)
		plan := &physical.TopN{
			Partition: []*expr.Expr{expr.Column(1, "k", types.Long)}, Count: int(seed) + 1,
			Order: []physical.SortKey{{Expr: expr.Column(2, "x", types.Long), Descending: true}},
		}
		kept := trim(t, plan, input, 3)
		require.Equal(t, first(input.Rows, plan.Count), first(kept, plan.Count))
		require.Less(t, len(kept), len(input.Rows)/2)
	}
}

func TestTiesAreKeptAndTheScanIsToldTheThreshold(t *testing.T) {
	input := exectest.NewTable("x", exectest.Row{7}, exectest.Row{5}, exectest.Row{3}, exectest.Row{9}, exectest.Row{5})
	plan := &physical.TopN{Order: []physical.SortKey{{Expr: expr.Column(0, "x", types.Long)}}, Count: 2, WithTies: true, TopNFilter: new(table.TopNFilter)}
	require.Equal(t, []exectest.Row{{5}, {3}, {5}}, trim(t, plan, input, 1))
	require.False(t, plan.TopNFilter.Current().Excludes(vector.Of[int64](5), vector.Of[int64](9)))
	require.True(t, plan.TopNFilter.Current().Excludes(vector.Of[int64](6), vector.Of[int64](9)))
}
