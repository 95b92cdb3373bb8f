package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// decompressStream adds exactly size bytes to a spill file. Only LZ4 needs them in memory.
func decompressStream(codec meta.CompressionCodec, dst *pageSpill, src *bufio.Reader, size int64) (err error) {
	start := dst.size
	var stream io.Reader
	switch codec {
	case meta.Uncompressed:
		stream = src
	case meta.Snappy:
		err = copySnappy(dst, src, size)
	case meta.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true)); err == nil {
			defer decoder.Close()
			stream = decoder
		}
	case meta.Gzip:
		stream, err = gzip.NewReader(src)
	case meta.Brotli:
		stream = brotli.NewReader(src)
	default:
		return copyWhole(codec, dst, src, size)
	}
	if err == nil && stream != nil {
		_, err = io.CopyBuffer(dst, io.LimitReader(stream, size+1), make([]byte, min(size+1, 256*mem.KiB)))
	}
	if err == nil && dst.size-start != size {
		err = files.ErrWrongSize
	}
	if _, isOwn := errors.AsType[*diag.Error](err); err != nil && !isOwn && dst.ctx.Err() == nil {
		return fmt.Errorf("a page is damaged: %w", err)
	}
	return err
}

func copyWhole(codec meta.CompressionCodec, dst io.Writer, src io.Reader, size int64) error {
	packed, err := io.ReadAll(src)
	if err != nil {
		return err
	}
	unpacked := padded(nil, size)
	if err = decompress(codec, unpacked, packed); err == nil {
		_, err = dst.Write(unpacked)
	}
	return err
}

var errSnappy = errors.New("it is not Snappy's format")

// copySnappy decodes a block of Snappy, which the libraries do only in memory. It keeps the latest output at hand.
// Most encoders refer no further back than that, and what lies further is read from dst.
func copySnappy(dst *pageSpill, src *bufio.Reader, size int64) error {
	if stated, err := binary.ReadUvarint(src); err != nil {
		return err
	} else if stated != uint64(size) {
		return files.ErrWrongSize
	}
	history := fastpath.Threshold(64*mem.KiB, 64)
	out := make([]byte, 0, 4*history) // comes after what dst has
	for left := size; left > 0; {
		length, distance, err := nextSnappyElement(src)
		if err != nil {
			return err
		}
		if length > left || distance > size-left {
			return errSnappy
		}
		for left -= length; length > 0; {
			if len(out) == cap(out) {
				if _, err := dst.Write(out[:len(out)-history]); err != nil {
					return err
				}
				out = out[:copy(out, out[len(out)-history:])]
			}
			at := int64(len(out))
			n := min(length, int64(cap(out))-at)
			switch {
			case distance == 0:
				_, err = io.ReadFull(src, out[at:at+n])
			case distance <= at:
				n = min(n, distance)
				copy(out[at:at+n], out[at-distance:])
			default:
				n = min(n, distance-at)
				_, err = dst.ReadAt(out[at:at+n], dst.size+at-distance)
			}
			if err != nil {
				return err
			}
			out = out[:at+n]
			length -= n
		}
	}
	if _, err := src.ReadByte(); err == nil {
		return errSnappy
	}
	_, err := dst.Write(out)
	return err
}

// nextSnappyElement reads the head of a copy from some distance back, or of a literal, whose distance is 0.
func nextSnappyElement(src *bufio.Reader) (length, distance int64, err error) {
	tag, err := src.ReadByte()
	kind, high := tag&3, int64(tag>>2)
	extraBytes := [4]int64{max(high-59, 0), 1, 2, 4}[kind]
	var extra int64
	for i := int64(0); i < extraBytes && err == nil; i++ {
		var next byte
		next, err = src.ReadByte()
		extra |= int64(next) << (8 * i)
	}
	switch {
	case kind == 0 && extraBytes > 0:
		return extra + 1, 0, err
	case kind == 0:
		return high + 1, 0, err
	case kind == 1:
		length, distance = high&7+4, high>>3<<8|extra
	default:
		length, distance = high+1, extra
	}
	if err == nil && distance == 0 {
		err = errSnappy
	}
	return length, distance, err
}
