package session

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/files"
)

func TestASpoolPassesOnWhatItTookInOrder(t *testing.T) {
	const limit = 4000
	random := rand.New(rand.NewPCG(1, 2))
	scratch := func() (files.Scratch, error) { return files.Local{}.Scratch(t.TempDir()) }
	var taken, passed []parcel[int]
	s := startSpool(t.Context(), scratch, limit, func(_ context.Context, p parcel[int]) error {
		p.packed = slices.Clone(p.packed)
		passed = append(passed, p)
		return nil
	})

	for i := range limit {
		p := parcel[int]{part: i}
		if random.IntN(3) > 0 {
			p = parcel[int]{packed: slices.Repeat([]byte{byte(i)}, 1+random.IntN(100)), rows: 1 + random.IntN(9)}
		}
		if s.tryAdd(p) {
			taken = append(taken, p)
		}
	}

	require.NoError(t, s.finish(t.Context()))
	require.NoError(t, s.close(func(parcel[int]) { t.Error("a parcel was dropped") }))
	require.Equal(t, taken, passed)
	require.InDelta(t, limit, s.size, entryHeaderBytes+100, "it stops at the first parcel beyond its limit")
}
