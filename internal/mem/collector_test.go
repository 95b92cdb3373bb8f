package mem

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCollectorFollowsTheBudgetAndItsBlocks(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	limit := func() int64 { return debug.SetMemoryLimit(-1) }
	untuned := limit()
	defer debug.SetMemoryLimit(untuned)
	defer debug.SetGCPercent(debug.SetGCPercent(100))

	budget, err := NewBudget(GiB)
	require.NoError(t, err)
	require.Equal(t, untuned, limit())
	budget.TuneCollector()
	require.NoError(t, budget.SetLimit(128*MiB))
	require.EqualValues(t, 104*MiB, limit())

	account, err := budget.Open(t.Context(), Request{Least: LeastWork})
	require.NoError(t, err)
	_, err = account.Take(nil, heapBlocks+40*MiB/BlockBytes)
	require.NoError(t, err)
	require.EqualValues(t, 64*MiB, limit())
	require.NoError(t, account.Close())
	require.EqualValues(t, 104*MiB, limit())
}
