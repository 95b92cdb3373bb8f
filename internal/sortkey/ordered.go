package sortkey

import (
	"encoding/binary"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// FitsInteger reports whether a type's values can be turned into 64-bit integers of the same order.
func FitsInteger(t types.Type) bool {
	return t.Class() == vector.Int || t.Class() == vector.Float || t.Kind == types.KindDecimal && t.Precision <= 18
}

// ToIntegers turns values that [FitsInteger] accepts into integers of the same order. It may fill scratch.
func ToIntegers(values, scratch *vector.Vector) []int64 {
	if values.Class() == vector.Int {
		return values.Ints
	}
	scratch.Reset(vector.Int, values.Len())
	for i := range scratch.Ints {
		if values.Class() == vector.Wide {
			scratch.Ints[i] = int64(values.Wides[i].LowBits())
		} else {
			scratch.Ints[i] = ofDouble(values.Floats[i])
		}
	}
	return scratch.Ints
}

func ofDouble(x float64) int64 { return int64(sortableBits(x) ^ 1<<63) }

// FromIntegers undoes [ToIntegers].
func FromIntegers(integers []int64, class vector.Class) *vector.Vector {
	values := vector.New(class, len(integers))
	for i, n := range integers {
		switch class {
		case vector.Wide:
			values.Wides[i] = scalar.Widen(n)
		case vector.Float:
			values.Floats[i] = fromSortableBits(uint64(n) ^ 1<<63)
		default:
			values.Ints[i] = n
		}
	}
	return values
}

// Roughly sets out to integers that never fall as values of any type rise. Unequal values may get the same one.
func Roughly(out []int64, values *vector.Vector) {
	for i := range out {
		switch values.Class() {
		case vector.Int:
			out[i] = values.Ints[i]
		case vector.Float:
			out[i] = ofDouble(values.Floats[i])
		case vector.Wide:
			if n, fits := scalar.Narrow(values.Wides[i]); fits {
				out[i] = ofDouble(float64(n))
			} else {
				out[i] = ofDouble(float64((float64(values.Wides[i].HighBits()) + 0.5) * (1 << 64)))
			}
		case vector.String:
			var first [8]byte
			copy(first[:], values.Strings[i])
			out[i] = int64(binary.BigEndian.Uint64(first[:]) ^ 1<<63)
		}
	}
}
