package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
)

// Output is a target that is being written.
type Output struct {
	Name     string
	draft    Draft
	mayBlock bool
	// Started is set once anything has gone where it cannot be taken back from.
	Started bool
	// Counter, if it is not nil, is told of the bytes that are written, after compression.
	Counter *atomic.Int64

	printer    Printer        // which takes the bytes in the draft's place, or nil
	compressor io.WriteCloser // or nil
	// failure is the compressor's first failed write, after which its bytes are dropped.
	failure atomic.Pointer[error]
}

// NewOutput returns the output that commits a draft.
func NewOutput(name string, draft Draft) *Output { return &Output{Name: name, draft: draft} }

// Create starts a file.
func Create(ctx context.Context, system System, name string) (out *Output, err error) {
	out = &Output{Name: name}
	if info, err := system.Stat(name); err == nil && !info.Mode().IsRegular() {
		out.mayBlock = true
	}
	if out.mayBlock {
		out.draft, err = interruptibly(ctx, func() (Draft, error) { return system.Draft(name) })
	} else {
		out.draft, err = system.Draft(name)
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

// Compress makes all that is written pass through a compressor.
func (o *Output) Compress(ctx context.Context, c Compression, workers int) (err error) {
	if c == Uncompressed {
		return nil
	}
	// A compressor that is told of a failure leaves its goroutines behind.
	o.compressor, err = c.newCompressor(writerFunc(func(data []byte) (int, error) {
		if o.failure.Load() == nil {
			if err := o.writeRaw(ctx, data); err != nil {
				o.failure.Store(&err)
			}
		}
		return len(data), nil
	}), workers)
	return Error(err, "compress", o.Name)
}

// Write appends data.
func (o *Output) Write(ctx context.Context, data []byte) error {
	o.Started = o.Started || o.mayBlock && o.printer == nil && len(data) > 0
	if o.compressor == nil {
		return o.writeRaw(ctx, data)
	}
	_, err := o.compressor.Write(data)
	return o.compressed(err)
}

func (o *Output) compressed(err error) error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return Error(err, "compress", o.Name)
}

// endCompression writes what the compressor holds, and its trailer.
func (o *Output) endCompression() error {
	compressor := o.compressor
	if compressor == nil {
		return nil
	}
	o.compressor = nil
	return o.compressed(compressor.Close())
}

func (o *Output) writeRaw(ctx context.Context, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	write := func() (int, error) { return o.draft.Write(data) }
	switch {
	case o.printer != nil:
		err = o.printer.Print(ctx, data)
	case o.mayBlock:
		err = writeStream(ctx, o.sink(), write)
	default:
		_, err = write()
	}
	if o.Counter != nil && err == nil {
		o.Counter.Add(int64(len(data)))
	}
	if _, standard := o.draft.(stream); standard && o.printer == nil && isClosedPipe(err) {
		err = ErrReaderGone
	}
	return Error(err, "write", o.Name)
}

// sink returns what a write goes to.
func (o *Output) sink() io.Writer {
	if own, ok := o.draft.(stream); ok {
		return own.Writer
	}
	return o.draft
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

// Release frees an output, and drops it unless it was committed. A compressed stream is then left without its end.
func (o *Output) Release() error {
	if o.compressor != nil {
		o.failure.Store(new(errors.New("it was dropped")))
		_ = o.endCompression()
	}
	return Error(o.draft.Release(), "clean up after", o.Name)
}

// Restrict makes the output no more open than a file that it is made from.
func (o *Output) Restrict(source Entry) {
	if draft, ok := o.draft.(interface{ Restrict(Entry) }); ok {
		draft.Restrict(source)
	}
}

// Expect makes the commit fail with [ErrReplaced] unless the file is still the given one, or for nil, is
// not there. It does nothing on a system that has no conditional writes.
func (o *Output) Expect(old fs.FileInfo) {
	if draft, ok := o.draft.(interface{ Expect(fs.FileInfo) }); ok {
		draft.Expect(old)
	}
}

// Commit makes all outputs appear. If it fails, none does.
func Commit(ctx context.Context, outputs []*Output) error {
	for _, out := range outputs {
		if err := out.endCompression(); err != nil {
			return err
		}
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
