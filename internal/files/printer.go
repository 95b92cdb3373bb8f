package files

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"
)

// Printer stands between a statement and standard output, whose bytes cannot be taken back as a draft's can.
type Printer interface {
	// Print takes the next bytes, which end with a row in a text format.
	Print(ctx context.Context, data []byte) error
	// EndRows follows the last row. If it fails, no target appears.
	EndRows(ctx context.Context) error
}

// Standard output has this name in errors.
const standardOutput = "standard output"

// Printing returns standard output, as reached through a printer unless that is nil.
func Printing(stdout io.Writer, printer Printer) *Output {
	out := Stream(standardOutput, stdout)
	out.printer = printer
	return out
}

// IsNameOf reports whether a path, such as /dev/stdout, leads to the pipe that w is.
func IsNameOf(system System, path string, w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	own, err := file.Stat()
	if err != nil || own.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	info, err := system.Stat(path)
	return err == nil && os.SameFile(own, info)
}

// Holdback is the printer of a statement whose types were guessed. It holds the first rows back, so that
// a late misfit can mostly start the statement again unseen. Holding all would keep `| head` waiting.
type Holdback struct {
	stdout     io.Writer
	out        *Output
	bytesRead  func() int64
	newScratch func() (Scratch, error)

	mu       sync.Mutex // guards the rest
	head     []byte
	scratch  Scratch // what follows head, or nil
	spilled  int64
	released bool
	timer    *time.Timer // or nil
	start    int64       // the size of stdout before the first byte, if it is a file
	printed  int64
	failure  error // of a write, after which printed is not known
}

const (
	// mostHeld bounds both the output that is held back and the input that is read meanwhile.
	mostHeld     = 16 << 20
	heldInMemory = 256 << 10
)

// NewHoldback returns a printer to stdout. bytesRead tells how far the statement has got in its inputs.
func NewHoldback(stdout io.Writer, bytesRead func() int64, newScratch func() (Scratch, error)) *Holdback {
	return &Holdback{stdout: stdout, out: Printing(stdout, nil), bytesRead: bytesRead, newScratch: newScratch}
}

// ReleaseAfter ends the holding after some time, for an input that may be slow or endless.
func (h *Holdback) ReleaseAfter(ctx context.Context, patience time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timer = time.AfterFunc(patience, func() {
		_ = h.EndRows(ctx) // the next call returns the same failure
	})
}

// Print holds data back, or prints it after all that is held.
func (h *Holdback) Print(ctx context.Context, data []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.released && h.hold(data) {
		return nil
	}
	h.release(ctx)
	h.write(ctx, data)
	return h.failure
}

// hold reports whether it could. With no room on the disk, printing goes on without it.
func (h *Holdback) hold(data []byte) bool {
	if max(h.spilled, h.bytesRead()) >= mostHeld {
		return false
	}
	if h.scratch == nil && len(h.head)+len(data) <= heldInMemory {
		h.head = append(h.head, data...)
		return true
	}
	if h.scratch == nil {
		scratch, err := h.newScratch()
		if err != nil {
			return false
		}
		h.scratch = scratch
	}
	if _, err := h.scratch.WriteAt(data, h.spilled); err != nil {
		return false
	}
	h.spilled += int64(len(data))
	return true
}

// EndRows prints what is held, and holds no more.
func (h *Holdback) EndRows(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.release(ctx)
	return h.failure
}

func (h *Holdback) release(ctx context.Context) {
	if h.released {
		return
	}
	_, h.start = regularFile(h.stdout)
	h.write(ctx, h.head)
	buffer := make([]byte, min(h.spilled, heldInMemory))
	for offset := int64(0); offset < h.spilled && h.failure == nil; offset += heldInMemory {
		part := buffer[:min(h.spilled-offset, heldInMemory)]
		_, err := h.scratch.ReadAt(part, offset)
		h.failure = Error(err, "read the rows that were held back from", standardOutput)
		h.write(ctx, part)
	}
	h.drop()
}

func (h *Holdback) write(ctx context.Context, data []byte) {
	if h.failure == nil {
		h.failure = h.out.Write(ctx, data)
		h.printed += int64(len(data))
	}
}

func (h *Holdback) drop() {
	if h.timer != nil {
		h.timer.Stop()
	}
	if h.scratch != nil {
		h.failure = cmp.Or(h.failure, Error(h.scratch.Close(), "clean up after", standardOutput))
	}
	h.released = true
	h.head, h.scratch = nil, nil
}

// TakeBack undoes as much as it can, and returns how many bytes stay printed. Those that went to a file are cut off
// it, unless something else has written there too.
func (h *Holdback) TakeBack() (printed int64, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.drop()
	file, size := regularFile(h.stdout)
	if h.failure != nil || h.printed == 0 || file == nil || size != h.start+h.printed {
		return h.printed, h.failure
	}
	if offset, err := file.Seek(0, io.SeekCurrent); err != nil || offset != size || file.Truncate(h.start) != nil {
		return h.printed, nil // a file that cannot be cut is like a pipe
	}
	_, err = file.Seek(h.start, io.SeekStart)
	return 0, Error(err, "write", standardOutput)
}

// regularFile returns a stream and its size if it is a file on a disk, and else nil.
func regularFile(stream any) (*os.File, int64) {
	file, ok := stream.(*os.File)
	if !ok {
		return nil, 0
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	return file, info.Size()
}
