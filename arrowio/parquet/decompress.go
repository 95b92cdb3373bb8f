package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/pql/pql/internal/simd"
)

var errWrongSize = errors.New("it does not have the size that its header says")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills dst exactly. The codecs of parquet-go grow theirs to whatever damaged data asks for.
func decompress(codec meta.CompressionCodec, dst, src []byte) (err error) {
	var size int
	switch codec {
	case meta.Snappy:
		_, head := binary.Uvarint(src)
		if size, err = s2.DecodedLen(src); err == nil && size == len(dst) && !simd.DecodeSnappy(dst, src[head:]) {
			_, err = s2.Decode(dst, src)
		}
	case meta.Lz4Raw:
		size, err = lz4.UncompressBlock(src, dst)
	case meta.Zstd:
		size, err = decodeZstd(dst, src)
	case meta.Gzip:
		var stream *gzip.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			size, err = readWhole(dst, stream)
		}
	case meta.Brotli:
		size, err = readWhole(dst, brotli.NewReader(bytes.NewReader(src)))
	default:
		return fmt.Errorf("PQL does not read pages that are compressed with %s", codec)
	}
	if err == nil && size != len(dst) {
		err = errWrongSize
	}
	if err != nil {
		return fmt.Errorf("a page is damaged: %w", err)
	}
	return nil
}

func decodeZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	plain, err := decoder.DecodeAll(src, dst[:0])
	return len(plain), err
}

// readWhole reads on to the stream's end, where its checksum is.
func readWhole(dst []byte, stream io.Reader) (int, error) {
	n, err := io.ReadFull(stream, dst)
	if err != nil {
		return n, err
	}
	more, err := io.CopyN(io.Discard, stream, 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n + int(more), err
}
