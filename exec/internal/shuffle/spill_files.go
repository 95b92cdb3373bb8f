package shuffle

import (
	"context"
	"errors"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/vector"
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli()) }

// maxSpillFiles bounds an operator's open files. It has several because writes to one file take turns.
const maxSpillFiles = 4

// SpillFiles are those of one operator. They are safe for concurrent use.
type SpillFiles struct {
	create  func() (files.Scratch, error)
	written atomic.Int64
	total   *atomic.Int64 // of the whole query

	mu    sync.Mutex
	files []*spillFile
	turn  int
}

// NewSpillFiles creates no file until one is needed. The result must be closed.
func NewSpillFiles(config Config) *SpillFiles {
	return &SpillFiles{create: config.Scratch, total: config.Spilled}
}

// Bytes returns the size of all that was written.
func (s *SpillFiles) Bytes() int64 { return s.written.Load() }

func (s *SpillFiles) count(bytes int64) {
	s.written.Add(bytes)
	s.total.Add(bytes)
}

func (s *SpillFiles) nextFile() (*spillFile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.files) < maxSpillFiles {
		file, err := s.create()
		if err != nil {
			return nil, spillError(err, "create")
		}
		s.files = append(s.files, &spillFile{Scratch: file})
	}
	s.turn++
	return s.files[(s.turn-1)%maxSpillFiles], nil
}

// Close removes the files.
func (s *SpillFiles) Close() error {
	// Dropping a large file's pages takes a while, so it is done side by side.
	errs := make([]error, len(s.files))
	var group sync.WaitGroup
	for i, file := range s.files {
		group.Go(func() { errs[i] = file.Close() })
	}
	group.Wait()
	s.files = nil
	return spillError(errors.Join(errs...), "close")
}

func spillError(err error, verb string) error {
	err = diag.IO(err, "cannot %s a spill file", verb)
	if failure, ok := errors.AsType[*diag.Error](err); ok && failure.Hint == "" {
		failure.Hint = "spill files go to the temp folder, which --temp-dir sets"
	}
	return err
}

// SpillRef is the place of some bytes that were put in spill files.
type SpillRef struct {
	extent
	sum uint32
}

// Put writes data to disk.
func (s *SpillFiles) Put(ctx context.Context, data []byte) (SpillRef, error) {
	if err := ctx.Err(); err != nil {
		return SpillRef{}, err
	}
	file, err := s.nextFile()
	if err != nil {
		return SpillRef{}, err
	}
	size := int64(len(data))
	s.count(size)
	place := extent{file, file.size.Add(size) - size, len(data)}
	if _, err := file.WriteAt(data, place.offset); err != nil {
		return SpillRef{}, spillError(err, "write")
	}
	return SpillRef{place, checksum(data)}, nil
}

// Read returns the bytes, in buffer if they fit.
func (s SpillRef) Read(buffer []byte) ([]byte, error) {
	buffer = vector.Resized(buffer, s.bytes)
	if _, err := s.file.ReadAt(buffer, s.offset); err != nil {
		return buffer, spillError(err, "read")
	}
	if checksum(buffer) != s.sum {
		return buffer, spillError(errDamaged, "read")
	}
	return buffer, nil
}
