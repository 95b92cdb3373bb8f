package ipc

import flatbuffers "github.com/google/flatbuffers/go"

// Slots and kinds of the tables in Arrow's Message.fbs, Schema.fbs and File.fbs, whose Go code the library keeps to itself.
const (
	messageKind, messageHeader, messageBodySize     = 1, 2, 3
	schemaKind, dictionaryKind, recordKind          = 1, 2, 3
	schemaEndianness, schemaFields, schemaMetadata  = 0, 1, 2
	fieldKind, fieldType, fieldDictionary           = 2, 3, 4
	fieldChildren, fieldMetadata                    = 5, 6
	unionKind, unionIDs                             = 14, 1
	decimalKind, decimalBits                        = 7, 2
	dictionaryID, dictionaryData, dictionaryIsDelta = 0, 1, 2
	recordRows, recordNodes, recordBuffers          = 0, 1, 2
	recordCompression, recordViews                  = 3, 4
	compressionCodec                                = 0
	footerRecords                                   = 3
)

func slot(n int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*n) }

func root(data []byte) flatbuffers.Table {
	return flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
}

func child(t flatbuffers.Table, n int) (inner flatbuffers.Table) {
	t.Union(&inner, flatbuffers.UOffsetT(t.Offset(slot(n))))
	return inner
}

// length returns that of a list.
func length(t flatbuffers.Table, list int) int {
	if offset := flatbuffers.UOffsetT(t.Offset(slot(list))); offset != 0 {
		return t.VectorLen(offset)
	}
	return 0
}

// item returns the place of item i of a list, whose items have a size.
func item(t flatbuffers.Table, list, i, size int) flatbuffers.UOffsetT {
	if i >= length(t, list) {
		panic(errDamaged)
	}
	return t.Vector(flatbuffers.UOffsetT(t.Offset(slot(list)))) + flatbuffers.UOffsetT(i*size)
}

// element returns item i of a list of tables.
func element(t flatbuffers.Table, list, i int) flatbuffers.Table {
	return flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(item(t, list, i, 4))}
}

// pair returns item i of a list of two numbers each.
func pair(t flatbuffers.Table, list, i int) (first, second int64) {
	at := item(t, list, i, 16)
	return t.GetInt64(at), t.GetInt64(at + 8)
}

// countRecords returns the number of record batches in a file's index.
func countRecords(footer []byte) int { return length(root(footer), footerRecords) }
