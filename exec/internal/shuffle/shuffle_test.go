package shuffle_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/exec/internal/exectest"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

var byText = &shuffle.Layout{Keys: []sortkey.Field{{Class: vector.String}}, Inputs: []shuffle.InputLayout{{Payload: []vector.Class{vector.Int}}}}

// configOf has tiny ranges, and no memory beyond two blocks for each worker.
func configOf(t *testing.T) shuffle.Config {
	config := exectest.Config(t, mem.LeastLimit)
	account, err := config.Budget.Open(t.Context(), mem.Request{Least: 3 * mem.LeastWork})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, account.Close()) })
	return shuffle.Config{Account: account, Scratch: config.Scratch, Spilled: new(atomic.Int64), Workers: 3, MaxRow: mem.MiB, RangeBytes: 2000, MaxRangeBytes: 8000, QuotaBlocks: 2}
}

func byKey(a, b exectest.Row) int { return strings.Compare(a[0].(string), b[0].(string)) }

func unpack(t *testing.T, sorted flow.Source[*shuffle.Sorted]) []exectest.Row {
	var result exectest.Collector
	require.NoError(t, flow.Run(t.Context(), 3, sorted, flow.Step(&result, func(next table.Writer) flow.Each[*shuffle.Sorted] {
		return func(ctx context.Context, sorted *shuffle.Sorted) error {
			groups := shuffle.NewDecoder(byText).Decode(&sorted.Rows, 0, sorted.Len())
			keys := new(vector.Vector)
			keys.Take(groups.Keys[0], groups.Inputs[0].Groups)
			return next.Write(ctx, &vector.Batch{Len: groups.Rows, Columns: []*vector.Vector{keys, groups.Inputs[0].Columns[0]}})
		}
	})))
	return result.Rows()
}

func TestTheSortIsStableWhateverTheKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, keyOf := range map[string]func(id int) string{
		"random":      func(int) string { return strconv.Itoa(random.IntN(1000)) },
		"all equal":   func(int) string { return "" },
		"rising":      func(id int) string { return fmt.Sprintf("%05d", id) },
		"long prefix": func(int) string { return strings.Repeat("a\x00", random.IntN(20)) + strconv.Itoa(random.IntN(9)) },
	} {
		input := exectest.NewTable("text id")
		for id := range 3000 {
			input.Rows = append(input.Rows, exectest.Row{keyOf(id), id})
		}
		s := shuffle.New(byText, configOf(t))
		require.NoError(t, input.Write(t.Context(), 3, s.Input(0)))
		sorted, err := s.Sorted(t.Context())
		require.NoError(t, err)
		slices.SortStableFunc(input.Rows, byKey)
		require.Equal(t, input.Rows, unpack(t, sorted), name)
		require.Positive(t, s.Spilled(), name)
		require.NoError(t, s.Close())
	}
}

func TestSortedStreamsAreMerged(t *testing.T) {
	merge := shuffle.NewMerge(t.Context(), byText, configOf(t))
	var want []exectest.Row
	for stream := range 3 {
		input := exectest.NewTable("text id")
		for id := range 400 * stream {
			input.Rows = append(input.Rows, exectest.Row{fmt.Sprintf("%05d", 3*id+stream), id})
		}
		merge.AddInput(0, func(ctx context.Context, sink table.Sink) error { return input.Write(ctx, 2, sink) })
		want = append(want, input.Rows...)
	}
	slices.SortFunc(want, byKey)
	require.Equal(t, want, unpack(t, merge))
}

func TestADamagedSpillFileIsAnError(t *testing.T) {
	config := configOf(t)
	file, err := config.Scratch()
	require.NoError(t, err)
	config.Scratch = func() (files.Scratch, error) { return file, nil }
	disk := shuffle.NewSpillFiles(config)
	place, err := disk.Put(t.Context(), []byte("rows"))
	require.NoError(t, err)
	_, err = file.WriteAt([]byte("c"), 0)
	require.NoError(t, err)
	_, err = place.Read(nil)
	require.ErrorIs(t, err, diag.ErrIO)
	require.NoError(t, disk.Close())
}
