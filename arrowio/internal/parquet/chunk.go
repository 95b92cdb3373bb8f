package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/vector"
)

// pageBytes is the size at which a page ends, after its batch.
const pageBytes = 256 << 10

// chunk encodes one leaf of a row group from whole vectors, with the library's encodings and codecs.
// The library's own writer takes values one by one, which more than doubles the time.
type chunk struct {
	leaf  pq.LeafColumn
	codec compress.Codec

	meta              meta.ColumnMetaData // with offsets from the chunk's start
	dictionary, pages []byte
	bounds            bounds

	// keys is the dictionary, or nil if there is none. While that is being decided, values are kept both ways.
	keys     *hashing.Table
	deciding bool
	tables   map[vector.Class]*hashing.Table // to use again

	// The page that is open.
	defined, repeats, plain []byte
	indexes                 []int32

	*scratch
}

// scratch is working memory, which the chunks of a row group share.
type scratch struct {
	probe         hashing.Probe
	bits          vector.Vector
	body, encoded []byte
}

func (c *chunk) kind() meta.Type { return *c.leaf.Node.Type().PhysicalType() }

func (c *chunk) reset(leaf pq.LeafColumn) {
	c.leaf = leaf
	c.meta = meta.ColumnMetaData{Type: c.kind(), PathInSchema: c.leaf.Path, Codec: c.codec.CompressionCodec(), Encoding: []meta.Encoding{meta.Plain, meta.RLE}}
	c.dictionary = c.dictionary[:0]
	c.pages = c.pages[:0]
	c.bounds = bounds{}
	c.keys, c.deciding = nil, c.kind() != meta.Boolean
}

// add takes the values, none of them NULL, whose levels have been appended.
func (c *chunk) add(values *vector.Vector) error {
	if c.deciding || c.keys != nil {
		c.index(values)
	}
	if c.deciding || c.keys == nil {
		c.bounds.widen(values)
		c.plain = appendPlain(c.plain, c.kind(), values)
	}
	const enoughToDecide = 1000
	if len(c.indexes) >= enoughToDecide {
		c.decide()
	}
	if len(c.plain)+4*len(c.indexes)+len(c.defined) < fastpath.Threshold(pageBytes, 100) {
		return nil
	}
	return c.endPage()
}

func (c *chunk) endPage() (err error) {
	if len(c.defined) == 0 {
		return nil
	}
	c.decide()
	c.body = c.body[:0]
	for i, levels := range [][]byte{c.repeats, c.defined} {
		if most := []int{c.leaf.MaxRepetitionLevel, c.leaf.MaxDefinitionLevel}[i]; most > 0 && err == nil {
			c.encoded, err = (&rle.Encoding{BitWidth: bits.Len(uint(most))}).EncodeLevels(c.encoded, levels)
			c.body = append(binary.LittleEndian.AppendUint32(c.body, uint32(len(c.encoded))), c.encoded...)
		}
	}
	header := meta.DataPageHeader{NumValues: int32(len(c.defined)), Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	header.Statistics.NullCount = int64(len(c.defined) - bytes.Count(c.defined, []byte{byte(c.leaf.MaxDefinitionLevel)}))
	switch {
	case err != nil:
	case c.keys != nil:
		header.Encoding = meta.RLEDictionary
		c.encoded, err = pq.RLEDictionary.EncodeInt32(c.encoded, c.indexes)
		c.body = append(c.body, c.encoded...)
	case c.kind() == meta.Boolean:
		start := len(c.body)
		c.body = append(c.body, make([]byte, (len(c.plain)+7)/8)...)
		for i, value := range c.plain {
			c.body[start+i/8] |= value << (i % 8)
		}
	default:
		c.body = append(c.body, c.plain...)
	}
	if err != nil {
		return err
	}
	c.meta.NumValues, c.meta.Statistics.NullCount = c.meta.NumValues+int64(header.NumValues), c.meta.Statistics.NullCount+header.Statistics.NullCount
	c.defined = c.defined[:0]
	c.repeats = c.repeats[:0]
	c.plain = c.plain[:0]
	c.indexes = c.indexes[:0]
	c.pages, err = c.appendPage(c.pages, meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(header)})
	return err
}

