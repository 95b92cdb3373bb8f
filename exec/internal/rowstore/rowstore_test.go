package rowstore_test

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

func configOf(t *testing.T) shuffle.Config {
	return shuffle.Config{Scratch: exectest.Config(t, mem.GiB).Scratch, Spilled: new(atomic.Int64), Workers: 3, MaxRangeBytes: mem.MiB}
}

func TestRowsComeBackFromMemoryAndFromDisk(t *testing.T) {
	input := exectest.NewTable("id text")
	for id := range 1000 {
		input.Rows = append(input.Rows, exectest.Row{id, strconv.Itoa(id)})
	}
	input.Rows[500][1] = nil
	for _, free := range []int64{0, 20 * mem.KiB, mem.MiB} {
		space := rowstore.NewSpace(configOf(t), free)
		store := space.NewStore()
		require.NoError(t, input.Write(t.Context(), 3, store.Sink()))
		require.Equal(t, free == mem.MiB, store.InMemory())
		require.LessOrEqual(t, store.Bytes(), free)

		var scanned exectest.Collector
		require.NoError(t, flow.Run(t.Context(), 3, store.Source(70), &scanned))
		require.Equal(t, input.Rows, scanned.Rows())

		var err error
		var gathered vector.Vector
		wanted := rand.New(rand.NewPCG(1, 1)).Perm(1000)
		store.NewCursor(&err).Gather(&gathered, 1, append(wanted, -1))
		require.NoError(t, err)
		for i, row := range wanted {
			require.Equal(t, input.Rows[row][1:], exectest.RowAt([]*vector.Vector{&gathered}, i))
		}
		require.True(t, gathered.IsNull(len(wanted)))
		require.NoError(t, space.Close())
	}
}

func TestRowsLeaveHalfOfTheSpareMemoryForWhatCannotSpill(t *testing.T) {
	account, err := exectest.Config(t, 256*mem.MiB).Budget.Open(t.Context(), mem.Request{Least: mem.LeastWork})
	require.NoError(t, err)
	config := configOf(t)
	config.Account = account
	space := rowstore.NewSpace(config, 0)
	spare := account.Spare()
	for space.TryHold(mem.MiB) {
		require.GreaterOrEqual(t, account.Spare(), spare/2-2*mem.MiB)
	}
	require.True(t, rowstore.Urgent{Space: space}.TryHold(mem.MiB))
	require.NoError(t, space.Close())
	require.Equal(t, spare, account.Spare())
	require.NoError(t, account.Close())
}
