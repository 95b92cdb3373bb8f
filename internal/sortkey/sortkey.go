// Package sortkey makes and sorts normalized keys: it writes columns into rows of bytes, and reads them back.
//
// A [Field] is written so that rows compare as bytes in the field's order, and so that no value's
// bytes start with another's. Equal values have equal bytes: there is one zero and one NaN.
//
//	NULL     0x00 if it sorts first, else 0xFF
//	integer  0x80+n and the n significant bytes, high first; a negative is its complement, inverted
//	wide     as an integer, with n = 16 if 64 bits do not hold it
//	float    0x80 and its bits, arranged to sort
//	string   0x80, its bytes with 0x00 as 0x01 0x01 and 0x01 as 0x01 0x02, and 0x00
//
// A descending value is inverted. A payload value is written for speed, and keeps every bit.
//
// Each function works on many rows at once: at[i] is the place in the buffer of row i, and is moved
// past the value. Buffers have [Slack] spare bytes after each row when written and after the last
// when read.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Slack is how far past a value its writer or reader may reach.
const Slack = 16

const (
	present   = 0x80
	wideBytes = 16
)

// Field is one part of a sort key.
type Field struct {
	Class vector.Class
	types.Order
}

// MaxFixed returns the most bytes that a value of the class takes, beyond a string's own.
func MaxFixed(class vector.Class) int {
	return [...]int{vector.Int: 9, vector.Float: 9, vector.Wide: 1 + wideBytes, vector.String: 5}[class]
}

func (f Field) null() byte {
	if f.NullsLast {
		return 0xFF
	}
	return 0
}

// inversion is all ones for a descending field, else zero.
func (f Field) inversion() int64 {
	if f.Descending {
		return -1
	}
	return 0
}

var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
	escaped   = simd.Set{0, 1}
)

// Prepare returns v as [Field.Write] needs it, with strings escaped. The result is v or scratch.
func Prepare(v, scratch *vector.Vector) *vector.Vector {
	if v.Class() != vector.String {
		return v
	}
	return replaceEscaped(v, scratch, escaper)
}

func replaceEscaped(v, scratch *vector.Vector, replacer *strings.Replacer) *vector.Vector {
	i := simd.IndexAny(v.Strings, escaped)
	if i < len(v.Strings) && v != scratch {
		scratch.Reset(vector.String, len(v.Strings))
		scratch.AddNulls(v)
		copy(scratch.Strings, v.Strings)
		v = scratch
	}
	for ; i < len(v.Strings); i += 1 + simd.IndexAny(v.Strings[i+1:], escaped) {
		v.Strings[i] = replacer.Replace(v.Strings[i])
	}
	return v
}

// Write appends each row's value, from a vector that [Prepare] returned.
func (f Field) Write(buf []byte, at []uint32, v *vector.Vector) {
	switch f.Class {
	case vector.Int:
		f.writeInts(buf, at, v)
	case vector.Float:
		f.writeFloats(buf, at, v, sortableBits)
	case vector.Wide:
		f.writeWides(buf, at, v)
	case vector.String:
		f.writeStrings(buf, at, v)
	}
}

func putInt(dst *[9]byte, value int64) uint32 {
	sign := value >> 63
	size := uint(bits.Len64(uint64(value^sign))+7) / 8
	dst[0] = (present | byte(size)) ^ byte(sign)
	binary.BigEndian.PutUint64(dst[1:], uint64(value)<<(-(8*size)&63))
	return uint32(size) + 1
}

func (f Field) writeInts(buf []byte, at []uint32, v *vector.Vector) {
	inversion, values := f.inversion(), v.Ints[:len(at)]
	if !v.HasNulls() {
		for i, place := range at {
			at[i] = place + putInt((*[9]byte)(buf[place:]), values[i]^inversion)
		}
		return
	}
	for i, place := range at {
		dst := (*[9]byte)(buf[place:])
		if v.IsNull(i) {
			dst[0], at[i] = f.null(), place+1
		} else {
			at[i] = place + putInt(dst, values[i]^inversion)
		}
	}
}

// WritePositions appends first, first+step and so on, as ascending integers.
func WritePositions(buf []byte, at []uint32, first, step uint64) {
	var head [9]byte
	// Nearly always they have one size, which is then found once.
	if size := putInt(&head, int64(first)); size == putInt(new([9]byte), int64(first+uint64(len(at))*step)) {
		shift := -(8 * (size - 1)) & 63
		for i, place := range at {
			dst := (*[9]byte)(buf[place:])
			dst[0], at[i] = head[0], place+size
			binary.BigEndian.PutUint64(dst[1:], first<<shift)
			first += step
		}
		return
	}
	for i, place := range at {
		at[i] = place + putInt((*[9]byte)(buf[place:]), int64(first+uint64(i)*step))
	}
}

// SkipPositions moves past what [WritePositions] wrote.
func SkipPositions(buf []byte, at []uint32) {
	for i, place := range at {
		at[i] = place + 1 + uint32(buf[place]&^present)
	}
}