// appendPage appends the body as a page.
func (c *chunk) appendPage(dst []byte, header meta.PageHeader) (_ []byte, err error) {
	if len(c.body) > math.MaxInt32/2 {
		return dst, errors.New("a page is larger than the format allows")
	}
	if c.encoded, err = c.codec.Encode(c.encoded[:cap(c.encoded)], c.body); err != nil {
		return dst, err
	}
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(c.body)), int32(len(c.encoded)), int32(crc32.ChecksumIEEE(c.encoded))
	head, err := marshal(&header)
	c.meta.TotalUncompressedSize += int64(len(head) + len(c.body))
	c.meta.TotalCompressedSize += int64(len(head) + len(c.encoded))
	return append(append(dst, head...), c.encoded...), err
}

// finish completes the dictionary, the pages and their description.
func (c *chunk) finish() (err error) {
	if err = c.endPage(); err == nil && c.keys != nil {
		c.body = c.body[:0]
		for from, values := 0, new(vector.Vector); from < c.keys.Len(); from += vector.BatchRows {
			c.keys.Keys(&c.probe, from, min(from+vector.BatchRows, c.keys.Len()), []*vector.Vector{values})
			if kind := c.kind(); kind == meta.Float || kind == meta.Double {
				values.Reset(vector.Float, values.Len())
				for i, bits := range values.Ints {
					values.Floats[i] = math.Float64frombits(uint64(bits))
				}
			}
			c.bounds.widen(values)
			c.body = appendPlain(c.body, c.kind(), values)
		}
		header := meta.DictionaryPageHeader{NumValues: int32(c.keys.Len()), Encoding: meta.Plain}
		c.dictionary, err = c.appendPage(c.dictionary, meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
		c.meta.Encoding = append(c.meta.Encoding, meta.RLEDictionary)
	}
	c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = c.bounds.encoded(c.kind())
	return err
}

func (c *chunk) index(keys *vector.Vector) {
	if floats := keys.Floats; keys.Class() == vector.Float { // by their bits, which tell 0 from -0
		keys = &c.bits
		keys.Reset(vector.Int, len(floats))
		for i, value := range floats {
			keys.Ints[i] = int64(math.Float64bits(value))
		}
	}
	if class := keys.Class(); c.keys == nil {
		if c.tables[class] == nil {
			c.tables[class] = hashing.New([]vector.Class{class})
		}
		c.keys = c.tables[class]
		c.keys.Reset()
	}
	c.indexes = append(c.indexes, c.keys.Add(&c.probe, []*vector.Vector{keys}, keys.Len())...)
}

// decide keeps the dictionary if the values so far repeat often.
func (c *chunk) decide() {
	if c.deciding && c.keys.Len() >= len(c.indexes)*3/4 {
		c.keys, c.indexes = nil, c.indexes[:0]
	} else if c.deciding {
		c.plain = c.plain[:0]
	}
	c.deciding = false
}

// appendPlain appends values in the PLAIN encoding, but for booleans, which take a byte each until their page ends.
func appendPlain(dst []byte, kind meta.Type, v *vector.Vector) []byte {
	le := binary.LittleEndian
	switch {
	case kind == meta.Boolean:
		for _, value := range v.Ints {
			dst = append(dst, byte(value))
		}
	case kind == meta.Int32:
		for _, value := range v.Ints {
			dst = le.AppendUint32(dst, uint32(value))
		}
	case kind == meta.Int64:
		for _, value := range v.Ints {
			dst = le.AppendUint64(dst, uint64(value))
		}
	case kind == meta.Float:
		for _, value := range v.Floats {
			dst = le.AppendUint32(dst, math.Float32bits(float32(value)))
		}
	case kind == meta.Double:
		for _, value := range v.Floats {
			dst = le.AppendUint64(dst, math.Float64bits(value))
		}
	case v.Class() == vector.Wide:
		for _, value := range v.Wides {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(value.HighBits())), value.LowBits())
		}
	default:
		for _, value := range v.Strings {
			if kind == meta.ByteArray {
				dst = le.AppendUint32(dst, uint32(len(value)))
			}
			dst = append(dst, value...)
		}
	}
	return dst
}
