package ipc

import (
	"bytes"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/pql/pql/internal/diag"
)

// EncodeSchema returns a schema as a stream with no records.
func EncodeSchema(schema *arrow.Schema) ([]byte, error) {
	var stream bytes.Buffer
	err := arrowipc.NewWriter(&stream, arrowipc.WithSchema(schema)).Close()
	return stream.Bytes(), err
}

// DecodeSchema returns the schema that a stream starts with.
func DecodeSchema(stream []byte) (_ *arrow.Schema, err error) {
	defer diag.Recover(diag.ErrData, &err)
	m := messages{limit: int64(len(stream))}
	m.start(bytes.NewReader(stream))
	first, err := m.next()
	if err != nil {
		return nil, err
	}
	return schemaOf(first.header)
}

func schemaOf(header []byte) (*arrow.Schema, error) {
	header = slices.Clone(header)
	if err := checkSchema(header); err != nil {
		return nil, err
	}
	reader, err := arrowipc.NewReaderFromMessageReader(oneMessage(header))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	return reader.Schema(), nil
}

// oneMessage gives a schema's message to Arrow's reader, which is the only way to its decoder.
type oneMessage []byte

func (oneMessage) Retain()  {}
func (oneMessage) Release() {}

func (m oneMessage) Message() (*arrowipc.Message, error) {
	return arrowipc.NewMessage(memory.NewBufferBytes(m), memory.NewBufferBytes(nil)), nil
}

// checkSchema refuses lists that are longer than their message. Arrow allocates whatever length one claims, and a claim too
// large for the machine ends the process. Other damage only panics, which is caught.
func checkSchema(header []byte) error {
	if (message{header: header}).kind() != schemaKind {
		return errCutShort
	}
	c := checker{entries: len(header) / 4}
	c.fields(child(root(header), messageHeader), schemaFields, schemaMetadata)
	if c.entries < 0 {
		return errCutShort
	}
	return nil
}

// checker counts down the list entries that a message has room for.
type checker struct{ entries int }

func (c *checker) fields(parent flatbuffers.Table, fields, metadata int) {
	c.entries -= length(parent, metadata) + length(parent, fields)
	for i := 0; i < length(parent, fields) && c.entries >= 0; i++ {
		field := element(parent, fields, i)
		if field.GetByteSlot(slot(fieldKind), 0) == unionKind {
			c.entries -= length(child(field, fieldType), unionIDs)
		}
		if narrowBytes(field) > 0 { // this Arrow knows no such type, so it is told of a wider one
			new(child(field, fieldType)).MutateInt32Slot(slot(decimalBits), 128)
		}
		c.fields(field, fieldChildren, fieldMetadata)
	}
}

// narrowBytes returns the width of a decimal of 32 or 64 bits, and 0 for any other field.
func narrowBytes(field flatbuffers.Table) int {
	if field.GetByteSlot(slot(fieldKind), 0) != decimalKind {
		return 0
	}
	if bits := new(child(field, fieldType)).GetInt32Slot(slot(decimalBits), 128); bits == 32 || bits == 64 {
		return int(bits / 8)
	}
	return 0
}
