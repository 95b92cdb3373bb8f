package flow

import (
	"context"
)

// Lifecycle is the part of a [Writer] that does not depend on its items.
type Lifecycle interface {
	// Begin starts a morsel.
	Begin(morsel int)
	// End ends the morsel.
	End(ctx context.Context) error
	// Close follows the writer's last morsel.
	Close(ctx context.Context) error
}

// Fan passes the lifecycle on to several writers. A writer with several outputs embeds it.
type Fan[W Lifecycle] struct{ Writers []W }

// Begin starts a morsel in every writer.
func (f *Fan[W]) Begin(morsel int) {
	for _, w := range f.Writers {
		w.Begin(morsel)
	}
}

// End ends the morsel in every writer.
func (f *Fan[W]) End(ctx context.Context) error { return f.each(ctx, W.End) }

// Close closes every writer.
func (f *Fan[W]) Close(ctx context.Context) error { return f.each(ctx, W.Close) }

func (f *Fan[W]) each(ctx context.Context, call func(W, context.Context) error) error {
	for _, w := range f.Writers {
		if err := call(w, ctx); err != nil {
			return err
		}
	}
	return nil
}

// Step returns a sink that changes items on their way to another. newWrite makes one worker's Write.
func Step[In, Out any](next Sink[Out], newWrite func(next Writer[Out]) Each[In]) Sink[In] {
	return SinkFunc[In](func() Writer[In] {
		writer := next.NewWriter()
		return Writing(writer, newWrite(writer))
	})
}

// Writing returns a writer made of its two parts.
func Writing[T any](lifecycle Lifecycle, write Each[T]) Writer[T] { return step[T]{lifecycle, write} }

type step[In any] struct {
	Lifecycle
	write Each[In]
}

func (s step[In]) Write(ctx context.Context, item In) error { return s.write(ctx, item) }

// OneMorsel makes a writer's only morsel of what write gives it.
func OneMorsel(ctx context.Context, writer Lifecycle, morsel int, write func() error) error {
	writer.Begin(morsel)
	if err := write(); err != nil {
		return err
	}
	if err := writer.End(ctx); err != nil {
		return err
	}
	return writer.Close(ctx)
}

// Mapped returns a source with each item changed. newChange makes one worker's function.
func Mapped[T any](source Source[T], newChange func() func(T) T) Source[T] {
	return mapped[T]{source, newChange}
}

type mapped[T any] struct {
	Source[T]
	newChange func() func(T) T
}

func (m mapped[T]) NewReader() Reader[T] { return mappedReader[T]{m.Source.NewReader(), m.newChange()} }

type mappedReader[T any] struct {
	Reader[T]
	change func(T) T
}

func (r mappedReader[T]) Read(ctx context.Context, emit func(T) error) error {
	return r.Reader.Read(ctx, func(item T) error { return emit(r.change(item)) })
}

// ReadFunc emits the items of one morsel.
type ReadFunc[T any] func(ctx context.Context, morsel int, emit func(T) error) error

// Counted returns a source of so many morsels. newRead makes one worker's function.
func Counted[T any](morsels int, newRead func() ReadFunc[T]) Source[T] {
	return counted[T]{morsels, newRead}
}

type counted[T any] struct {
	morsels int
	newRead func() ReadFunc[T]
}

func (counted[T]) Close() error           { return nil }
func (c counted[T]) NewReader() Reader[T] { return &countedReader[T]{counted: c} }

type countedReader[T any] struct {
	counted[T]
	read   ReadFunc[T]
	morsel int
}

func (r *countedReader[T]) Claim(_ context.Context, morsel int) (bool, error) {
	r.morsel = morsel
	return morsel < r.morsels, nil
}

func (r *countedReader[T]) Read(ctx context.Context, emit func(T) error) error {
	if r.read == nil {
		r.read = r.newRead()
	}
	return r.read(ctx, r.morsel, emit)
}

// Tasks runs the tasks from 0 to count on up to the given number of workers, and returns the error of the earliest that
// fails. newTask makes one worker's function.
func Tasks(ctx context.Context, workers, count int, newTask func() func(task int) error) error {
	return Run(ctx, workers, Counted(count, func() ReadFunc[struct{}] {
		do := newTask()
		return func(_ context.Context, task int, _ func(struct{}) error) error { return do(task) }
	}), Discard[struct{}]())
}
