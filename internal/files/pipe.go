package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/diag"
)

// Once is a stream that only one statement can read.
type Once struct {
	Reader io.Reader
	taken  atomic.Bool
}

// ReadOnce returns the error for a second use of a stream.
func ReadOnce(label string) error {
	return diag.New(diag.ErrQuery, "%s can be read only once", label).WithHint("write its rows to a file first")
}

// Pipes is the streams that a script reads. A statement keeps what it takes from one, so that it can read that
// twice, or start again with other types. A later statement is refused it.
type Pipes struct {
	mu       sync.Mutex
	open     []*Pipe
	spent    []fs.FileInfo
	readOnce bool // the statement will not go back
}

// Take returns the statement's pipe for an entry that is no regular file. stdin stands for standard input.
func (p *Pipes) Take(ctx context.Context, system System, entry Entry, stdin *Once, newScratch func() (Scratch, error)) (*Pipe, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if entry.Info != nil && !isStream(stdin, entry.Info) {
		stdin = nil
	}
	for _, pipe := range p.open {
		if pipe.once == stdin && (stdin != nil || pipe.entry.Address() == entry.Address() || os.SameFile(pipe.entry.Info, entry.Info)) {
			return pipe, nil
		}
	}
	pipe := &Pipe{entry: entry, once: stdin, newScratch: newScratch, keeps: !p.readOnce}
	if stdin != nil {
		if stdin.taken.Swap(true) {
			return nil, ReadOnce(entry.Label())
		}
		pipe.source = stdin.Reader
		pipe.whole = asRegular(stdin.Reader)
	} else {
		if slices.ContainsFunc(p.spent, func(spent fs.FileInfo) bool { return os.SameFile(spent, entry.Info) }) {
			return nil, ReadOnce(entry.Label())
		}
		file, err := interruptibly(ctx, func() (fs.File, error) { return system.Open(entry.Address()) })
		if err != nil {
			return nil, Error(err, "read", entry.Name)
		}
		pipe.source, pipe.closer = file, file
		if entry.Info.Mode()&fs.ModeDevice == 0 {
			p.spent = append(p.spent, entry.Info)
		}
	}
	p.open = append(p.open, pipe)
	return pipe, nil
}

// isStream reports whether a path, such as /dev/stdin, is another name of a stream.
func isStream(stream *Once, info fs.FileInfo) bool {
	file, ok := stream.Reader.(*os.File)
	if !ok || info.Mode()&fs.ModeDevice != 0 {
		return false
	}
	own, err := file.Stat()
	return err == nil && os.SameFile(own, info)
}

// asRegular returns the rest of a stream if that is a file on a disk, as after <, or else nil.
func asRegular(stream io.Reader) *io.SectionReader {
	file, size := regularFile(stream)
	if size == 0 {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, start, size-start)
}

// StopKeeping says that the statement will read each pipe from its start just once more.
func (p *Pipes) StopKeeping() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readOnce = true
	for _, pipe := range p.open {
		pipe.mu.Lock()
		pipe.keeps = false
		pipe.mu.Unlock()
	}
}

// EndStatement closes the pipes that are open.
func (p *Pipes) EndStatement() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pipe := range p.open {
		err = errors.Join(err, pipe.close())
	}
	p.open = nil
	p.readOnce = false
	return err
}

// pipeHeadBytes is how much of a pipe is kept in memory. The rest goes to a scratch file.
const pipeHeadBytes = 1 << 20

// Pipe is a stream that can be read from its start any number of times. It is safe for concurrent use.
type Pipe struct {
	entry      Entry
	once       *Once
	closer     io.Closer
	newScratch func() (Scratch, error)
	whole      *io.SectionReader // if nothing needs keeping

	reading sync.Mutex // held during a read of source, which may block for good
	source  io.Reader

	mu          sync.Mutex // guards the rest
	head        []byte
	scratch     Scratch
	kept, taken int64
	keeps       bool
	closed      bool
	readDone    chan struct{} // closed when the latest read of source has ended
	lost        error         // why keeping failed
	end         error         // what ended source
}

func (p *Pipe) newReader() io.Reader {
	if p.whole != nil {
		return io.NewSectionReader(p.whole, 0, p.whole.Size())
	}
	var offset int64
	return readerFunc(func(buffer []byte) (int, error) {
		n, err := p.read(buffer, offset)
		offset += int64(n)
		return n, err
	})
}

// read returns some bytes from an offset that is not beyond what has been taken.
func (p *Pipe) read(buffer []byte, offset int64) (int, error) {
	if n, known, err := p.readKept(buffer, offset); known {
		return n, err
	}
	p.reading.Lock()
	defer p.reading.Unlock()
	done := make(chan struct{})
	defer close(done)
	p.mu.Lock()
	p.readDone = done
	p.mu.Unlock()
	if n, known, err := p.readKept(buffer, offset); known { // another reader came first
		return n, err
	}
	n, err := p.source.Read(buffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keep(buffer[:n])
	p.taken += int64(n)
	p.end = err
	return n, err
}

func (p *Pipe) readKept(buffer []byte, offset int64) (n int, known bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch head := int64(len(p.head)); {
	case p.closed:
		return 0, true, errEnded
	case offset < head:
		return copy(buffer, p.head[offset:]), true, nil
	case offset < p.kept:
		n, err = p.scratch.ReadAt(buffer[:min(int64(len(buffer)), p.kept-offset)], offset-head)
		return n, true, err
	case offset < p.taken && p.lost != nil:
		return 0, true, p.lost
	case offset < p.taken:
		return 0, true, ReadOnce(p.entry.Label())
	}
	return 0, p.end != nil, p.end
}

// keep gives up if the disk is full, since most statements never go back.
func (p *Pipe) keep(data []byte) {
	if !p.keeps || len(data) == 0 {
		return
	}
	var err error
	if p.scratch == nil && len(p.head) < pipeHeadBytes {
		p.head = append(p.head, data...)
	} else {
		err = p.keepOnDisk(data)
	}
	p.kept += int64(len(data))
	if err != nil {
		p.lost = Error(err, "keep a temporary copy of", p.entry.Label())
		_ = p.dropScratch() // the first failure is the one to tell
	}
}

func (p *Pipe) keepOnDisk(data []byte) error {
	if p.scratch == nil {
		scratch, err := p.newScratch()
		if err != nil {
			return err
		}
		p.scratch = scratch
	}
	_, err := p.scratch.WriteAt(data, p.kept-int64(len(p.head)))
	return err
}

func (p *Pipe) dropScratch() (err error) {
	if p.scratch != nil {
		err = p.scratch.Close()
	}
	p.scratch = nil
	p.kept = int64(len(p.head))
	p.keeps = false
	return err
}

// close also waits for a read that was given up on, since the stream is its owner's again afterwards.
func (p *Pipe) close() error {
	p.mu.Lock()
	p.closed = true
	readDone := p.readDone
	err := p.dropScratch()
	p.mu.Unlock()
	if p.closer != nil {
		err = errors.Join(err, p.closer.Close())
	}
	if readDone != nil {
		awaitRead(p.source, readDone)
	}
	return Error(err, "close", p.entry.Label())
}

// Taken returns how many bytes have come from the stream. One that is a file on a disk counts whole.
func (p *Pipe) Taken() int64 {
	if p.whole != nil {
		return p.whole.Size()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

// Open returns the pipe's bytes from the start.
func (p *Pipe) Open() *Input {
	return &Input{Name: p.entry.Label(), stream: p.newReader(), mayBlock: true}
}
