// Package ipc reads and writes Arrow's file and stream formats.
package ipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

const fileMagic = "ARROW1\x00\x00"

var errCutShort = errors.New("it is cut short, damaged or no Arrow file")

// Read returns the records of a file or a stream. A file is a stream with an index after it, which
// serves only to check that no record was missed. No record may be larger than limit.
func Read(source io.Reader, limit int64) (array.RecordReader, error) {
	m := &messages{source: bufio.NewReader(source), limit: limit}
	if head, _ := m.source.Peek(len(fileMagic)); string(head) == fileMagic { // a failure comes again
		m.isFile = true
		_, _ = m.source.Discard(len(fileMagic))
	}
	return arrowipc.NewReaderFromMessageReader(m, arrowipc.WithAllocator(bounded{memory.NewGoAllocator(), limit}))
}

// bounded refuses the sizes that damage, or a small compressed buffer, can ask for.
type bounded struct {
	memory.Allocator
	limit int64
}

func tooLarge(size, limit int64) error {
	return diag.New(diag.ErrBudget, "an Arrow record of %s is damaged, or too large for the %s that one may take", mem.FormatSize(size), mem.FormatSize(limit)).
		WithHint("a record is read whole, in half of the memory budget; write the file in smaller batches")
}

func (b bounded) Allocate(size int) []byte {
	if int64(size) > b.limit {
		panic(tooLarge(int64(size), b.limit))
	}
	return b.Allocator.Allocate(size)
}

// messages cuts a stream into messages. Unlike Arrow's own reader, it takes only the end marker for the
// end, and checks sizes before it trusts them.
type messages struct {
	source  *bufio.Reader
	limit   int64
	isFile  bool
	marked  bool // messages start with the continuation marker, as they have since Arrow 0.15
	records int
	body    []byte // is reused, since Arrow copies what it needs before it asks for the next message
}

func (*messages) Retain()  {}
func (*messages) Release() {}

// read returns the next bytes, in buffer if that has room.
func (m *messages) read(buffer []byte, size int64) ([]byte, error) {
	if size < 0 {
		return nil, errCutShort
	} else if size > m.limit {
		return nil, tooLarge(size, m.limit)
	}
	// A large buffer is made only once there proves to be something to put in it.
	data := vector.Resized(buffer, int(min(size, 16*mem.MiB)))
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

func (m *messages) Message() (*arrowipc.Message, error) {
	const continuation, bareMessage = "\xff\xff\xff\xff", "\x04\x00\x00\x00"
	size, err := m.read(nil, 4)
	if err == nil && m.isFile && !m.marked && string(size) == bareMessage {
		return m.bareSchema(size, continuation)
	}
	if err == nil && bytes.Equal(size, []byte(continuation)) {
		m.marked = true
		size, err = m.read(nil, 4)
	} else if err == nil && m.marked { // Arrow's Go writer puts no end marker before a file's index
		return nil, m.end(size)
	}
	if err != nil {
		return nil, err
	}
	length := int64(int32(binary.LittleEndian.Uint32(size)))
	if length == 0 {
		return nil, m.end(nil)
	} else if length > mem.MaxRowBytes {
		return nil, errCutShort
	}
	header, err := m.read(nil, length)
	if err != nil {
		return nil, err
	}
	bodySize, err := checkMessage(header)
	if err != nil {
		return nil, err
	}
	if m.body, err = m.read(m.body, bodySize); err != nil {
		return nil, err
	}
	message := arrowipc.NewMessage(memory.NewBufferBytes(header), memory.NewBufferBytes(m.body))
	if message.Type() == arrowipc.MessageRecordBatch {
		m.records++
	}
	return message, nil
}

// bareSchema reads the schema that Polars starts a file with. It has no size before it, so it ends at the next marker.
func (m *messages) bareSchema(header []byte, marker string) (*arrowipc.Message, error) {
	for m.marked = true; len(header) < mem.MaxRowBytes; {
		next, err := m.source.Peek(len(marker))
		if err != nil {
			break
		}
		if string(next) == marker {
			_, err := checkMessage(header)
			return arrowipc.NewMessage(memory.NewBufferBytes(header), memory.NewBufferBytes(nil)), err
		}
		header = append(header, next...)
		_, _ = m.source.Discard(len(next))
	}
	return nil, errCutShort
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
	if end := len(rest) - 4; m.isFile && hasMagic && end >= 0 {
		if start := end - int(binary.LittleEndian.Uint32(rest[end:])); start >= 0 && start < 64 && countRecords(rest[start:end]) == m.records {
			return io.EOF
		}
	}
	return errCutShort
}

// Writer reads the options of a target, and returns the function that starts it as a file or a stream.
func Writer(r *option.Reader, asStream bool) func(io.Writer, *arrow.Schema) (format.RecordWriter, error) {
	var options []arrowipc.Option
	switch r.Choice("compression", "none", "none", "zstd", "lz4") {
	case "zstd":
		options = append(options, arrowipc.WithZstd())
	case "lz4":
		options = append(options, arrowipc.WithLZ4())
	}
	return func(w io.Writer, schema *arrow.Schema) (format.RecordWriter, error) {
		all := append([]arrowipc.Option{arrowipc.WithSchema(schema)}, options...)
		if asStream {
			return arrowipc.NewWriter(w, all...), nil
		}
		return arrowipc.NewFileWriter(&teller{Writer: w}, all...)
	}
}

// teller gives Arrow's file writer the one seek that it needs: to ask where it is.
type teller struct {
	io.Writer
	offset int64
}

func (t *teller) Write(data []byte) (int, error) {
	t.offset += int64(len(data))
	return t.Writer.Write(data)
}

func (t *teller) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, fmt.Errorf("cannot seek in a target: %w", errors.ErrUnsupported)
	}
	return t.offset, nil
}

// EncodeSchema returns a schema as a stream with no records.
func EncodeSchema(schema *arrow.Schema) ([]byte, error) {
	var stream bytes.Buffer
	err := arrowipc.NewWriter(&stream, arrowipc.WithSchema(schema)).Close()
	return stream.Bytes(), err
}

// DecodeSchema returns the schema that a stream starts with.
func DecodeSchema(stream []byte) (_ *arrow.Schema, err error) {
	defer diag.Recover(diag.ErrData, &err)
	reader, err := Read(bytes.NewReader(stream), int64(len(stream)))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	return reader.Schema(), nil
}

// BrokenEnd is the start of a message that never comes. A stream may end after any whole message, so one that has failed ends with this.
const BrokenEnd = "\xff\xff\xff\xff\x08\x00\x00\x00"
