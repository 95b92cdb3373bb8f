// Package ipc reads and writes Arrow's file and stream formats. Arrow's library decodes schemas, and writes.
// Record batches are read here, so that each worker loads only the buffers and the rows that it wants.
package ipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

const (
	fileMagic = "ARROW1\x00\x00"
	// continuation comes before the size of each message, and a size of 0 ends the stream.
	continuation = "\xff\xff\xff\xff"
	endMarker    = continuation + "\x00\x00\x00\x00"
)

var (
	errCutShort = errors.New("it is cut short, damaged or no Arrow file")
	errDamaged  = errors.New("its sizes do not agree with its contents")
)

func tooLarge(size, limit int64) error {
	return diag.New(diag.ErrBudget, "an Arrow record of %s is damaged, or too large for the %s that one may take", mem.FormatSize(size), mem.FormatSize(limit)).
		WithHint("such a record is read whole, in half of the memory budget; write the file in smaller batches")
}

// messages cuts a file or a stream into messages. A file is a stream with an index after it, which serves only to check that
// no record was missed. Only the end marker is taken for the end, and sizes are checked before they are trusted.
type messages struct {
	source  *bufio.Reader
	file    *io.SectionReader // that source reads, or nil
	limit   int64
	isFile  bool
	marked  bool // messages start with the continuation marker, as they have since Arrow 0.15
	records int
}

type message struct {
	header []byte
	body   body
}

func (m message) kind() byte { return new(root(m.header)).GetByteSlot(slot(messageKind), 0) }

// body is a message's buffers, in memory or else in a file.
type body struct {
	data     []byte
	file     io.ReaderAt
	at, size int64
}

func (m *messages) start(source io.Reader) {
	m.source = bufio.NewReader(source)
	if head, _ := m.source.Peek(len(fileMagic)); string(head) == fileMagic { // a failure comes again
		m.isFile = true
		_, _ = m.source.Discard(len(fileMagic))
	}
}

func (m *messages) read(size int64) ([]byte, error) {
	if size < 0 {
		return nil, errCutShort
	} else if size > m.limit {
		return nil, tooLarge(size, m.limit)
	}
	// A large buffer is made only once there proves to be something to put in it.
	data := make([]byte, min(size, 16*mem.MiB))
	_, err := io.ReadFull(m.source, data)
	if start := len(data); err == nil && int64(start) < size {
		data = vector.Resized(data, int(size))
		_, err = io.ReadFull(m.source, data[start:])
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = errCutShort
	}
	return data, err
}

// body reads one from a stream, and passes one in a regular file.
func (m *messages) body(size int64) (body, error) {
	if m.file == nil {
		data, err := m.read(size)
		return body{data: data, size: size}, err
	}
	at, err := m.file.Seek(-int64(m.source.Buffered()), io.SeekCurrent)
	if err != nil || size < 0 || size > m.file.Size()-at {
		return body{}, errCutShort
	}
	_, err = m.file.Seek(size, io.SeekCurrent)
	m.source.Reset(m.file)
	return body{file: m.file, at: at, size: size}, err
}

// next returns a message, or io.EOF at a good end.
func (m *messages) next() (next message, err error) {
	const bareMessage = "\x04\x00\x00\x00"
	size, err := m.read(4)
	if err == nil && m.isFile && !m.marked && string(size) == bareMessage {
		return m.bareSchema(size)
	}
	if err == nil && string(size) == continuation {
		m.marked = true
		size, err = m.read(4)
	} else if err == nil && m.marked { // Arrow's Go writer puts no end marker before a file's index
		return next, m.end(size)
	}
	if err != nil {
		return next, err
	}
	length := int64(int32(binary.LittleEndian.Uint32(size)))
	if length == 0 {
		return next, m.end(nil)
	} else if length > mem.MaxRowBytes {
		return next, errCutShort
	}
	if next.header, err = m.read(length); err != nil {
		return next, err
	}
	if next.kind() == recordKind {
		m.records++
	}
	next.body, err = m.body(new(root(next.header)).GetInt64Slot(slot(messageBodySize), 0))
	return next, err
}

// bareSchema reads the schema that Polars starts a file with. It has no size before it, so it ends at the next marker.
func (m *messages) bareSchema(header []byte) (message, error) {
	m.marked = true
	for len(header) < mem.MaxRowBytes {
		next, err := m.source.Peek(len(continuation))
		if err != nil {
			break
		}
		if string(next) == continuation {
			return message{header: header}, nil
		}
		header = append(header, next...)
		_, _ = m.source.Discard(len(next))
	}
	return message{}, errCutShort
}

// end checks what follows the last message, of which taken has been read. It returns io.EOF if all is well.
func (m *messages) end(taken []byte) error {
	rest, err := io.ReadAll(io.LimitReader(m.source, mem.MaxRowBytes))
	if err != nil {
		return err
	}
	rest = append(taken, rest...)
	if !m.isFile && len(rest) == 0 {
		return io.EOF
	}
	rest, hasMagic := bytes.CutSuffix(rest, []byte(fileMagic[:6]))
	end := len(rest) - 4 // of the footer, whose size follows it
	if !m.isFile || !hasMagic || end < 0 {
		return errCutShort
	}
	start := end - int(binary.LittleEndian.Uint32(rest[end:]))
	if start < 0 || start >= 64 || countRecords(rest[start:end]) != m.records {
		return errCutShort
	}
	return io.EOF
}
