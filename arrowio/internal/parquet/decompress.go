package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/simd"
)

// decompress fills dst exactly. The codecs of parquet-go grow theirs to whatever damaged data asks for.
func decompress(codec meta.CompressionCodec, dst, src []byte) (err error) {
	size := len(dst)
	switch codec {
	case meta.Snappy:
		_, head := binary.Uvarint(src)
		if size, err = s2.DecodedLen(src); err == nil && size == len(dst) && !simd.DecodeSnappy(dst, src[head:]) {
			_, err = s2.Decode(dst, src)
		}
	case meta.Lz4Raw:
		size, err = lz4.UncompressBlock(src, dst)
	case meta.Lz4:
		if !unpackHadoop(dst, src) { // some writers left the frames out
			size, err = lz4.UncompressBlock(src, dst)
		}
	case meta.Zstd:
		err = files.UnpackZstd(dst, src)
	case meta.Gzip:
		var stream *gzip.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			err = files.Unpack(dst, stream)
		}
	case meta.Brotli:
		err = files.Unpack(dst, brotli.NewReader(bytes.NewReader(src)))
	default:
		return fmt.Errorf("PQL does not read pages that are compressed with %s", codec)
	}
	if err == nil && size != len(dst) {
		err = files.ErrWrongSize
	}
	if err != nil {
		return fmt.Errorf("a page is damaged: %w", err)
	}
	return nil
}

// unpackHadoop fills dst from LZ4 as Hadoop frames it: each block's size, and then its parts, each after its packed size.
func unpackHadoop(dst, src []byte) bool {
	for left := 0; len(src) >= 4; {
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		if left <= 0 {
			left = size
			continue
		}
		if size > len(src) {
			return false
		}
		n, err := lz4.UncompressBlock(src[:size], dst)
		if err != nil {
			return false
		}
		dst = dst[n:]
		src = src[size:]
		left -= n
	}
	return len(dst) == 0 && len(src) == 0
}
