package sortkey

import (
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// FitsInteger reports whether a type's values can be turned into 64-bit integers of the same order.
func FitsInteger(t tuple.Type) bool {
	return t.Class() == vector.Int || t.Class() == vector.Float || t.Kind == tuple.KindDecimal && t.Precision <= 18
}

// ToIntegers does that. It may fill scratch.
func ToIntegers(values, scratch *vector.Vector) []int64 {
	if values.Class() == vector.Int {
		return values.Ints
	}
	scratch.Reset(vector.Int, values.Len())
	for i := range scratch.Ints {
		if values.Class() == vector.Wide {
			scratch.Ints[i] = int64(values.Wides[i].LowBits())
		} else {
			scratch.Ints[i] = int64(sortableBits(values.Floats[i]) ^ 1<<63)
		}
	}
	return scratch.Ints
}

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
