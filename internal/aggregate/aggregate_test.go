package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// computed returns a function's value over some rows, which are first aggregated in so many parts and then merged.
func computed(t *testing.T, name string, typ types.Type, values *vector.Vector, parts int) string {
	fold := func(a *Aggregate, rows *vector.Vector, groups int) *vector.Vector {
		args := expr.NewList(a.Args)
		slots := make([]int32, rows.Len())
		state := a.NewState(t.Context(), nil)
		out := new(vector.Vector)
		for i := range slots {
			slots[i] = int32(i % groups)
		}
		state.Reset(groups)
		require.NoError(t, args.EvalBatch(&vector.Batch{Columns: []*vector.Vector{rows}, Len: rows.Len()}))
		require.NoError(t, state.Update(slots, args.Values, nil))
		require.NoError(t, state.Read(vector.Ascending(groups), out))
		return out
	}
	results := &vector.Batch{Len: 1}
	value, err := Lookup(name).Bind(Call{Args: []*expr.Expr{expr.Column(0, "x", typ)}}, func(a *Aggregate) *expr.Expr {
		result := fold(a, values, parts)
		if parts > 1 {
			result = fold(a.Merging(expr.Column(0, "part", a.Type)), result, 1)
		}
		results.Columns = append(results.Columns, result)
		return expr.Column(len(results.Columns)-1, a.Name, a.Type)
	})
	require.NoError(t, err)
	out, err := expr.NewEvaluator(value).Eval((*expr.Batch)(results), nil)
	require.NoError(t, err)
	return scalar.Show(value.Type, out, 0)
}

func randomDoubles(random *rand.Rand, spread int) []float64 {
	values := make([]float64, 1+random.IntN(300))
	for i := range values {
		values[i] = math.Ldexp(float64(random.Float64())-0.5, random.IntN(2*spread+1)-spread)
	}
	return values
}

func TestSumsOfDoublesAreExactUntilTheyAreRounded(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		values := randomDoubles(random, []int{0, 30, 1000}[seed%3])
		exact := new(big.Float).SetPrec(4000)
		if seed%2 == 0 { // the large ones cancel
			values = append(values, -slices.Max(values), -slices.Min(values))
		}
		for _, value := range values {
			exact.Add(exact, big.NewFloat(value))
		}
		want, _ := exact.Float64()
		require.Equal(t, scalar.Show(types.Double, vector.Of(want), 0), computed(t, "sum", types.Double, vector.Of(values...), 1+random.IntN(9)), "seed %d", seed)
	}
}

func TestMergedResultsAreThoseOfTheWholeInAnyOrder(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		values := randomDoubles(random, 20)
		for _, name := range []string{"count", "sum", "avg", "min", "max", "stddev", "var_pop", "product", "approx_count_distinct"} {
			want := computed(t, name, types.Double, vector.Of(values...), 1)
			random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			require.Equal(t, want, computed(t, name, types.Double, vector.Of(values...), 2+random.IntN(400)), "%s, seed %d", name, seed)
		}
	}
}
