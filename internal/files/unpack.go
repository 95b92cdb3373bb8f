package files

import (
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrWrongSize is the failure of a block that unpacks to more or fewer bytes than it should.
var ErrWrongSize = errors.New("it does not have the size that its header says")

var zstdBlocks = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// UnpackZstd fills dst exactly from a compressed block.
func UnpackZstd(dst, src []byte) error {
	decoder, err := zstdBlocks()
	if err != nil {
		return err
	}
	plain, err := decoder.DecodeAll(src, dst[:0])
	if err == nil && len(plain) != len(dst) {
		return ErrWrongSize
	}
	return err
}

// Unpack fills dst exactly from a decompressor. It reads on to the stream's end, where its checksum is.
func Unpack(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); errors.Is(err, io.EOF) {
		return ErrWrongSize
	} else if err != nil {
		return err
	}
	more, err := io.CopyN(io.Discard, stream, 1)
	if more > 0 {
		return ErrWrongSize
	} else if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
