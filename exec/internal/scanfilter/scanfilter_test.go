package scanfilter_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec/internal/scanfilter"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Predicates change their order, and dynamic filters rest, only after many batches.
func TestTheSelectionIsRightWhileTheFilterAdapts(t *testing.T) {
	below := func(column int, limit int64) *expr.Expr {
		condition, err := expr.Call("<", expr.Column(column, "x", types.Long), expr.Long(limit))
		require.NoError(t, err)
		return condition
	}
	topN := &table.TopNFilter{Column: 2}
	topN.Tighten(table.ZoneFilter{Value: vector.Of[int64](9), Below: true, Equal: true})
	keys := hashing.New([]vector.Class{vector.Int})
	keys.Add(new(hashing.Probe), []*vector.Vector{vector.Of[int64](1, 2, 3, 4, 5, 6, 7, 50)}, 8)
	filter := scanfilter.New(expr.All([]*expr.Expr{below(0, 95), below(1, 50)}), topN)
	filter.AddKeys(3, keys)
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		batch := &vector.Batch{Len: vector.BatchRows}
		for range 4 {
			column := vector.New(vector.Int, batch.Len)
			for i := range column.Ints {
				column.Ints[i] = random.Int64N(100)
			}
			batch.Columns = append(batch.Columns, column)
		}
		var want []int32
		for i := range int32(batch.Len) {
			at := func(column int) int64 { return batch.Columns[column].Ints[i] }
			if at(0) < 95 && at(1) < 50 && at(2) <= 9 && (at(3) >= 1 && at(3) <= 7 || at(3) == 50) {
				want = append(want, i)
			}
		}
		selection, err := filter.Select(batch)
		require.NoError(t, err)
		require.Equal(t, want, append([]int32(nil), selection...))
	}
}

func TestADynamicFilterThatDropsLittleRests(t *testing.T) {
	topN := new(table.TopNFilter)
	topN.Tighten(table.ZoneFilter{Value: vector.Of[int64](0), Below: true, Equal: true})
	values := vector.New(vector.Int, vector.BatchRows)
	values.Ints[0] = 1
	filter := scanfilter.New(nil, topN)
	var sizes []int
	for range 20 {
		selection, err := filter.Select(&vector.Batch{Len: vector.BatchRows, Columns: []*vector.Vector{values}})
		require.NoError(t, err)
		sizes = append(sizes, len(selection))
	}
	require.Equal(t, []int{vector.BatchRows - 1, vector.BatchRows}, slices.Compact(sizes))
}
