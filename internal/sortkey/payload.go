package sortkey

import (
	"encoding/binary"
	"math"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// A payload string starts with its length, or with one of these.
const (
	longString = 0xFE // four bytes of length follow
	nullString = 0xFF
)

// WritePayload appends each row's value where its order does not matter.
func WritePayload(buf []byte, at []uint32, v *vector.Vector) {
	switch v.Class() {
	case vector.Float:
		Field{}.writeFloats(buf, at, v, math.Float64bits)
	case vector.String:
		presentRuns(buf, at, v, nullString, func(at []uint32, values []string) {
			values = values[:len(at)]
			for i, place := range at {
				size := len(values[i])
				buf[place], at[i] = byte(size), place+1
				if size >= longString {
					buf[place], at[i] = longString, place+5
					binary.LittleEndian.PutUint32(buf[place+1:], uint32(size))
				}
			}
			simd.Scatter(buf, at, values, 0, 0)
		})
	default:
		Field{Class: v.Class()}.Write(buf, at, v)
	}
}

// ReadPayload undoes [WritePayload]. Strings point into buf.
func ReadPayload(buf []byte, at []uint32, class vector.Class, out *vector.Vector) {
	switch class {
	case vector.Float:
		out.Reset(class, len(at))
		Field{}.readFloats(buf, at, out, math.Float64frombits)
	case vector.String:
		out.Reset(class, len(at))
		text, values := vector.Borrow(buf), out.Strings[:len(at)]
		for i, place := range at {
			size, start := uint32(text[place]), place+1
			switch size {
			case longString:
				size, start = binary.LittleEndian.Uint32(buf[start:]), start+4
			case nullString:
				out.SetNull(i)
				size = 0
			}
			values[i], at[i] = text[start:start+size], start+size
		}
	default:
		Field{Class: class}.Read(buf, at, out)
	}
}
