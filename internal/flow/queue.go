package flow

import (
	"context"
	"sync"
)

// Queue commits items in morsel order, one at a time, though workers finish them in any order.
//
// A worker that is ahead leaves its item and goes on; whoever holds the earliest morsel commits all
// that are ready. Workers wait only when the items left exceed the queue's limit.
type Queue[T any] struct {
	commit func(ctx context.Context, item T) error
	limit  int

	mu         sync.Mutex
	waiting    map[int][]queued[T]
	next       int
	bytes      int
	committing bool
	err        error
	progress   chan struct{} // if not nil, closed at the next commit
}

type queued[T any] struct {
	item  T
	bytes int
	last  bool
}

// NewQueue returns a queue that holds about limit bytes.
func NewQueue[T any](limit int, commit func(ctx context.Context, item T) error) *Queue[T] {
	return &Queue[T]{commit: commit, limit: limit, waiting: map[int][]queued[T]{}}
}

// Put adds a morsel's next item, of the given size. Every morsel must end with one that is last.
// Put returns the first error of any commit.
func (q *Queue[T]) Put(ctx context.Context, morsel int, item T, bytes int, last bool) error {
	const overhead = 256 // so that empty items cannot pile up
	q.mu.Lock()
	q.waiting[morsel] = append(q.waiting[morsel], queued[T]{item, bytes + overhead, last})
	q.bytes += bytes + overhead
	if !q.committing {
		q.commitReady(ctx)
	}
	for q.err == nil && q.bytes > q.limit && len(q.waiting[morsel]) > 0 {
		if q.progress == nil {
			q.progress = make(chan struct{})
		}
		progress := q.progress
		q.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
		q.mu.Lock()
	}
	err := q.err
	q.mu.Unlock()
	return err
}

// Bytes returns the size of the items that are not yet committed.
func (q *Queue[T]) Bytes() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes
}

func (q *Queue[T]) commitReady(ctx context.Context) {
	q.committing = true
	for q.err == nil && len(q.waiting[q.next]) > 0 {
		first := q.waiting[q.next][0]
		q.mu.Unlock()
		err := q.commit(ctx, first.item)
		q.mu.Lock()
		q.waiting[q.next][0] = queued[T]{}
		q.waiting[q.next] = q.waiting[q.next][1:]
		q.bytes -= first.bytes
		q.err = err
		if first.last {
			delete(q.waiting, q.next)
			q.next++
		}
		if q.progress != nil {
			close(q.progress)
			q.progress = nil
		}
	}
	q.committing = false
}
