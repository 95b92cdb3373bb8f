package ipc

import flatbuffers "github.com/google/flatbuffers/go"

// Arrow allocates whatever length a list in a message claims, and a claim too large for the machine ends
// the process. So those lengths are checked first. Other damage only panics, which is caught.

// Slots of the tables in Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageKind, messageHeader, messageBodySize = 1, 2, 3
	footerRecords                               = 3
	schemaKind                                  = 1
	schemaFields, schemaMetadata                = 1, 2
	fieldKind, fieldType                        = 2, 3
	fieldChildren, fieldMetadata                = 5, 6
	unionKind, unionIDs                         = 14, 1
)

func slot(n int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*n) }

// checkMessage returns the size of the message's body.
func checkMessage(header []byte) (bodySize int64, err error) {
	message := flatbuffers.Table{Bytes: header, Pos: flatbuffers.GetUOffsetT(header)}
	c := checker{entries: len(header) / 4}
	if message.GetByteSlot(slot(messageKind), 0) == schemaKind {
		c.fields(child(message, messageHeader), schemaFields, schemaMetadata)
	}
	if c.entries < 0 {
		return 0, errCutShort
	}
	return message.GetInt64Slot(slot(messageBodySize), 0), nil
}

// countRecords returns the number of record batches in a file's index.
func countRecords(footer []byte) int {
	_, length := new(checker).list(flatbuffers.Table{Bytes: footer, Pos: flatbuffers.GetUOffsetT(footer)}, footerRecords)
	return length
}

// checker counts down the list entries that a message has room for.
type checker struct{ entries int }

func child(t flatbuffers.Table, n int) (inner flatbuffers.Table) {
	t.Union(&inner, flatbuffers.UOffsetT(t.Offset(slot(n))))
	return inner
}

func (c *checker) list(t flatbuffers.Table, n int) (start flatbuffers.UOffsetT, length int) {
	if offset := flatbuffers.UOffsetT(t.Offset(slot(n))); offset != 0 {
		start, length = t.Vector(offset), t.VectorLen(offset)
		c.entries -= length
	}
	return start, length
}

func (c *checker) fields(parent flatbuffers.Table, fields, metadata int) {
	c.list(parent, metadata)
	start, length := c.list(parent, fields)
	for i := 0; i < length && c.entries >= 0; i++ {
		field := flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(start + flatbuffers.UOffsetT(4*i))}
		if field.GetByteSlot(slot(fieldKind), 0) == unionKind {
			c.list(child(field, fieldType), unionIDs)
		}
		c.fields(field, fieldChildren, fieldMetadata)
	}
}
