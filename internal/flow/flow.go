// Package flow is morsel-driven parallelism that keeps the order of the data.
//
// A source is a sequence of numbered morsels: parts of the input that one worker takes at a time. Each worker claims the
// next morsel, reads it, and pushes what it finds through its own chain of writers. Whatever must be done in order goes
// through a [Relay], from each morsel to the next, or a [Queue].
package flow

import (
	"context"
	"errors"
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
