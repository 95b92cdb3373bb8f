package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/vector"
)

// page is a page's levels and values, decoded by the library's encodings. Its memory is reused for the next.
type page struct {
	definition, repetition []byte
	// valid is the bitmap of a leaf that is in no list, or empty if no value is NULL. If it says all, definition is empty.
	valid  []byte
	stored storedValues
	// coded is set if codes, which are places in a dictionary, stand for the stored values.
	coded bool
	codes codeReader
	// spilled, if it is not nil, has the values that are still to come, and stored only the latest that were asked for.
	spilled *spilledPage

	shorts  []int32
	decoded []byte
	offsets []uint32
	longs   []int64
}

// storedValues is values as a page holds them. Plain ones are not copied, so each text then has a gap before it.
type storedValues struct {
	encoding.Values
	gap uint32

	// Working memory for gathering the selected ones.
	shorts  []int32
	longs   []int64
	doubles []float64
	all     vector.Spare
}

// levels returns how many values a page has, with the NULLs, or 0 if it is no data page.
func (p *storedPage) levels() (int, error) {
	switch {
	case p.Type == meta.DataPage && p.DataPageHeader.Valid && p.DataPageHeader.V.NumValues >= 0:
		return int(p.DataPageHeader.V.NumValues), nil
	case p.Type == meta.DataPageV2 && p.DataPageHeaderV2.Valid && p.DataPageHeaderV2.V.NumValues >= 0:
		return int(p.DataPageHeaderV2.V.NumValues), nil
	case p.Type == meta.DictionaryPage && p.DictionaryPageHeader.Valid && p.DictionaryPageHeader.V.NumValues >= 0, p.Type == meta.IndexPage:
		return 0, nil
	}
	return 0, errors.New("a page's header is damaged")
}

// load decodes a data page of a leaf, which has so many levels.
func (p *page) load(pages *pageReader, from *storedPage, leaf *node, levels int) (err error) {
	var parts pageParts
	if from.Type == meta.DataPage {
		parts, err = p.splitV1(pages, from, leaf)
	} else {
		parts, err = p.splitV2(pages, from, leaf)
	}
	if err == nil {
		p.repetition, err = decodeLevels(p.repetition, parts.repetition, parts.RepetitionLevelEncoding, leaf.repetition, levels)
	}
	if err == nil {
		err = p.decodeDefinition(leaf, parts.definition, parts.DefinitionLevelEncoding, levels)
	}
	if err != nil {
		return err
	}
	p.coded = parts.Encoding == meta.RLEDictionary || parts.Encoding == meta.PlainDictionary //nolint:staticcheck // older writers use the deprecated name
	switch {
	case p.coded:
		return p.codes.start(parts.values)
	case p.spilled != nil:
		return nil
	}
	return p.decodeValues(parts.values, parts.Encoding, leaf.physical, p.present(leaf, 0, levels))
}

// pageParts is the sections of a data page, uncompressed but still encoded. One that is spilled has no values here.
type pageParts struct {
	dataPageHeader
	repetition, definition, values []byte
}

// splitV1 reads a page whose levels are compressed with its values, each kind after its size.
func (p *page) splitV1(pages *pageReader, from *storedPage, leaf *node) (parts pageParts, err error) {
	parts.dataPageHeader = from.DataPageHeader.V
	p.spilled = nil
	if !pages.spill.takes(from, parts.Encoding, leaf.physical) {
		_, parts.values, err = pages.body(from, 0, true)
	} else if p.spilled, err = pages.spill.add(pages, from, 0, true); err == nil {
		parts.values, err = p.spilled.appendSized(nil, int(min(leaf.repetition, 1)+min(leaf.definition, 1)))
	}
	if err == nil && leaf.repetition > 0 {
		parts.repetition, parts.values, err = cutSized(parts.values)
	}
	if err == nil && leaf.definition > 0 {
		parts.definition, parts.values, err = cutSized(parts.values)
	}
	return parts, err
}

// splitV2 reads a page whose levels are never compressed, and have their sizes in the header.
func (p *page) splitV2(pages *pageReader, from *storedPage, leaf *node) (parts pageParts, err error) {
	header := &from.DataPageHeaderV2.V
	parts.dataPageHeader = dataPageHeader{Encoding: header.Encoding, RepetitionLevelEncoding: meta.RLE, DefinitionLevelEncoding: meta.RLE}
	if header.RepetitionLevelsByteLength < 0 || header.DefinitionLevelsByteLength < 0 {
		return parts, errCutShort
	}
	levelBytes := int64(header.RepetitionLevelsByteLength) + int64(header.DefinitionLevelsByteLength)
	compressed := !header.IsCompressed.Valid || header.IsCompressed.V
	var levels []byte
	p.spilled = nil
	if !pages.spill.takes(from, parts.Encoding, leaf.physical) {
		levels, parts.values, err = pages.body(from, levelBytes, compressed)
	} else if p.spilled, err = pages.spill.add(pages, from, levelBytes, compressed); err == nil {
		levels, err = p.spilled.appendBytes(nil, levelBytes)
	}
	if err == nil {
		parts.repetition, parts.definition = levels[:header.RepetitionLevelsByteLength], levels[header.RepetitionLevelsByteLength:]
	}
	return parts, err
}

