package parquet

import (
	"bytes"
	"cmp"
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

// chunkEncoder encodes one leaf of a row group from whole vectors, with the library's encodings and codecs.
// The library's own writer takes values one by one: see BenchmarkBesideLibrary.
type chunkEncoder struct {
	leaf  pq.LeafColumn
	codec compress.Codec

	meta              meta.ColumnMetaData // with offsets from the chunk's start
	dictionary, pages []byte
	zoneMap           zoneMap

	// keys is the dictionary, or nil if there is none. While that is being decided, values are kept both ways.
	keys     *hashing.Table
	deciding bool
	tables   map[vector.Class]*hashing.Table // to use again

	// The page that is open.
	definition, repetition, plain []byte
	codes                         []int32

	*scratch
}

// scratch is working memory, which the chunks of a row group share.
type scratch struct {
	probe         hashing.Probe
	bits          vector.Vector
	body, encoded []byte
}

func (c *chunkEncoder) kind() meta.Type { return *c.leaf.Node.Type().PhysicalType() }

func (c *chunkEncoder) reset(leaf pq.LeafColumn) {
	c.leaf = leaf
	c.meta = meta.ColumnMetaData{Type: c.kind(), PathInSchema: c.leaf.Path, Codec: c.codec.CompressionCodec(), Encoding: []meta.Encoding{meta.Plain, meta.RLE}}
	c.dictionary = c.dictionary[:0]
	c.pages = c.pages[:0]
	c.zoneMap = zoneMap{}
	c.keys = nil
	c.deciding = c.kind() != meta.Boolean
}

// add takes the values, none of them NULL, whose levels have been appended.
func (c *chunkEncoder) add(values *vector.Vector) error {
	if c.deciding || c.keys != nil {
		c.addCodes(values)
	}
	if c.deciding || c.keys == nil {
		c.zoneMap.widen(values)
		c.plain = appendPlain(c.plain, c.kind(), values)
	}
	const enoughToDecide = 1000
	if len(c.codes) >= enoughToDecide {
		c.decide()
	}
	if len(c.plain)+4*len(c.codes)+len(c.definition) < fastpath.Threshold(pageBytes, 100) {
		return nil
	}
	return c.endPage()
}

func (c *chunkEncoder) endPage() (err error) {
	if len(c.definition) == 0 {
		return nil
	}
	c.decide()
	c.body = c.body[:0]
	err = cmp.Or(c.appendLevels(c.repetition, c.leaf.MaxRepetitionLevel), c.appendLevels(c.definition, c.leaf.MaxDefinitionLevel))
	header := meta.DataPageHeader{NumValues: int32(len(c.definition)), Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	header.Statistics.NullCount = int64(len(c.definition) - bytes.Count(c.definition, []byte{byte(c.leaf.MaxDefinitionLevel)}))
	switch {
	case err != nil:
	case c.keys != nil:
		header.Encoding = meta.RLEDictionary
		c.encoded, err = pq.RLEDictionary.EncodeInt32(c.encoded, c.codes)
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
	c.meta.NumValues += int64(header.NumValues)
	c.meta.Statistics.NullCount += header.Statistics.NullCount
	c.definition = c.definition[:0]
	c.repetition = c.repetition[:0]
	c.plain = c.plain[:0]
	c.codes = c.codes[:0]
	c.pages, err = c.appendPage(c.pages, meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(header)})
	return err
}

// appendLevels adds one kind to the body, unless the leaf has only level 0.
func (c *chunkEncoder) appendLevels(levels []byte, most int) (err error) {
	if most == 0 {
		return nil
	}
	c.encoded, err = (&rle.Encoding{BitWidth: bits.Len(uint(most))}).EncodeLevels(c.encoded, levels)
	c.body = binary.LittleEndian.AppendUint32(c.body, uint32(len(c.encoded)))
	c.body = append(c.body, c.encoded...)
	return err
}

// appendPage appends the body as a page.
func (c *chunkEncoder) appendPage(dst []byte, header meta.PageHeader) (_ []byte, err error) {
	if len(c.body) > math.MaxInt32/2 {
		return dst, errors.New("a page is larger than the format allows")
	}
	if c.encoded, err = c.codec.Encode(c.encoded[:cap(c.encoded)], c.body); err != nil {
		return dst, err
	}
	header.UncompressedPageSize = int32(len(c.body))
	header.CompressedPageSize = int32(len(c.encoded))
	header.CRC = int32(crc32.ChecksumIEEE(c.encoded))
	head, err := marshal(&header)
	c.meta.TotalUncompressedSize += int64(len(head) + len(c.body))
	c.meta.TotalCompressedSize += int64(len(head) + len(c.encoded))
	return append(append(dst, head...), c.encoded...), err
}

// finish completes the dictionary, the pages and their description.
func (c *chunkEncoder) finish() (err error) {
	if err = c.endPage(); err == nil && c.keys != nil {
		err = c.writeDictionary()
	}
	c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = c.zoneMap.encoded(c.kind())
	return err
}

func (c *chunkEncoder) writeDictionary() (err error) {
	c.body = c.body[:0]
	values := new(vector.Vector)
	for from := 0; from < c.keys.Len(); from += vector.BatchRows {
		c.keys.Keys(&c.probe, from, min(from+vector.BatchRows, c.keys.Len()), []*vector.Vector{values})
		if kind := c.kind(); kind == meta.Float || kind == meta.Double {
			values.Reset(vector.Float, values.Len())
			for i, bits := range values.Ints {
				values.Floats[i] = math.Float64frombits(uint64(bits))
			}
		}
		c.zoneMap.widen(values)
		c.body = appendPlain(c.body, c.kind(), values)
	}
	header := meta.DictionaryPageHeader{NumValues: int32(c.keys.Len()), Encoding: meta.Plain}
	c.dictionary, err = c.appendPage(c.dictionary, meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
	c.meta.Encoding = append(c.meta.Encoding, meta.RLEDictionary)
	return err
}

// addCodes adds values to the dictionary, and their codes to the page.
func (c *chunkEncoder) addCodes(keys *vector.Vector) {
	if keys.Class() == vector.Float { // by their bits, which tell 0 from -0
		c.bits.Reset(vector.Int, keys.Len())
		for i, value := range keys.Floats {
			c.bits.Ints[i] = int64(math.Float64bits(value))
		}
		keys = &c.bits
	}
	if c.keys == nil {
		class := keys.Class()
		if c.tables[class] == nil {
			c.tables[class] = hashing.New([]vector.Class{class})
		}
		c.keys = c.tables[class]
		c.keys.Reset()
	}
	c.codes = append(c.codes, c.keys.Add(&c.probe, []*vector.Vector{keys}, keys.Len())...)
}

// decide keeps the dictionary if the values so far repeat often.
func (c *chunkEncoder) decide() {
	if c.deciding && c.keys.Len() >= len(c.codes)*3/4 {
		c.keys = nil
		c.codes = c.codes[:0]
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
