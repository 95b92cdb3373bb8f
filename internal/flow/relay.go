package flow

import (
	"context"
	"runtime"
	"sync"
)

// Relay passes a value from one piece to the next. The zero Relay is ready for use.
type Relay[T any] struct {
	mu    sync.Mutex
	slots map[int]chan T
}

func (r *Relay[T]) slot(piece int) chan T {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot, ok := r.slots[piece]
	if ok {
		delete(r.slots, piece) // both sides have it now
		return slot
	}
	if r.slots == nil {
		r.slots = map[int]chan T{}
	}
	slot = make(chan T, 1)
	r.slots[piece] = slot
	return slot
}

// Pass leaves a value for the given piece. It does not wait.
func (r *Relay[T]) Pass(piece int, value T) { r.slot(piece) <- value }

// Take waits for the value left for the given piece.
func (r *Relay[T]) Take(ctx context.Context, piece int) (value T, err error) {
	slot := r.slot(piece)
	// The wait is mostly shorter than it takes to wake a thread that has gone to sleep.
	const yields = 200
	for i := 0; i < yields && len(slot) == 0; i++ {
		runtime.Gosched()
	}
	select {
	case value = <-slot:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
