package flow

import (
	"context"
	"runtime"
	"sync"
)

// Relay passes a value from one morsel to the next. The zero Relay is ready for use.
type Relay[T any] struct {
	mu    sync.Mutex
	slots map[int]chan T
}

func (r *Relay[T]) slot(morsel int) chan T {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot, ok := r.slots[morsel]
	if ok {
		delete(r.slots, morsel) // both sides have it now
		return slot
	}
	if r.slots == nil {
		r.slots = map[int]chan T{}
	}
	slot = make(chan T, 1)
	r.slots[morsel] = slot
	return slot
}

// Pass leaves a value for the given morsel. It does not wait.
func (r *Relay[T]) Pass(morsel int, value T) { r.slot(morsel) <- value }

// Take waits for the value left for the given morsel.
func (r *Relay[T]) Take(ctx context.Context, morsel int) (value T, err error) {
	slot := r.slot(morsel)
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
