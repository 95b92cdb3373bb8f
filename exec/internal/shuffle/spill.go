package shuffle

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/pql/pql/internal/mem"
)

// A spilled segment is an extent: its rows, and then a trailer.
//
//	the offset (8 bytes) and size (4) of the extent before it in its bucket, or zeros
//	a checksum of those (4)
//	a checksum of the rows (4)
//
// So the list of a bucket's extents is on disk too, and memory does not grow with the data.
const trailerBytes = 20

// extent is the place of spilled rows. The zero extent ends a chain.
type extent struct {
	file   *spillFile
	offset int64
	bytes  int // without the trailer
}

// writeBytes is the size of a write to a spill file.
const writeBytes = 512 * mem.KiB

// spiller writes one writer's extents, gathering small ones into large writes.
type spiller struct {
	disk   *SpillFiles
	file   *spillFile
	buffer []byte
	// offset is where the buffer will go, and room how much of the file is reserved there.
	offset int64
	room   int
}

// add appends a segment to the chain that ends at last. It can be read after the next flush.
func (s *spiller) add(ctx context.Context, rows segment, last *extent) (err error) {
	if s.file == nil {
		if s.file, err = s.disk.nextFile(); err != nil {
			return err
		}
	}
	size := rows.bytes + trailerBytes
	if len(s.buffer)+size > min(writeBytes, s.room) {
		if err := errors.Join(ctx.Err(), s.flush()); err != nil {
			return err
		}
	}
	if size > s.room {
		// What is never written of a reservation is a hole, and takes no space.
		s.room = (size/stretchBytes + 4) * stretchBytes
		s.offset = s.file.size.Add(int64(s.room)) - int64(s.room)
	}
	start := len(s.buffer)
	s.buffer = rows.appendTo(s.buffer)
	end := len(s.buffer)
	le := binary.LittleEndian
	s.buffer = le.AppendUint32(le.AppendUint64(s.buffer, uint64(last.offset)), uint32(last.bytes))
	s.buffer = le.AppendUint32(le.AppendUint32(s.buffer, checksum(s.buffer[end:])), checksum(s.buffer[start:end]))
	*last = extent{s.file, s.offset + int64(start), rows.bytes}
	return nil
}

func (s *spiller) flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	n, err := s.file.WriteAt(s.buffer, s.offset)
	s.file.written(s.offset, n)
	s.disk.count(int64(n))
	s.offset += int64(n)
	s.room -= n
	s.buffer = s.buffer[:0]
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
