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
	defined, repeats []byte
	// valid is the bitmap of a leaf that is in no list, or empty if no value is NULL. If it says all, defined is empty.
	valid  []byte
	stored stored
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

// stored is values as a page holds them. Plain ones are not copied, so each text then has a gap before it.
type stored struct {
	encoding.Values
	gap uint32

	// Working memory for picking some.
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
func (p *page) load(pages *pageReader, from *storedPage, leaf *node, t pq.Type, levels int) (err error) {
	var repeats, defined, data []byte
	v1, v2 := &from.DataPageHeader.V, &from.DataPageHeaderV2.V
	method := v1.Encoding
	repeatsMethod := v1.RepetitionLevelEncoding
	definedMethod := v1.DefinitionLevelEncoding
	p.spilled = nil
	// Of a page that is spilled, this returns only the levels.
	body := func(from *storedPage, plainBytes int64, compressed bool) (plain, rest []byte, err error) {
		if !pages.spill.takes(from, method, t) {
			return pages.body(from, plainBytes, compressed)
		}
		if p.spilled, err = pages.spill.add(pages, from, plainBytes, compressed); err != nil {
			return nil, nil, err
		}
		if from.Type == meta.DataPage {
			rest, err = p.spilled.appendSized(nil, int(min(leaf.repeats, 1)+min(leaf.defined, 1)))
			return nil, rest, err
		}
		plain, err = p.spilled.appendBytes(nil, plainBytes)
		return plain, nil, err
	}
	if from.Type == meta.DataPage {
		if _, data, err = body(from, 0, true); err == nil && leaf.repeats > 0 {
			repeats, data, err = cutSized(data)
		}
		if err == nil && leaf.defined > 0 {
			defined, data, err = cutSized(data)
		}
	} else {
		method = v2.Encoding
		repeatsMethod = meta.RLE
		definedMethod = meta.RLE
		first, second := int64(v2.RepetitionLevelsByteLength), int64(v2.DefinitionLevelsByteLength)
		if first < 0 || second < 0 {
			return errCutShort
		}
		if defined, data, err = body(from, first+second, !v2.IsCompressed.Valid || v2.IsCompressed.V); err == nil {
			repeats, defined = defined[:first], defined[first:]
		}
	}
	if err == nil {
		p.repeats, err = decodeLevels(p.repeats, repeats, repeatsMethod, leaf.repeats, levels)
	}
	if err == nil {
		err = p.decodeDefined(leaf, defined, definedMethod, levels)
	}
	if err != nil {
		return err
	}

	if p.coded = method == meta.RLEDictionary || method == meta.PlainDictionary; p.coded { //nolint:staticcheck // older writers use the deprecated name
		return p.codes.start(data)
	}
	if p.spilled != nil {
		return nil
	}
	return p.decodeValues(data, method, t, p.present(leaf, 0, levels))
}

// present returns how many of some levels have a value.
func (p *page) present(leaf *node, from, to int) int {
	switch {
	case len(p.valid) > 0:
		return bitutil.CountSetBits(p.valid, from, to-from)
	case len(p.defined) == 0 || leaf.repeats == 0:
		return to - from
	}
	return bytes.Count(p.defined[from:to], []byte{leaf.defined})
}

func (p *page) decodeDefined(leaf *node, data []byte, method meta.Encoding, n int) (err error) {
	p.valid, p.defined = p.valid[:0], p.defined[:0]
	if leaf.repeats == 0 && leaf.defined == 1 && method != meta.BitPacked {
		p.valid, err = decodeValidity(p.valid, data, n)
		return err
	}
	p.defined, err = decodeLevels(p.defined, data, method, leaf.defined, n)
	if leaf.repeats == 0 {
		p.valid = markDefined(p.valid, p.defined, leaf.defined)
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
		p.stored.Values, p.stored.gap = t.NewValues(data, p.offsets), 4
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
	offsets, at := p.offsets[:n], uint64(0)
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
