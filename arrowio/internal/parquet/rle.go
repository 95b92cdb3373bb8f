package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/parquet-go/bitpack"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Parquet's RLE/bit-packing hybrid is a series of runs. Each starts with a varint, whose lowest bit tells its kind and
// whose other bits are a count. At a width of 2 bits:
//
//	0x0A 0x03         5<<1|0: five times the value 3
//	0x03 0xE4 0x00    1<<1|1: one group of eight values, lowest bits first: 0 1 2 3 0 0 0 0
//
// The library decodes a whole page at once, and a level to a byte. This file skips what is not wanted, and makes bitmaps.

// padding is the capacity that a page's buffer has past its end, since whole groups are unpacked with wide loads.
const padding = max(32+bitpack.PaddingInt32, simd.SnappyPadding)

// codeReader reads the dictionary codes of a page.
type codeReader struct {
	data  []byte
	width int
	// The run at hand has so many values left. They are packed at the start of data, or all are value.
	left     int
	isPacked bool
	value    int32
	// buffer has the codes that were given last, and then a few that were decoded with them.
	buffer []int32
	given  int
}

func (r *codeReader) start(data []byte) error {
	*r = codeReader{buffer: r.buffer[:0]}
	if len(data) == 0 || data[0] == 0 { // some writers leave out codes that are all 0
		r.left = math.MaxInt
		return nil
	}
	r.width = int(data[0])
	r.data = data[1:]
	if r.width > 32 {
		return errors.New("a page is damaged: its codes have over 32 bits")
	}
	return nil
}

func (r *codeReader) nextRun() error {
	header, size := binary.Uvarint(r.data)
	if size <= 0 || header > math.MaxUint32 {
		return errCutShort
	}
	r.data = r.data[size:]
	r.left = int(header >> 1)
	r.isPacked = header&1 != 0
	if r.isPacked {
		r.left = min(8*r.left, 8*len(r.data)/r.width)
		return nil
	}
	if size = (r.width + 7) / 8; size > len(r.data) {
		return errCutShort
	}
	r.value = int32(binary.LittleEndian.Uint32(r.data[:4]) & (1<<(8*size) - 1))
	r.data = r.data[size:]
	return nil
}

// pass moves past n values of the run, which are whole groups or all that it has.
func (r *codeReader) pass(n int) {
	r.left -= n
	if r.isPacked {
		r.data = r.data[min((n+7)/8*r.width, len(r.data)):]
	}
}

// read returns the next n codes, which are valid until the next call.
func (r *codeReader) read(n int) ([]int32, error) {
	have := copy(r.buffer, r.buffer[r.given:])
	r.buffer = vector.Resized(r.buffer, max(have, n+shortRun))
	for have < n {
		if r.left == 0 {
			if have = r.readShortRuns(have, n); have >= n {
				break
			}
			if err := r.nextRun(); err != nil {
				return nil, err
			}
			continue
		}
		count := min(r.left, n-have)
		if r.isPacked {
			count = min(r.left, (count+7)&^7)
			bitpack.Unpack(r.buffer[have:have+count], r.data[:cap(r.data)], uint(r.width))
		} else {
			vector.Fill(r.buffer[have:have+count], r.value)
		}
		r.pass(count)
		have += count
	}
	r.buffer = r.buffer[:have]
	r.given = n
	return r.buffer[:n], nil
}

// shortRun is the length of a run up to which it is written whole, whatever its own.
const shortRun = 32

// readShortRuns decodes runs of one value while they are short, as they are where a few rows in turn belong together. It
// takes no branch on their length. It starts with the given number of codes, and returns how many there are then, perhaps over n.
func (r *codeReader) readShortRuns(have, n int) int {
	data := r.data
	buffer := r.buffer
	size := 1 + (r.width+7)/8
	mask := uint32(1<<(8*(size-1)) - 1)
	for have < n && len(data) >= 5 && data[0]&1 == 0 && data[0] <= 2*shortRun {
		value := int32(binary.LittleEndian.Uint32(data[1:]) & mask)
		run := (*[shortRun]int32)(buffer[have:])
		eight := [8]int32{value, value, value, value, value, value, value, value}
		*(*[8]int32)(run[:]), *(*[8]int32)(run[8:]), *(*[8]int32)(run[16:]), *(*[8]int32)(run[24:]) = eight, eight, eight, eight
		have, data = have+int(data[0]>>1), data[size:]
	}
	r.data = data
	return have
}

func (r *codeReader) skip(n int) error {
	buffered := min(n, len(r.buffer)-r.given)
	r.given += buffered
	for n -= buffered; n >= 8; {
		if r.left == 0 {
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		count := min(r.left, n&^7)
		r.pass(count)
		n -= count
	}
	if n == 0 {
		return nil
	}
	_, err := r.read(n)
	return err
}

// decodeValidity turns n levels of one bit into a bitmap, reusing dst. It is empty if one run says that all are set.
func decodeValidity(dst, data []byte, n int) ([]byte, error) {
	dst = dst[:0]
	for at := 0; at < n; {
		header, size := binary.Uvarint(data)
		if size <= 0 || header > math.MaxUint32 || size == len(data) {
			return dst, errCutShort
		}
		count, isPacked := int(header>>1), header&1 != 0
		data = data[size:]
		if at == 0 {
			if !isPacked && count >= n && data[0]&1 == 1 {
				break
			}
			dst = vector.Resized(dst, n/8+9)
			vector.Fill(dst, 0xFF)
		}
		if !isPacked {
			count = min(count, n-at)
			if data[0]&1 == 0 {
				bitutil.SetBitsTo(dst, int64(at), int64(count), false)
			}
			data, at = data[1:], at+count
			continue
		}
		// Seven bytes at a time are shifted into place. The bits after them stay set.
		for count = min(count, len(data), (n-at+7)/8); count > 0; {
			size, word := min(count, 7), dst[at/8:]
			nulls := ^binary.LittleEndian.Uint64(data[:8]) & (1<<(8*size) - 1)
			binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^(nulls<<(at%8)))
			data = data[size:]
			at += 8 * size
			count -= size
		}
	}
	return dst, nil
}
