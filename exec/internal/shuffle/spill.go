package shuffle

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// A spilled segment is an extent: its rows, and then a trailer.
//
//	the offset (8 bytes) and size (4) of the extent before it in its part, or zeros
//	a checksum of those (4)
//	a checksum of the rows (4)
//
// So the list of a part's extents is on disk too, and memory does not grow with the data.
const trailerBytes = 20

// extent is the place of spilled rows. The zero extent ends a chain.
type extent struct {
	file   *spillFile
	offset int64
	bytes  int // without the trailer
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli()) }

// maxSpillFiles bounds a shuffle's open files. It has several because writes to one file take turns.
const maxSpillFiles = 4

// store is a shuffle's spill files.
type store struct {
	create  func() (files.Scratch, error)
	written atomic.Int64
	total   *atomic.Int64 // of the whole query

	mu    sync.Mutex
	files []*spillFile
	turn  int
}

func (c Config) newStore() store { return store{create: c.Scratch, total: c.Spilled} }

func (s *store) count(bytes int64) {
	s.written.Add(bytes)
	s.total.Add(bytes)
}

func (s *store) nextFile() (*spillFile, error) {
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

func (s *store) close() error {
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

// stageBytes is the size of a write to a spill file.
const stageBytes = 512 * mem.KiB

// spiller writes one writer's extents, gathering small ones into large writes.
type spiller struct {
	store *store
	file  *spillFile
	stage []byte
	// offset is where the stage will go, and room how much of the file is reserved there.
	offset int64
	room   int
}

// add appends a segment to the chain that ends at last. It can be read after the next flush.
func (s *spiller) add(ctx context.Context, rows segment, last *extent) (err error) {
	if s.file == nil {
		if s.file, err = s.store.nextFile(); err != nil {
			return err
		}
	}
	size := rows.bytes + trailerBytes
	if len(s.stage)+size > min(stageBytes, s.room) {
		if err := errors.Join(ctx.Err(), s.flush()); err != nil {
			return err
		}
	}
	if size > s.room {
		// What is never written of a reservation is a hole, and takes no space.
		s.room = (size/stretchBytes + 4) * stretchBytes
		s.offset = s.file.size.Add(int64(s.room)) - int64(s.room)
	}
	start := len(s.stage)
	s.stage = rows.appendTo(s.stage)
	end := len(s.stage)
	le := binary.LittleEndian
	s.stage = le.AppendUint32(le.AppendUint64(s.stage, uint64(last.offset)), uint32(last.bytes))
	s.stage = le.AppendUint32(le.AppendUint32(s.stage, checksum(s.stage[end:])), checksum(s.stage[start:end]))
	*last = extent{s.file, s.offset + int64(start), rows.bytes}
	return nil
}

func (s *spiller) flush() error {
	if len(s.stage) == 0 {
		return nil
	}
	n, err := s.file.WriteAt(s.stage, s.offset)
	s.file.written(s.offset, n)
	s.store.count(int64(n))
	s.offset += int64(n)
	s.room -= n
	s.stage = s.stage[:0]
	return spillError(err, "write")
}

func (s segment) appendTo(dst []byte) []byte {
	for i, block := range s.blocks {
		dst = append(dst, block[:min(mem.BlockBytes, s.bytes-i*mem.BlockBytes)]...)
	}
	return dst
}

var errDamaged = errors.New("it does not hold what was written: its checksum is wrong")

// load appends the extent's rows to rows, and returns the extent before it.
func (e extent) load(rows *Rows) (extent, error) {
	start := len(rows.data)
	data := rows.extend(e.bytes + trailerBytes)
	rows.data = rows.data[:start+e.bytes]
	before, err := e.read(data, e.offset)
	if err != nil {
		return before, err
	}
	if checksum(data[:e.bytes]) != binary.LittleEndian.Uint32(data[len(data)-4:]) {
		return before, spillError(errDamaged, "read")
	}
	rows.index(start)
	return before, nil
}

// skip returns the extent before e.
func (e extent) skip() (extent, error) {
	return e.read(make([]byte, trailerBytes), e.offset+int64(e.bytes))
}

// read fills data, which ends with the trailer.
func (e extent) read(data []byte, offset int64) (before extent, err error) {
	if n, err := e.file.ReadAt(data, offset); n < len(data) {
		return before, spillError(err, "read")
	}
	trailer := data[len(data)-trailerBytes:]
	le := binary.LittleEndian
	if checksum(trailer[:12]) != le.Uint32(trailer[12:]) {
		return before, spillError(errDamaged, "read")
	}
	return extent{e.file, int64(le.Uint64(trailer)), int(le.Uint32(trailer[8:]))}, nil
}
