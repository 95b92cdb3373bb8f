package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// footer is what a reader needs of Parquet's FileMetaData. The library's types take five times the memory for each
// column chunk, and a wide file has a great many.
type footer struct {
	Schema           thrift.Slice[meta.SchemaElement] `thrift:"2,required"`
	NumRows          int64                            `thrift:"3,required"`
	RowGroups        thrift.Slice[rowGroup]           `thrift:"4,required"`
	KeyValueMetadata thrift.Slice[meta.KeyValue]      `thrift:"5,optional"`
	CreatedBy        string                           `thrift:"6,optional"`
}

type rowGroup struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	NumRows int64                     `thrift:"3,required"`
}

type columnChunk struct {
	MetaData chunkMetaData `thrift:"3,optional"`
}

type chunkMetaData struct {
	Type                  meta.Type                 `thrift:"1,required"`
	Codec                 meta.CompressionCodec     `thrift:"4,required"`
	TotalUncompressedSize int64                     `thrift:"6,required"`
	TotalCompressedSize   int64                     `thrift:"7,required"`
	DataPageOffset        int64                     `thrift:"9,required"`
	DictionaryPageOffset  int64                     `thrift:"11,optional"`
	Statistics            chunkStatistics           `thrift:"12,optional"`
	EncodingStats         *[]meta.PageEncodingStats `thrift:"13,optional"` // or nil
}

type chunkStatistics struct {
	NullCount     int64  `thrift:"3"`
	DistinctCount int64  `thrift:"4"`
	MaxValue      string `thrift:"5"` // empty if it is missing
	MinValue      string `thrift:"6"`
}

var errEncrypted = errors.New("it is encrypted")

// read decodes the footer, which lies before its size and the magic number at the end of a file.
func (f *footer) read(file io.ReaderAt, size int64) error {
	var head [4]byte
	var tail [8]byte
	if size < int64(len(head)+len(tail)) {
		return io.ErrUnexpectedEOF
	}
	if err := errors.Join(readAt(file, head[:], 0), readAt(file, tail[:], size-8)); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return errEncrypted
	case string(head[:]) != magic || string(tail[4:]) != magic:
		return errors.New("it does not start and end with " + magic)
	case length > size-8:
		return errors.New("its footer is larger than the file")
	}
	data := make([]byte, length)
	if err := readAt(file, data, size-8-length); err != nil {
		return err
	}
	from := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	const signatureBytes = 28 // which follow the plain footer of an encrypted file
	if err := thrift.NewDecoder(from).Decode(f); err != nil {
		return err
	}
	switch {
	case len(data)-from.BytesRead() == signatureBytes:
		return errEncrypted
	case len(data) != from.BytesRead() || len(f.Schema) == 0:
		return errors.New("its footer is damaged")
	}
	return nil
}

func readAt(file io.ReaderAt, dst []byte, at int64) error {
	if n, err := file.ReadAt(dst, at); n < len(dst) {
		return err
	}
	return nil
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

// footerParts returns the end of a file whose row groups are encoded already, which is a seventh of their size in memory.
func footerParts(file *meta.FileMetaData, groups [][]byte) ([][]byte, error) {
	start, startErr := marshal(&struct {
		Version int32                            `thrift:"1,required"`
		Schema  thrift.Slice[meta.SchemaElement] `thrift:"2,required"`
		NumRows int64                            `thrift:"3,required"`
	}{file.Version, file.Schema, file.NumRows})
	whole, err := marshal(file)
	var list bytes.Buffer
	listErr := new(thrift.CompactProtocol).NewWriter(&list).WriteList(thrift.List{Size: int32(len(groups)), Type: thrift.STRUCT})
	if err := errors.Join(startErr, err, listErr); err != nil {
		return nil, err
	}
	// Where start has its stop byte, whole has the header of the next field, and then one byte for the empty list of row groups.
	parts := slices.Concat([][]byte{whole[:len(start)], list.Bytes()}, groups, [][]byte{whole[len(start)+1:]})
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	return append(parts, append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...)), nil
}
