package flow

import (
	"context"
	"math"
	"sync"

	"github.com/pql/pql/internal/diag"
)

// Run moves all of source to sink on up to the given number of workers, and closes the source.
//
// If morsels fail, it returns the error of the earliest: later morsels are cancelled and earlier ones
// finish. So the error reported is the first in the data, whatever the threads did.
func Run[T any](ctx context.Context, workers int, source Source[T], sink Sink[T]) error {
	r := &run[T]{ctx: ctx, source: source, sink: sink, unstarted: workers - 1, failedMorsel: math.MaxInt}
	r.work()
	r.group.Wait()
	closeErr := source.Close()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case r.err != nil:
		return r.err
	}
	return closeErr
}

type run[T any] struct {
	ctx    context.Context
	source Source[T]
	sink   Sink[T]
	group  sync.WaitGroup

	claims    sync.Mutex // guards the three below
	next      int
	ended     bool
	unstarted int

	mu           sync.Mutex // guards the rest
	workers      []*worker
	err          error
	failedMorsel int
}

type worker struct {
	morsel int
	cancel context.CancelFunc
}

func (r *run[T]) work() {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	self := &worker{cancel: cancel}
	r.mu.Lock()
	r.workers = append(r.workers, self)
	r.mu.Unlock()
	// If pump never returns, the other workers must still be stopped.
	var err error = diag.New(diag.ErrUser, "user code ended its goroutine")
	defer func() {
		if err != nil {
			r.fail(self.morsel, err)
		}
	}()
	err = r.pump(ctx, self)
}

func (r *run[T]) pump(ctx context.Context, self *worker) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	reader := r.source.NewReader()
	var writer Writer[T]
	emit := func(item T) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return writer.Write(ctx, item)
	}
	for {
		claimed, err := r.claim(ctx, self, reader)
		if err != nil || !claimed && writer == nil {
			return err
		}
		if !claimed {
			return writer.Close(ctx)
		}
		if writer == nil {
			writer = r.sink.NewWriter()
		}
		writer.Begin(self.morsel)
		if err := reader.Read(ctx, emit); err != nil {
			return err
		}
		if err := writer.End(ctx); err != nil {
			return err
		}
	}
}

func (r *run[T]) claim(ctx context.Context, self *worker, reader Reader[T]) (claimed bool, err error) {
	r.claims.Lock()
	defer r.claims.Unlock()
	r.mu.Lock()
	self.morsel = r.next
	err = r.err
	r.mu.Unlock()
	if err == nil {
		err = ctx.Err()
	}
	if err != nil || r.ended {
		return false, err
	}
	r.ended = true // and it stays so if Claim fails or panics
	if claimed, err = reader.Claim(ctx, r.next); !claimed || err != nil {
		return false, err
	}
	r.next++
	r.ended = false
	// Workers start one by one, as morsels turn up, so that a small input starts few.
	if r.unstarted > 0 {
		r.unstarted--
		r.group.Go(r.work)
	}
	return true, nil
}

func (r *run[T]) fail(morsel int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if morsel >= r.failedMorsel {
		return
	}
	r.failedMorsel, r.err = morsel, err
	for _, other := range r.workers {
		if other.morsel >= morsel {
			other.cancel()
		}
	}
}
