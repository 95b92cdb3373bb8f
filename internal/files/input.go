package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// Input is an open file. Its start is kept in memory, to be looked at before the rest is read.
type Input struct {
	Name string
	// Head is what was read by [Input.Peek], and Ended is set if that is all there is.
	Head  []byte
	Ended bool
	// At reads a regular file of Size bytes anywhere. It is nil for a stream.
	At   io.ReaderAt
	Size int64

	// Counter, if it is not nil, is told of the bytes that are read from a regular file.
	Counter *atomic.Int64

	stream   io.Reader
	mayBlock bool
	closers  []io.Closer
	ahead    lookahead
	decoding decodeAhead
}

// Open opens a listed regular file. That or closing it fails if it is not the version that was listed.
func Open(system System, entry Entry) (*Input, error) {
	file, err := system.Open(entry.Address())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Changed(entry.Name)
	} else if err != nil {
		return nil, Error(err, "read", entry.Name)
	}
	pinned := pinnedFile{file, entry}
	if err := pinned.check(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	in := &Input{Name: entry.Name, closers: []io.Closer{pinned}}
	// Files that the system makes up as they are read claim to be empty.
	if at, ok := file.(io.ReaderAt); ok && entry.Info.Size() > 0 {
		in.At = counted{at, in}
		in.Size = entry.Info.Size()
		in.ahead.file, _ = file.(*os.File)
	} else {
		in.stream = in.counting(file)
	}
	return in, nil
}

type pinnedFile struct {
	fs.File
	entry Entry
}

func (p pinnedFile) check() error {
	info, err := p.Stat()
	if err == nil && !SameVersion(p.entry.Info, info) {
		return Changed(p.entry.Name)
	}
	return Error(err, "read", p.entry.Name)
}

func (p pinnedFile) Close() error { return errors.Join(p.check(), p.File.Close()) }

type counted struct {
	io.ReaderAt
	in *Input
}

func (c counted) ReadAt(buffer []byte, offset int64) (int, error) {
	c.in.count(len(buffer))
	return c.ReaderAt.ReadAt(buffer, offset)
}

func (in *Input) counting(stream io.Reader) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		n, err := stream.Read(buffer)
		in.count(n)
		return n, err
	})
}

func (in *Input) count(bytes int) {
	if in.Counter != nil {
		in.Counter.Add(int64(bytes))
	}
}

// Peek extends Head to the given size, or to the end of the file.
func (in *Input) Peek(ctx context.Context, size int) (err error) {
	start := len(in.Head)
	if in.At != nil {
		size = int(min(int64(size), in.Size))
	}
	if in.Ended || size <= start {
		return nil
	}
	in.Head = append(make([]byte, 0, size), in.Head...)[:size]
	if in.At != nil {
		in.Ended = int64(size) == in.Size
		return in.ReadAt(in.Head[start:], int64(start))
	}
	n, err := in.ReadNext(ctx, in.Head[start:])
	in.Head = in.Head[:start+n]
	in.Ended = start+n < size
	return err
}

// ReadAt fills buffer from a regular file.
func (in *Input) ReadAt(buffer []byte, offset int64) error {
	n, err := in.At.ReadAt(buffer, offset)
	switch {
	case n == len(buffer):
		return nil
	case errors.Is(err, io.EOF):
		return Changed(in.Name)
	}
	return Error(err, "read", in.Name)
}

// ReadNext reads the next bytes of a stream. It fills buffer unless the stream ends.
func (in *Input) ReadNext(ctx context.Context, buffer []byte) (n int, err error) {
	// Not io.ReadFull: its error for a short read is a decompressor's for a file that is cut short.
	read := func() (n int, err error) {
		for n < len(buffer) && err == nil {
			var more int
			more, err = in.stream.Read(buffer[n:])
			n += more
			if in.mayBlock && err == nil {
				err = ctx.Err()
			}
		}
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		return n, err
	}
	if in.mayBlock {
		n, err = interruptibly(ctx, read)
	} else {
		n, err = read()
	}
	return n, Error(err, "read", in.Name)
}

// Spool makes the input readable anywhere, by copying it to a scratch file if it is a stream.
func (in *Input) Spool(ctx context.Context, newScratch func() (Scratch, error)) error {
	if in.At != nil {
		return nil
	}
	scratch, err := newScratch()
	if err != nil {
		return Error(err, "make a temporary copy of", in.Name)
	}
	in.closers = append(in.closers, scratch)
	in.Size, err = io.Copy(io.NewOffsetWriter(scratch, 0), in.Reader(ctx))
	in.At = scratch
	return Error(err, "make a temporary copy of", in.Name)
}

// Exact returns At with errors that name the file, and tell a failed read from the file's end.
func (in *Input) Exact() io.ReaderAt { return exactReader{in} }

type exactReader struct{ in *Input }

func (r exactReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 || offset > r.in.Size {
		return 0, io.ErrUnexpectedEOF
	}
	n := int(min(int64(len(buffer)), r.in.Size-offset))
	if err := r.in.ReadAt(buffer[:n], offset); err != nil {
		return 0, err
	} else if n < len(buffer) {
		return n, io.EOF
	}
	return n, nil
}

// Reader returns the whole file as a stream. It is in place of any other way to read on.
func (in *Input) Reader(ctx context.Context) io.Reader {
	in.Decode(func(r io.Reader) io.Reader { return struct{ io.Reader }{r} })
	return readerFunc(func(buffer []byte) (int, error) {
		n, err := in.ReadNext(ctx, buffer)
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && n < len(buffer) {
			err = io.EOF
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

// Decode makes the input a stream that passes through a decoder, such as a decompressor.
// The decoder starts at the beginning of the file, and is closed with it if it is an io.Closer.
func (in *Input) Decode(decoder func(io.Reader) io.Reader) {
	source := io.MultiReader(bytes.NewReader(in.Head), in.stream)
	switch {
	case in.At != nil:
		source = io.NewSectionReader(in.At, 0, in.Size)
	case in.Ended:
		source = bytes.NewReader(in.Head)
	}
	in.stream = decoder(source)
	in.At = nil
	in.Head = nil
	in.Ended = false
	if closer, ok := in.stream.(io.Closer); ok {
		in.closers = append(in.closers, closer)
	}
}

// Close closes the file. It may be called more than once.
func (in *Input) Close() (err error) {
	in.ahead.fetches.Wait()
	in.decoding.stop()
	for _, closer := range in.closers {
		err = errors.Join(err, closer.Close())
	}
	in.closers = nil
	return Error(err, "close", in.Name)
}