// present returns how many of some levels have a value.
func (p *page) present(leaf *node, from, to int) int {
	switch {
	case len(p.valid) > 0:
		return bitutil.CountSetBits(p.valid, from, to-from)
	case len(p.definition) == 0 || leaf.repetition == 0:
		return to - from
	}
	return bytes.Count(p.definition[from:to], []byte{leaf.definition})
}

func (p *page) decodeDefinition(leaf *node, data []byte, method meta.Encoding, n int) (err error) {
	p.valid, p.definition = p.valid[:0], p.definition[:0]
	if leaf.repetition == 0 && leaf.definition == 1 && method != meta.BitPacked {
		p.valid, err = decodeValidity(p.valid, data, n)
		return err
	}
	p.definition, err = decodeLevels(p.definition, data, method, leaf.definition, n)
	if leaf.repetition == 0 {
		p.valid = markDefined(p.valid, p.definition, leaf.definition)
	}
	return err
}

// cutSized cuts off bytes that have their size before them.
func cutSized(data []byte) (first, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errCutShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func decodeLevels(dst, data []byte, method meta.Encoding, most byte, n int) (_ []byte, err error) {
	switch width := bits.Len8(most); {
	case most == 0:
		return dst[:0], nil
	case method == meta.BitPacked:
		dst, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(dst[:0], data)
	default:
		dst, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(dst[:0], data)
	}
	if err == nil && len(dst) < n {
		err = errCutShort
	} else if err == nil && n > 0 && most&(most+1) != 0 && slices.Max(dst[:n]) > most {
		err = errors.New("a page is damaged: it has a level that its field cannot")
	}
	return dst[:min(n, len(dst))], err
}

func (p *page) decodeValues(data []byte, method meta.Encoding, t pq.Type, n int) (err error) {
	p.stored.gap = 0
	switch {
	case n == 0:
		return nil
	case method == meta.DeltaBinaryPacked && t.Kind() == pq.Int32:
		if err := p.decodeShortDeltas(data); err != nil {
			return err
		}
	case method != meta.Plain:
		if p.stored.Values, err = t.Decode(t.NewValues(p.decoded[:0], p.offsets[:0]), data, pq.LookupEncoding(method)); err != nil {
			return err
		}
		p.decoded, p.offsets = p.stored.Data()
	case t.Kind() == pq.ByteArray:
		if err := p.findTexts(data, n); err != nil {
			return err
		}
		p.stored.Values = t.NewValues(data, p.offsets)
		p.stored.gap = 4
	default:
		p.stored.Values = t.NewValues(data, nil)
	}
	if t.Kind() == pq.ByteArray && len(p.offsets) <= n || 8*p.stored.Size() < bitsOf(t)*int64(n) {
		return errCutShort
	}
	return nil
}

// bitsOf returns the size of a plain value, or 0 if it varies.
func bitsOf(t pq.Type) int64 {
	if t.Kind() == pq.FixedLenByteArray {
		return 8 * int64(t.Length())
	}
	return int64(t.Length())
}

// findTexts lists where each of n texts starts, with its size, and where the last ends.
func (p *page) findTexts(data []byte, n int) error {
	if n > len(data)/4 {
		return errCutShort
	}
	p.offsets = vector.Resized(p.offsets, n+1)
	offsets := p.offsets[:n]
	var at uint64
	for i := range offsets {
		if at+4 > uint64(len(data)) {
			return errCutShort
		}
		offsets[i], at = uint32(at), at+4+uint64(binary.LittleEndian.Uint32(data[at:at+4]))
	}
	p.offsets[n] = uint32(at)
	if at > uint64(len(data)) {
		return errCutShort
	}
	return nil
}

// decodeShortDeltas reads 32-bit values as 64-bit ones, and cuts those. Some writers pack deltas 33 bits wide, which the library misreads.
func (p *page) decodeShortDeltas(data []byte) (err error) {
	p.longs, err = pq.DeltaBinaryPacked.DecodeInt64(p.longs[:0], data)
	p.shorts = vector.Resized(p.shorts, len(p.longs))
	for i, long := range p.longs {
		p.shorts[i] = int32(long)
	}
	p.stored.Values = encoding.Int32Values(p.shorts)
	return err
}
