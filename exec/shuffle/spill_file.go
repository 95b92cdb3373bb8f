package shuffle

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/mem"
)

// Scratch is a private file that vanishes when it is closed or the process dies.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// discarder is a Scratch that can give back the space of bytes that will not be read again.
type discarder interface {
	Discard(offset, size int64)
}

// stretchBytes is the unit in which a spill file's space is reserved and given back.
const stretchBytes = 2 * mem.MiB

// spillFile gives back each stretch once all of it has been read. Writers spill ranges in turn, so a
// stretch holds neighbouring ones, and the file shrinks about as fast as the result grows. The result
// then takes over its disk space and cached pages.
type spillFile struct {
	Scratch
	size atomic.Int64

	mu     sync.Mutex
	unread []int32 // bytes, by stretch

	discards   sync.WaitGroup
	discarding sync.Mutex
}

func (f *spillFile) Close() error {
	f.discards.Wait()
	return f.Scratch.Close()
}

// count notes that bytes were written, for a sign of +1, or were read for the last time, for -1.
// Nothing is written to a stretch after its first read.
func (f *spillFile) count(offset int64, bytes, sign int) {
	file, ok := f.Scratch.(discarder)
	for ok && bytes > 0 {
		stretch, within := offset/stretchBytes, min(bytes, int(stretchBytes-offset%stretchBytes))
		f.mu.Lock()
		for int64(len(f.unread)) <= stretch {
			f.unread = append(f.unread, 0)
		}
		f.unread[stretch] += int32(sign * within)
		done := f.unread[stretch] == 0
		f.mu.Unlock()
		if done {
			f.discards.Go(func() { // it may wait for the disk
				f.discarding.Lock()
				defer f.discarding.Unlock()
				file.Discard(stretch*stretchBytes, stretchBytes)
			})
		}
		offset, bytes = offset+int64(within), bytes-within
	}
}
