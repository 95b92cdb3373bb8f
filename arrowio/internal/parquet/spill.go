package parquet

import (
	"bufio"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// pageSpill is a spill file for the pages of one row group that are too large for the budget. Some writers put all of
// a column chunk in one page, and a scan needs a page of each column at once. Such a page is decompressed as a stream
// into the file, and its values are read back a batch at a time.
type pageSpill struct {
	ctx     context.Context
	create  func() (files.Scratch, error)
	largest int64 // of a page that stays in memory
	file    files.Scratch
	size    int64
}

// newPageSpill returns that of a row group whose wanted leaves take so many bytes, unpacked.
func newPageSpill(ctx context.Context, env *format.Env, leaves int, bytes int64) *pageSpill {
	const leastPage = 32 * mem.KiB
	room := fastpath.Threshold(env.Memory/8, 2000)
	if bytes <= room || env.Scratch == nil {
		return nil
	}
	return &pageSpill{ctx: ctx, create: env.Scratch, largest: max(room/int64(leaves), fastpath.Threshold[int64](leastPage, 100))}
}

// takes reports whether a page is to be spilled. Only plain values can be cut anywhere.
func (s *pageSpill) takes(page *storedPage, method meta.Encoding, t pq.Type) bool {
	return s != nil && int64(page.UncompressedPageSize) > s.largest && method == meta.Plain && t.Kind() != pq.Boolean
}

// mostRows returns how many of a page's values may be in memory at once.
func (s *pageSpill) mostRows(page *storedPage, levels int) int {
	if s == nil || int64(page.UncompressedPageSize) <= s.largest {
		return levels
	}
	return int(max(1, int64(levels)*s.largest/int64(page.UncompressedPageSize)))
}

func (s *pageSpill) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	return diag.IO(s.file.Close(), "cannot close a spill file")
}

func (s *pageSpill) Write(data []byte) (n int, err error) {
	if err = s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.file == nil {
		if s.file, err = s.create(); err != nil {
			s.file = nil
			return 0, diag.IO(err, "cannot create a spill file")
		}
	}
	n, err = s.file.WriteAt(data, s.size)
	s.size += int64(n)
	return n, diag.IO(err, "cannot write a spill file")
}

func (s *pageSpill) ReadAt(dst []byte, at int64) (int, error) {
	if err := readAt(s.file, dst, at); err != nil {
		return 0, diag.IO(err, "cannot read a spill file")
	}
	return len(dst), nil
}

// add unpacks a page, of which the first bytes are never compressed.
func (s *pageSpill) add(pages *pageReader, page *storedPage, plainBytes int64, compressed bool) (*spilledPage, error) {
	start := s.size
	size := int64(page.UncompressedPageSize)
	sum := crc32.NewIEEE()
	if err := pages.checkSizes(page, plainBytes); err != nil {
		return nil, err
	}
	stored := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(pages.file, page.at, int64(page.CompressedPageSize)), sum), 64*mem.KiB)
	codec := pages.codec
	if !compressed || plainBytes == int64(page.CompressedPageSize) {
		codec = meta.Uncompressed
	}
	_, err := io.CopyN(s, stored, plainBytes)
	if err == nil {
		err = decompressStream(codec, s, stored, size-plainBytes)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stored)
	}
	if err == nil && page.CRC != 0 && uint32(page.CRC) != sum.Sum32() {
		err = errChecksum
	}
	return &spilledPage{from: bufio.NewReaderSize(io.NewSectionReader(s, start, size), 8*mem.KiB), left: size}, err
}

// spilledPage reads a page from a spill file, from its start to its end.
type spilledPage struct {
	from *bufio.Reader
	left int64
}

// appendBytes appends the next n bytes.
func (p *spilledPage) appendBytes(dst []byte, n int64) ([]byte, error) {
	p.left -= n
	if p.left < 0 {
		return dst, errCutShort
	}
	start := len(dst)
	dst = vector.Resized(dst, start+int(n)+padding)[:start+int(n)]
	_, err := io.ReadFull(p.from, dst[start:])
	return dst, err
}

// appendSized appends the next n runs of bytes that have their size before them, with those sizes.
func (p *spilledPage) appendSized(dst []byte, n int) (_ []byte, err error) {
	for ; n > 0 && err == nil; n-- {
		if dst, err = p.appendBytes(dst, 4); err == nil {
			dst, err = p.appendBytes(dst, int64(binary.LittleEndian.Uint32(dst[len(dst)-4:])))
		}
	}
	return dst, err
}

// values returns the next n plain values, reusing dst.
func (p *spilledPage) values(dst []byte, t pq.Type, n int) ([]byte, error) {
	if t.Kind() == pq.ByteArray {
		return p.appendSized(dst[:0], n)
	}
	return p.appendBytes(dst[:0], int64(n)*bitsOf(t)/8)
}

// readSpilled passes some values of a spilled page, and makes the next n its stored ones.
func (p *page) readSpilled(t pq.Type, skipped, n int) (err error) {
	for step := max(n, 16); skipped > 0 && err == nil; skipped -= step {
		p.decoded, err = p.spilled.values(p.decoded, t, min(step, skipped))
	}
	if err == nil {
		p.decoded, err = p.spilled.values(p.decoded, t, n)
	}
	if err != nil {
		return err
	}
	return p.decodeValues(p.decoded, meta.Plain, t, n)
}
