package table_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func TestAZoneFilterAgreesWithItsComparison(t *testing.T) {
	fields := types.Schema{{Name: "x", Type: types.Long}}
	for name, passes := range map[string]func(x int64) bool{
		"<": func(x int64) bool { return x < 3 }, "=": func(x int64) bool { return x == 3 }, ">=": func(x int64) bool { return x >= 3 },
	} {
		condition, err := expr.Call(name, expr.Column(0, "x", types.Long), expr.Long(3))
		require.NoError(t, err)
		filter := table.ZoneFiltersOf(condition, fields)[0][0]
		values := []int64{0, 1, 2, 3, 4, 5, 6, 7}
		bitmap := make([]byte, 1)
		filter.Mark(bitmap, vector.Of(values...))
		for _, least := range values {
			require.Equal(t, passes(least), bitmap[0]>>least&1 == 1, name)
			for _, greatest := range values[least:] {
				require.Equal(t, !slices.ContainsFunc(values[least:greatest+1], passes), filter.Excludes(vector.Of(least), vector.Of(greatest)), name)
			}
		}
	}
}

func TestATopNFilterOnlyTightens(t *testing.T) {
	var filter table.TopNFilter
	require.Nil(t, filter.Current())
	for _, limit := range []int64{8, 5, 7} {
		filter.Tighten(table.ZoneFilter{Value: vector.Of(limit), Below: true, Equal: true})
	}
	require.Equal(t, []int64{5}, filter.Current().Value.Ints)
}

// sampled is a series that does not tell its statistics.
type sampled struct{ table.Table }

func (s sampled) Info() table.Info {
	info := s.Table.Info()
	info.CanSample = true
	return info
}

func TestASampleOfAllRowsGivesExactStatistics(t *testing.T) {
	series := &table.Series{Start: 10, Step: -3, Count: 5000}
	fields := table.Schema(series.Info().Columns)
	want := table.Statistics{Rows: 5000, Columns: map[string]table.ColumnStatistics{"n": {Distinct: 5000, Least: -14987, Greatest: 10}}}
	require.Equal(t, want, table.StatisticsOf(t.Context(), series, fields))
	require.Equal(t, want, table.StatisticsOf(t.Context(), sampled{series}, fields))
}
