package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pql/pql/arrowio/files"
)

// A request takes tens of milliseconds however little it fetches. So objects are read in blocks, and
// while a reader goes from one to the next, several more are fetched side by side.
const (
	blockBytes   = 2 << 20
	blocksAhead  = 6
	cachedBlocks = 16
	// smallRead is the most that is taken for a look at one place, such as a header or a sample.
	smallRead = 64 << 10
)

// cache holds the blocks that a statement used last.
type cache struct {
	mu     sync.Mutex
	blocks []*block // the latest last
}

type block struct {
	file  *file
	index int64
	ready chan struct{}
	data  []byte
	err   error
}

// file is one version of an object.
type file struct {
	object
	info    files.Info
	version *string
	cache   *cache
	*io.SectionReader

	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup
	lastEnd atomic.Int64 // of a read
}

// Open opens an object for reading. If it is replaced meanwhile, reads fail.
func (s system) Open(name string) (fs.File, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.Open(name)
	} else if err != nil {
		return nil, err
	}
	f := &file{object: o, cache: s.cache}
	if f.info, f.version, err = o.head(s.ctx); err != nil {
		return nil, err
	}
	f.ctx, f.cancel = context.WithCancel(s.ctx)
	f.SectionReader = io.NewSectionReader(readerAtFunc(f.readWithin), 0, f.info.Bytes)
	f.lastEnd.Store(-1)
	return f, nil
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

// readWithin fills buffer with bytes that the object has.
func (f *file) readWithin(buffer []byte, offset int64) (n int, err error) {
	follows := f.lastEnd.Swap(offset+int64(len(buffer))) == offset
	if len(buffer) <= smallRead && !follows && f.block(offset/blockBytes, false) == nil {
		if err := f.fetch(buffer, offset); err != nil {
			return 0, err
		}
		return len(buffer), nil
	}
	for n < len(buffer) {
		index := (offset + int64(n)) / blockBytes
		inTurn := index > 0 && f.block(index-1, false) != nil
		b := f.block(index, true)
		for next := index + 1; inTurn && next <= index+blocksAhead && next*blockBytes < f.info.Bytes; next++ {
			f.block(next, true)
		}
		if <-b.ready; b.err != nil {
			return n, b.err
		}
		n += copy(buffer[n:], b.data[offset+int64(n)-index*blockBytes:])
	}
	return n, nil
}

// block returns a block that has been fetched or is under way. If there is none, it starts one, or returns nil.
func (f *file) block(index int64, start bool) *block {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.blocks, func(b *block) bool { return b.file == f && b.index == index }); i >= 0 {
		b := c.blocks[i]
		if start {
			c.blocks = append(slices.Delete(c.blocks, i, i+1), b)
		}
		return b
	}
	if !start {
		return nil
	}
	b := &block{file: f, index: index, ready: make(chan struct{}), data: make([]byte, min(blockBytes, f.info.Bytes-index*blockBytes))}
	c.blocks = append(slices.Delete(c.blocks, 0, max(0, len(c.blocks)+1-cachedBlocks)), b)
	f.fetches.Go(func() {
		defer close(b.ready)
		b.err = f.fetch(b.data, index*blockBytes)
	})
	return b
}

// fetch fills buffer with one ranged request. The SDK retries that, but not a body that breaks off.
func (f *file) fetch(buffer []byte, offset int64) (err error) {
	const tries = 3
	for try := 0; try < tries && len(buffer) > 0; try++ {
		var got *sdk.GetObjectOutput
		wanted := fmt.Sprintf("%d-%d", offset, offset+int64(len(buffer))-1)
		if got, err = f.client.GetObject(f.ctx, &sdk.GetObjectInput{Bucket: &f.bucket, Key: &f.key, IfMatch: f.version, Range: new("bytes=" + wanted)}); err != nil {
			return plain(err)
		}
		if got.ContentLength == nil || *got.ContentLength != int64(len(buffer)) {
			err = fmt.Errorf("the server did not send the bytes %s that were asked for", wanted)
		} else {
			_, err = io.ReadFull(got.Body, buffer)
		}
		if _ = got.Body.Close(); err == nil {
			return nil
		}
	}
	if err != nil { // not one that a reader could take for the end of the file
		return fmt.Errorf("the transfer broke off: %v", err) //nolint:errorlint // see above
	}
	return nil
}
