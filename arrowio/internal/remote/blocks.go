// Package remote is what the systems that read over a network share: ranged requests, and a cache of their blocks.
package remote

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/files"
)

// A request takes tens of milliseconds however little it fetches. So files are read in blocks, and
// while a reader goes from one to the next, several more are fetched side by side.
const (
	mostBlockBytes = 2 << 20
	leastBlocks    = 8
	// smallRead is the most that is taken for a look at one place, such as a header or a sample.
	smallRead = 64 << 10
)

// cache is an LRU cache of blocks. It holds those that a statement used last, and never more bytes than it was given.
type cache struct {
	blockBytes int64
	capacity   int // in blocks

	mu     sync.Mutex
	blocks []*block // the latest last
}

type cacheKey struct{}

// WithCache returns a context with one cache for all of a statement's systems, of the size that [files.BuffersOf] tells.
func WithCache(ctx context.Context) context.Context {
	if ctx.Value(cacheKey{}) != nil {
		return ctx
	}
	bytes := files.BuffersOf(ctx).Read
	blockBytes := min(max(bytes/leastBlocks, smallRead), mostBlockBytes)
	return context.WithValue(ctx, cacheKey{}, &cache{blockBytes: blockBytes, capacity: int(bytes / blockBytes)})
}

type block struct {
	file  *file
	index int64
	ready chan struct{}
	data  []byte
	err   error
	users int // its fetch and its readers, under the cache's lock
}

// file is one version of a remote file.
type file struct {
	*io.SectionReader
	info  files.Info
	get   Get
	cache *cache

	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup
	lastEnd atomic.Int64 // of a read
}

// Open returns a file that can be read anywhere, through the context's cache.
func Open(ctx context.Context, info files.Info, get Get) fs.File {
	f := &file{info: info, get: get, cache: WithCache(ctx).Value(cacheKey{}).(*cache)}
	f.ctx, f.cancel = context.WithCancel(ctx)
	f.SectionReader = io.NewSectionReader(readerAtFunc(f.readWithin), 0, info.Bytes)
	f.lastEnd.Store(-1)
	return f
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(buffer []byte, offset int64) (int, error) { return f(buffer, offset) }

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *file) Close() error {
	f.cancel()
	f.fetches.Wait()
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	f.cache.blocks = slices.DeleteFunc(f.cache.blocks, func(b *block) bool { return b.file == f })
	return nil
}

// readWithin fills buffer with bytes that the file has.
func (f *file) readWithin(buffer []byte, offset int64) (n int, err error) {
	follows := f.lastEnd.Swap(offset+int64(len(buffer))) == offset
	isSmallSeek := len(buffer) <= smallRead && !follows
	for n < len(buffer) {
		at := offset + int64(n)
		b := f.pin(at/f.cache.blockBytes, !isSmallSeek)
		if b == nil {
			if err := f.fetch(buffer[n:], at); err != nil {
				return n, err
			}
			return len(buffer), nil
		}
		<-b.ready
		if b.err == nil {
			n += copy(buffer[n:], b.data[at%f.cache.blockBytes:])
		}
		f.cache.release(b)
		if b.err != nil {
			return n, b.err
		}
	}
	return n, nil
}

// pin returns a block that has been fetched or is under way, to be released. It returns nil if there
// is none, and it may not start one or has no room to. If the block before is cached too, it reads ahead.
func (f *file) pin(index int64, mayStart bool) *block {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	isSequential := f.find(index-1) >= 0
	if f.find(index) < 0 && (!mayStart || !f.start(index)) {
		return nil
	}
	b := f.touch(f.find(index))
	b.users++
	ahead := int64(c.capacity * 3 / 8)
	for next := index + 1; isSequential && next <= index+ahead && next*c.blockBytes < f.info.Bytes; next++ {
		if i := f.find(next); i >= 0 {
			f.touch(i)
		} else if !f.start(next) {
			break
		}
	}
	return b
}

func (f *file) find(index int64) int {
	return slices.IndexFunc(f.cache.blocks, func(b *block) bool { return b.file == f && b.index == index })
}

// touch makes the cache's ith block its latest.
func (f *file) touch(i int) *block {
	b := f.cache.blocks[i]
	f.cache.blocks = append(slices.Delete(f.cache.blocks, i, i+1), b)
	return b
}

// start begins to fetch a block, in the memory of the oldest idle one if the cache is full. It reports whether it had room.
func (f *file) start(index int64) bool {
	c := f.cache
	var data []byte
	if len(c.blocks) >= c.capacity {
		idle := slices.IndexFunc(c.blocks, func(b *block) bool { return b.users == 0 })
		if idle < 0 {
			return false
		}
		data = c.blocks[idle].data
		c.blocks = slices.Delete(c.blocks, idle, idle+1)
	}
	size := int(min(c.blockBytes, f.info.Bytes-index*c.blockBytes))
	if cap(data) < size {
		data = make([]byte, size)
	}
	b := &block{file: f, index: index, ready: make(chan struct{}), data: data[:size], users: 1}
	c.blocks = append(c.blocks, b)
	f.fetches.Go(func() {
		b.err = f.fetch(b.data, index*c.blockBytes)
		c.release(b)
		close(b.ready)
	})
	return true
}

func (c *cache) release(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b.users--
}
