package avro

import (
	"bufio"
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
	"github.com/pql/pql/tuple/vector"
)

var readCodecs = []string{"null", "deflate", "snappy", "zstandard", "bzip2", "xz"}

var errOverBudget = errors.New("a block needs more memory than the budget allows")

// unpacker undoes the compression of one block after another. It streams, since some writers put a whole
// table in one block.
type unpacker struct {
	limit         int64 // on what must be held at once
	deflate       io.ReadCloser
	zstd          *zstd.Decoder
	stored, plain []byte
}

func (u *unpacker) open(codec string, stored io.Reader, size int64) (_ io.Reader, err error) {
	switch codec {
	case "deflate":
		if u.deflate == nil {
			u.deflate = flate.NewReader(stored)
		}
		return u.deflate, u.deflate.(flate.Resetter).Reset(stored, nil)
	case "zstandard":
		if u.zstd == nil { // with one goroutine, it holds nothing that needs closing
			u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(u.limit, 8*mem.MiB))))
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
		return openXZ(stored, max(u.limit, 8*mem.MiB))
	}
	return stored, nil
}

// snappy holds a block whole, since it may repeat any earlier byte.
func (u *unpacker) snappy(stored io.Reader, size int64) (io.Reader, error) {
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

// openXZ looks at the dictionary's size first, since the library allocates whatever a stream asks for.
func openXZ(stored io.Reader, limit int64) (io.Reader, error) {
	const headBytes, blockHeader, lzma2Filter = 48, 12, "\x21\x01"
	buffered := bufio.NewReader(stored)
	head, _ := buffered.Peek(headBytes) // the library reports a stream that is cut short
	if _, rest, found := bytes.Cut(head[min(len(head), blockHeader):], []byte(lzma2Filter)); found && len(rest) > 0 {
		if size, err := lzma.DecodeDictCap(rest[0]); err == nil && size > limit {
			return nil, errOverBudget
		}
	}
	return xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(buffered)
}
