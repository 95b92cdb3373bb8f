package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

var readCodecs = []string{"null", "deflate", "snappy", "zstandard", "bzip2", "xz"}

var errOverBudget = errors.New("a block needs more memory than the budget allows")

// decompressor undoes the compression of one block after another. It streams, since some writers put a whole
// table in one block.
type decompressor struct {
	limit         int64 // on what must be held at once
	deflate       io.ReadCloser
	zstd          *zstd.Decoder
	stored, plain []byte
}

// window bounds the history that a stream may ask for. It allows that of each codec's usual levels.
func (u *decompressor) window() int64 { return min(max(u.limit, 8*mem.MiB), mem.GiB) }

func (u *decompressor) open(codec string, stored io.Reader, size int64) (_ io.Reader, err error) {
	switch codec {
	case "deflate":
		if u.deflate == nil {
			u.deflate = flate.NewReader(stored)
		}
		return u.deflate, u.deflate.(flate.Resetter).Reset(stored, nil)
	case "zstandard":
		if u.zstd == nil { // with one goroutine, it holds nothing that needs closing
			u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(u.window())))
		}
		if err != nil {
			return nil, err
		}
		return u.zstd, u.zstd.Reset(stored)
	case "snappy":
		return u.snappy(stored, size)
	case "bzip2":
		return bzip2.NewReader(stored), nil
	case "xz":
		return xz.ReaderConfig{DictCap: int(u.window())}.NewReader(stored)
	}
	return stored, nil
}

// snappy holds a block whole, since it may repeat any earlier byte.
func (u *decompressor) snappy(stored io.Reader, size int64) (io.Reader, error) {
	if size > u.limit {
		return nil, errOverBudget
	}
	if size < crc32.Size {
		return nil, io.ErrUnexpectedEOF
	}
	u.stored = vector.Resized(u.stored, int(size))
	if _, err := io.ReadFull(stored, u.stored); err != nil {
		return nil, err
	}
	body, sum := u.stored[:size-crc32.Size], u.stored[size-crc32.Size:]
	plainSize, err := s2.DecodedLen(body)
	if err != nil {
		return nil, err
	}
	if size+int64(plainSize) > u.limit {
		return nil, errOverBudget
	}
	if u.plain, err = s2.Decode(u.plain[:cap(u.plain)], body); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(u.plain) != binary.BigEndian.Uint32(sum) {
		return nil, errors.New("its checksum is wrong")
	}
	return bytes.NewReader(u.plain), nil
}

// isOverBudget reports whether a failure to unpack is for want of memory.
func isOverBudget(err error) bool {
	_, ofXZ := errors.AsType[*lzma.ErrDictSize](err)
	return ofXZ || errors.Is(err, errOverBudget) || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded)
}
