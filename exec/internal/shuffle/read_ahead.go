package shuffle

import (
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// stretchBytes is the unit in which a spill file's space is reserved, read ahead and given back.
const stretchBytes = 2 * mem.MiB

// spillFile is read a stretch at a time, though in small extents. Writers spill ranges in turn, so a
// stretch holds neighbouring ones, and the stretch after it holds those that come next.
//
// So the first read of a stretch asks the system for the next one, and small reads seldom wait for the
// disk. The last gives the stretch back, and the result takes over its disk space and cached pages.
type spillFile struct {
	files.Scratch
	size atomic.Int64

	mu        sync.Mutex
	stretches []stretch

	advice              sync.WaitGroup
	fetching, releasing sync.Mutex
}

type stretch struct {
	unread  int32 // bytes
	fetched bool
}

func (f *spillFile) Close() error {
	f.advice.Wait()
	return f.Scratch.Close()
}

// written notes that bytes were written. Nothing is written to a stretch after its first read.
func (f *spillFile) written(offset int64, bytes int) {
	f.eachStretch(offset, bytes, func(i int, within int32) { f.stretches[i].unread += within })
}

// consumed notes that bytes were read for the last time.
func (f *spillFile) consumed(offset int64, bytes int) {
	file, ok := f.Scratch.(files.Advisable)
	if !ok {
		return
	}
	f.eachStretch(offset, bytes, func(i int, within int32) {
		f.stretches[i].unread -= within
		if f.stretches[i].unread == 0 {
			f.advise(&f.releasing, file.Discard, i)
		}
		for next := i; next < min(i+2, len(f.stretches)); next++ {
			if s := &f.stretches[next]; !s.fetched && s.unread > 0 {
				s.fetched = true
				f.advise(&f.fetching, file.ReadAhead, next)
			}
		}
	})
}

// advise makes a call that may wait for the disk beside the workers, and after others of its kind.
func (f *spillFile) advise(turn *sync.Mutex, call func(offset, size int64), i int) {
	f.advice.Go(func() {
		turn.Lock()
		defer turn.Unlock()
		call(int64(i)*stretchBytes, stretchBytes)
	})
}

// eachStretch calls visit with the stretches that some bytes lie in, and how many lie in each.
func (f *spillFile) eachStretch(offset int64, bytes int, visit func(i int, within int32)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for bytes > 0 {
		i, within := int(offset/stretchBytes), min(bytes, int(stretchBytes-offset%stretchBytes))
		for len(f.stretches) <= i {
			f.stretches = append(f.stretches, stretch{})
		}
		visit(i, int32(within))
		offset, bytes = offset+int64(within), bytes-within
	}
}
