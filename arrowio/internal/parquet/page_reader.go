package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

var (
	errCutShort = errors.New("a page is cut short")
	errChecksum = errors.New("a page is damaged: its checksum is wrong")
)

// pageReader walks the pages of one leaf of one row group. The library's own reader decodes every page
// that it passes, and this one reads only a page's header until its body is asked for.
type pageReader struct {
	file     io.ReaderAt
	codec    meta.CompressionCodec
	largest  int64 // of a page, unpacked
	next     int64 // where the next header is
	end      int64
	window   []byte // the bytes that were read last
	windowAt int64
	unpacked []byte
	spill    *pageSpill // or nil
}

// storedPage is a page's header, and the place of its body.
type storedPage struct {
	pageHeader
	at int64
}

// pageHeader is Parquet's PageHeader without the statistics, which are most of its size.
type pageHeader struct {
	Type                 meta.PageType                          `thrift:"1,required"`
	UncompressedPageSize int32                                  `thrift:"2,required"`
	CompressedPageSize   int32                                  `thrift:"3,required"`
	CRC                  int32                                  `thrift:"4,optional"`
	DataPageHeader       thrift.Null[dataPageHeader]            `thrift:"5,optional"`
	DictionaryPageHeader thrift.Null[meta.DictionaryPageHeader] `thrift:"7,optional"`
	DataPageHeaderV2     thrift.Null[dataPageHeaderV2]          `thrift:"8,optional"`
}

type dataPageHeader struct {
	NumValues               int32         `thrift:"1,required"`
	Encoding                meta.Encoding `thrift:"2,required"`
	DefinitionLevelEncoding meta.Encoding `thrift:"3,required"`
	RepetitionLevelEncoding meta.Encoding `thrift:"4,required"`
}

type dataPageHeaderV2 struct {
	NumValues                  int32             `thrift:"1,required"`
	Encoding                   meta.Encoding     `thrift:"4,required"`
	DefinitionLevelsByteLength int32             `thrift:"5,required"`
	RepetitionLevelsByteLength int32             `thrift:"6,required"`
	IsCompressed               thrift.Null[bool] `thrift:"7,optional"`
}

// headerBytes is more than a header takes, unless it has long statistics.
const headerBytes = 1 << 10

func (r *pageReader) start(file io.ReaderAt, size int64, chunk *chunkMetaData) error {
	r.file = file
	r.codec = chunk.Codec
	r.largest = chunk.TotalUncompressedSize
	r.window = r.window[:0]
	r.next = cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	if r.next < 0 || r.next > size || chunk.TotalCompressedSize < 0 {
		return errors.New("its pages lie outside the file")
	}
	r.end = r.next + min(chunk.TotalCompressedSize, size-r.next)
	return nil
}

// bytes returns n bytes of the file, which are valid until the next call.
func (r *pageReader) bytes(at, n int64) ([]byte, error) {
	const leastRead = 16 << 10
	if at < r.windowAt || at+n > r.windowAt+int64(len(r.window)) {
		r.window = padded(r.window, min(max(n+headerBytes, leastRead), r.end-at))
		r.windowAt = at
		if read, err := r.file.ReadAt(r.window, at); read < len(r.window) {
			r.window = r.window[:0]
			return nil, err
		}
	}
	return r.window[at-r.windowAt:][:n], nil
}

func (r *pageReader) isAtEnd() bool { return r.next >= r.end }

// nextPage reads a header. At the end, more is false.
func (r *pageReader) nextPage() (page storedPage, more bool, err error) {
	for size := int64(headerBytes); r.next < r.end; size *= 16 {
		data, err := r.bytes(r.next, min(size, r.end-r.next))
		if err != nil {
			return page, false, err
		}
		from := new(thrift.CompactProtocol).NewReaderFromBytes(data)
		page = storedPage{}
		if err := thrift.NewDecoder(from).Decode(&page.pageHeader); err != nil {
			const largestHeader = 64 << 20
			if size < min(r.end-r.next, largestHeader) {
				continue
			}
			return page, false, fmt.Errorf("a page's header is damaged: %w", err)
		}
		page.at = r.next + int64(from.BytesRead())
		r.next = page.at + int64(page.CompressedPageSize)
		if page.CompressedPageSize < 0 || page.UncompressedPageSize < 0 || r.next > r.end {
			return page, false, errCutShort
		}
		return page, true, nil
	}
	return page, false, nil
}

// body returns a page's first bytes, which are never compressed, and the rest unpacked. They are valid until the next read.
func (r *pageReader) body(page *storedPage, plainBytes int64, compressed bool) (plain, rest []byte, err error) {
	if err := r.checkSizes(page, plainBytes); err != nil {
		return nil, nil, err
	}
	data, err := r.bytes(page.at, int64(page.CompressedPageSize))
	if err != nil {
		return nil, nil, err
	}
	if page.CRC != 0 && uint32(page.CRC) != crc32.ChecksumIEEE(data) {
		return nil, nil, errChecksum
	}
	plain, rest = data[:plainBytes], data[plainBytes:]
	if !compressed || len(rest) == 0 || r.codec == meta.Uncompressed {
		return plain, rest, nil
	}
	r.unpacked = padded(r.unpacked, int64(page.UncompressedPageSize)-plainBytes)
	return plain, r.unpacked, decompress(r.codec, r.unpacked, rest)
}

func (r *pageReader) checkSizes(page *storedPage, plainBytes int64) error {
	if plainBytes > int64(min(page.CompressedPageSize, page.UncompressedPageSize)) {
		return errCutShort
	}
	if r.largest > 0 && int64(page.UncompressedPageSize) > max(r.largest, 16<<20) {
		return errors.New("a page is damaged: it claims to be larger than its column")
	}
	return nil
}
