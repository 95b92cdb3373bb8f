// Package flow runs a stream of data on several threads without losing its order.
//
// A source is a sequence of numbered morsels. Each worker claims the next morsel, reads it, and pushes
// what it finds through its own chain of writers. Whatever must be done in order goes through a
// [Relay], from each morsel to the next, or a [Queue].
package flow

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/pql/pql/internal/diag"
)

// Source yields items of type T, morsel by morsel.
type Source[T any] interface {
	// NewReader returns one worker's reader. It is cheap: buffers come with the first morsel.
	NewReader() Reader[T]
	// Close frees all that the source holds. It is called once, after every reader has stopped.
	Close() error
}

// Reader is one worker's view of a source.
type Reader[T any] interface {
	// Claim takes the source's next morsel, or reports that there is none. No two claims overlap.
	Claim(ctx context.Context, morsel int) (bool, error)
	// Read emits the items of the claimed morsel, in order, while other workers read theirs. An item
	// is valid until emit returns. Read stops at emit's first error and returns it.
	Read(ctx context.Context, emit func(T) error) error
}

// Sink takes items of type T.
type Sink[T any] interface {
	// NewWriter returns one worker's writer. It may be called by several workers at once.
	NewWriter() Writer[T]
}

// Writer is one worker's view of a sink. It sees a rising sequence of morsels, and all writers
// together see every morsel from 0 on. After an error it gets no more calls.
type Writer[T any] interface {
	Lifecycle
	// Write takes the morsel's next item, which is valid until it returns.
	Write(ctx context.Context, item T) error
}

// Closing returns a source that also calls after when it is closed.
func Closing[T any](source Source[T], after func() error) Source[T] { return closing[T]{source, after} }

type closing[T any] struct {
	Source[T]
	after func() error
}

func (c closing[T]) Close() error { return errors.Join(c.Source.Close(), c.after()) }

// SinkFunc is a sink made by a function.
type SinkFunc[T any] func() Writer[T]

// NewWriter calls f.
func (f SinkFunc[T]) NewWriter() Writer[T] { return f() }

// Each is a writer that has no use for morsels. As a sink, it is called by all workers at once.
type Each[T any] func(ctx context.Context, item T) error

// Discard returns the sink, and writer, that drops everything.
func Discard[T any]() Each[T] { return func(context.Context, T) error { return nil } }

// NewWriter returns f.
func (f Each[T]) NewWriter() Writer[T] { return f }

// Begin does nothing.
func (Each[T]) Begin(int) {}

// Write calls f.
func (f Each[T]) Write(ctx context.Context, item T) error { return f(ctx, item) }

// End does nothing.
func (Each[T]) End(context.Context) error { return nil }

// Close does nothing.
func (Each[T]) Close(context.Context) error { return nil }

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