// sortableBits maps doubles to integers in the same order.
func sortableBits(value float64) uint64 {
	if value != value {
		return math.MaxUint64
	}
	raw := math.Float64bits(value + 0) // adding zero turns -0 into 0
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func fromSortableBits(sortable uint64) float64 {
	return math.Float64frombits(sortable ^ (uint64(int64(^sortable)>>63) | 1<<63))
}

func (f Field) writeFloats(buf []byte, at []uint32, v *vector.Vector, toBits func(float64) uint64) {
	for i, place := range at {
		dst := (*[9]byte)(buf[place:])
		if v.IsNull(i) {
			dst[0], at[i] = f.null(), place+1
			continue
		}
		dst[0], at[i] = present, place+9
		binary.BigEndian.PutUint64(dst[1:], toBits(v.Floats[i])^uint64(f.inversion()))
	}
}

func (f Field) writeWides(buf []byte, at []uint32, v *vector.Vector) {
	inversion := f.inversion()
	for i, place := range at {
		dst := (*[1 + wideBytes]byte)(buf[place:])
		high, low := v.Wides[i].HighBits()^inversion, int64(v.Wides[i].LowBits())^inversion
		switch {
		case v.IsNull(i):
			dst[0], at[i] = f.null(), place+1
		case high == low>>63:
			at[i] = place + putInt((*[9]byte)(dst[:]), low)
		default:
			dst[0], at[i] = (present|wideBytes)^byte(high>>63), place+1+wideBytes
			binary.BigEndian.PutUint64(dst[1:], uint64(high))
			binary.BigEndian.PutUint64(dst[9:], uint64(low))
		}
	}
}

// presentRuns calls do for each run of rows that are not NULL, and marks the NULLs between them.
func presentRuns(buf []byte, at []uint32, v *vector.Vector, null byte, do func(at []uint32, values []string)) {
	start := 0
	for i := 0; i < len(at) && v.HasNulls(); i++ {
		if v.IsNull(i) {
			do(at[start:i], v.Strings[start:i])
			buf[at[i]] = null
			at[i]++
			start = i + 1
		}
	}
	do(at[start:], v.Strings[start:len(at)])
}

func (f Field) writeStrings(buf []byte, at []uint32, v *vector.Vector) {
	presentRuns(buf, at, v, f.null(), func(at []uint32, values []string) {
		for i, place := range at {
			buf[place], at[i] = present, place+1
		}
		simd.Scatter(buf, at, values, 0, 1)
		if f.Descending {
			for i, end := range at {
				invert(buf[int(end)-len(values[i])-1 : end])
			}
		}
	})
}

func invert(text []byte) {
	for ; len(text) >= 8; text = text[8:] {
		binary.LittleEndian.PutUint64(text, ^binary.LittleEndian.Uint64(text))
	}
	for i := range text {
		text[i] = ^text[i]
	}
}

// Read makes out each row's value. Strings may point into buf.
func (f Field) Read(buf []byte, at []uint32, out *vector.Vector) {
	out.Reset(f.Class, len(at))
	switch f.Class {
	case vector.Int:
		f.readInts(buf, at, out)
	case vector.Float:
		f.readFloats(buf, at, out, fromSortableBits)
	case vector.Wide:
		f.readWides(buf, at, out)
	case vector.String:
		f.readStrings(buf, at, out)
	}
}

// getInt reads an integer. Its size is above 16 for NULL.
func getInt(src *[9]byte) (value int64, size uint32) {
	sign := int64(^int8(src[0]) >> 7)
	size = uint32((src[0] ^ byte(sign)) &^ present)
	return int64((binary.BigEndian.Uint64(src[1:])^uint64(sign))>>(64-8*size)) ^ sign, size
}

func (f Field) readInts(buf []byte, at []uint32, out *vector.Vector) {
	inversion, values := f.inversion(), out.Ints[:len(at)]
	for i, place := range at {
		value, size := getInt((*[9]byte)(buf[place:]))
		if size > wideBytes {
			out.SetNull(i)
			size = 0
		}
		values[i], at[i] = value^inversion, place+1+size
	}
}

func (f Field) readWides(buf []byte, at []uint32, out *vector.Vector) {
	inversion := f.inversion()
	for i, place := range at {
		value, size := getInt((*[9]byte)(buf[place:]))
		out.Wides[i] = scalar.Widen(value ^ inversion)
		if size == wideBytes {
			high, low := binary.BigEndian.Uint64(buf[place+1:]), binary.BigEndian.Uint64(buf[place+9:])
			out.Wides[i] = decimal128.New(int64(high)^inversion, low^uint64(inversion))
		} else if size > wideBytes {
			out.SetNull(i)
			size = 0
		}
		at[i] = place + 1 + size
	}
}

func (f Field) readFloats(buf []byte, at []uint32, out *vector.Vector, fromBits func(uint64) float64) {
	for i, place := range at {
		src := (*[9]byte)(buf[place:])
		out.Floats[i] = fromBits(binary.BigEndian.Uint64(src[1:]) ^ uint64(f.inversion()))
		at[i] = place + 9
		if src[0] != present {
			out.SetNull(i)
			at[i] = place + 1
		}
	}
}

func (f Field) readStrings(buf []byte, at []uint32, out *vector.Vector) {
	end := byte(f.inversion())
	for i, place := range at {
		if buf[place] != present {
			out.SetNull(i)
			out.Strings[i], at[i] = "", place+1
			continue
		}
		text := buf[place+1:]
		text = text[:bytes.IndexByte(text, end)]
		out.Strings[i], at[i] = vector.Borrow(text), place+2+uint32(len(text))
		if f.Descending {
			text = append(out.Room(len(text)), text...)
			invert(text)
			out.Strings[i] = out.Keep(text)
		}
	}
	replaceEscaped(out, out, unescaper)
}

// Size returns the number of bytes of the value at the start of buf.
func (f Field) Size(buf []byte) int {
	switch {
	case buf[0] == f.null():
		return 1
	case f.Class == vector.String:
		return 2 + bytes.IndexByte(buf[1:], byte(f.inversion()))
	case f.Class == vector.Float:
		return 9
	}
	_, size := getInt((*[9]byte)(buf))
	return 1 + int(size)
}
