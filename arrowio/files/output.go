package files

import (
	"context"
	"errors"
	"io"
	"slices"
)

// Output is a target that is being written.
type Output struct {
	Name     string
	draft    Draft
	mayBlock bool
	// Started is set once anything has gone where it cannot be taken back from.
	Started bool
	// Compress, if it is not nil, is applied to each write.
	Compress Compressor
	packed   []byte
}

// Create starts a file.
func Create(ctx context.Context, system System, name string) (out *Output, err error) {
	out = &Output{Name: name}
	if info, err := system.Stat(name); err == nil && !info.Mode().IsRegular() {
		out.mayBlock = true
	}
	if draft := func() (Draft, error) { return system.Draft(name) }; out.mayBlock {
		out.draft, err = interruptibly(ctx, draft)
	} else {
		out.draft, err = draft()
	}
	return out, Error(err, "write", name)
}

// Stream returns an output that goes straight to w.
func Stream(name string, w io.Writer) *Output {
	return &Output{Name: name, draft: stream{w}, mayBlock: true}
}

type stream struct{ io.Writer }

func (stream) Seal() error        { return nil }
func (stream) Publish(bool) error { return nil }
func (stream) Undo() error        { return nil }
func (stream) Release() error     { return nil }

// Write appends data.
func (o *Output) Write(ctx context.Context, data []byte) error {
	if o.Compress != nil {
		o.packed = o.Compress(o.packed[:0], data)
		data = o.packed
	}
	return o.WriteRaw(ctx, data)
}

// WriteRaw appends data that has been through Compress already.
func (o *Output) WriteRaw(ctx context.Context, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	if write := func() (int, error) { return o.draft.Write(data) }; o.mayBlock {
		o.Started = true
		_, err = interruptibly(ctx, write)
	} else {
		_, err = write()
	}
	if _, standard := o.draft.(stream); standard && isClosedPipe(err) {
		err = ErrReaderGone
	}
	return Error(err, "write", o.Name)
}

// IsStream reports whether the output is a pipe or the like, not a file.
func (o *Output) IsStream() bool { return o.mayBlock }

// Writer returns the output as an io.Writer.
func (o *Output) Writer(ctx context.Context) io.Writer {
	return writerFunc(func(data []byte) (int, error) { return len(data), o.Write(ctx, data) })
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// ErrReaderGone is under the error for a write to standard output that nobody reads any more.
var ErrReaderGone = errors.New("its reader has gone")

// Release frees an output, and drops it unless it was committed.
func (o *Output) Release() error { return Error(o.draft.Release(), "clean up after", o.Name) }

// Commit makes all outputs appear. If it fails, none does.
func Commit(ctx context.Context, outputs []*Output) error {
	for _, out := range outputs {
		if err := out.draft.Seal(); err != nil {
			return Error(err, "write", out.Name)
		}
	}
	if err := ctx.Err(); err != nil {
		return context.Cause(ctx)
	}
	for i, out := range outputs {
		if err := Error(out.draft.Publish(i < len(outputs)-1), "replace", out.Name); err != nil {
			for _, published := range slices.Backward(outputs[:i]) {
				err = errors.Join(err, Error(published.draft.Undo(), "restore", published.Name))
			}
			return err
		}
	}
	return nil
}
