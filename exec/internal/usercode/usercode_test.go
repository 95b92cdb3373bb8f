package usercode_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/exec/internal/usercode"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
)

var numbered = types.NamedSchema{Schema: exectest.NewTable("id n").Fields}

// mapAll runs a mapper over 500 rows, on three workers.
func mapAll(t *testing.T, mapper tuple.Mapper) ([]exectest.Row, error) {
	input := exectest.Random(6, 500, 5)
	var result exectest.Collector
	code := &physical.Code{NewMapper: func() tuple.Mapper { return mapper }, Outputs: []types.NamedSchema{numbered}}
	job := &usercode.Job{Code: code, Sinks: []table.Sink{&result}, HeldBytes: 100, Started: new(atomic.Bool)}
	err := usercode.Map(t.Context(), job, types.NamedSchema{Schema: input.Fields}, func(sink table.Sink) error { return input.Write(t.Context(), 3, sink) })
	return result.Rows(), err
}

func TestAMapperSeesItsRowsInOrderAndThenCleansUp(t *testing.T) {
	seen := 0
	rows, err := mapAll(t, tuple.Mapper{
		Map: func(row tuple.Row, out *tuple.Writer) error {
			seen++
			return out.Write(row.Long("id"), seen-1)
		},
		Cleanup: func(out *tuple.Writer) error { return out.Write(seen, seen) },
	})
	require.NoError(t, err)
	require.Len(t, rows, 501)
	for i, row := range rows {
		require.Equal(t, exectest.Row{i, i}, row)
	}
}

func TestAMapperThatPanicsIsCleanedUpAndWritesNoMore(t *testing.T) {
	cleaned := 0
	rows, err := mapAll(t, tuple.Mapper{
		Map: func(tuple.Row, *tuple.Writer) error { panic("broken") },
		Cleanup: func(out *tuple.Writer) error {
			cleaned++
			return out.Write(0, 0)
		},
	})
	require.ErrorIs(t, err, diag.ErrUser)
	require.Equal(t, 1, cleaned)
	require.Empty(t, rows)
}

func TestAReducerSeesEachGroupWhole(t *testing.T) {
	tables := exectest.Catalog{"t": exectest.Random(7, 600, 4)}
	var want []exectest.Row
	for _, group := range exectest.Grouped(tables["t"].Rows, 1) {
		for i, row := range group {
			want = append(want, exectest.Row{row[0], i})
		}
	}
	number := func(group *tuple.Group, out *tuple.Writer) (err error) {
		n := 0
		for row := range group.All() {
			err = errors.Join(err, out.Write(row.Long("id"), n))
			n++
		}
		return err
	}
	exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
		for _, parallel := range []bool{false, true} {
			code := &dsl.Code{NewReducer: func() tuple.Reducer { return tuple.Reducer{Reduce: number} }, Parallel: parallel, Outputs: []types.NamedSchema{numbered}, Targets: []*dsl.Files{nil}}
			plan, err := tables.Plan(planner.Scope{Reducers: map[string]*dsl.Code{"number": code}}, "FROM t GROUP BY k REDUCE USING number")
			require.NoError(t, err)
			var result exectest.Collector
			require.NoError(t, exec.New(plan, config).Run(t.Context(), []exec.Output{{Sink: &result}}))
			require.Equal(t, want, result.Rows())
		}
	})
}
