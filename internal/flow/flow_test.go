package flow_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
)

// numbers yields the number of each morsel, unless read fails.
func numbers(count int, read func(morsel int) error) flow.Source[int] {
	return flow.Counted(count, func() flow.ReadFunc[int] {
		return func(_ context.Context, morsel int, emit func(int) error) error {
			if err := read(morsel); err != nil {
				return err
			}
			return emit(morsel)
		}
	})
}

func yield(int) error {
	runtime.Gosched()
	return nil
}

func TestAQueueCommitsInOrderAndARelayPassesInOrder(t *testing.T) {
	var committed, relayed []int
	queue := flow.NewQueue(1000, func(_ context.Context, morsel int) error {
		committed = append(committed, morsel)
		return nil
	})
	var relay flow.Relay[struct{}]
	relay.Pass(0, struct{}{})
	for _, write := range []flow.Each[int]{
		func(ctx context.Context, morsel int) error { return queue.Put(ctx, morsel, morsel, 100, true) },
		func(ctx context.Context, morsel int) error {
			baton, err := relay.Take(ctx, morsel)
			relayed = append(relayed, morsel)
			relay.Pass(morsel+1, baton)
			return err
		},
	} {
		require.NoError(t, flow.Run(t.Context(), 4, numbers(500, yield), write))
	}
	require.Len(t, committed, 500)
	require.True(t, slices.IsSorted(committed))
	require.Equal(t, committed, relayed)
	require.Zero(t, queue.Bytes())
}

func TestTheEarliestMorselsErrorIsReportedThoughItComesLast(t *testing.T) {
	laterFailed := make(chan struct{})
	closed := false
	source := flow.Closing(numbers(100, func(morsel int) error {
		switch morsel {
		case 3:
			<-laterFailed
		case 5:
			close(laterFailed)
		default:
			return nil
		}
		return fmt.Errorf("morsel %d", morsel)
	}), func() error {
		closed = true
		return nil
	})
	require.EqualError(t, flow.Run(t.Context(), 4, source, flow.Discard[int]()), "morsel 3")
	require.True(t, closed)
}

func TestAPanicOrACancellationEndsTheRun(t *testing.T) {
	require.ErrorIs(t, flow.Run(t.Context(), 4, numbers(100, func(int) error { panic("broken") }), flow.Discard[int]()), diag.ErrInternal)
	ctx, cancel := context.WithCancelCause(t.Context())
	endless := numbers(math.MaxInt, func(int) error {
		cancel(io.ErrClosedPipe)
		return nil
	})
	require.ErrorIs(t, flow.Run(ctx, 4, endless, flow.Discard[int]()), io.ErrClosedPipe)
}
