package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/vector"
)

// zoneMap is the least and the greatest value of a column chunk, by which readers skip it.
type zoneMap struct {
	least, greatest vector.Vector
	unordered       bool // there is a NaN, or the type has no order
}

func (z *zoneMap) empty() bool { return z.least.Len() == 0 }

// widen makes the zone map hold for more values.
func (z *zoneMap) widen(values *vector.Vector) {
	if values.Len() == 0 {
		return
	}
	var ends *vector.Vector
	switch values.Class() {
	case vector.Int:
		ends = vector.Of(slices.Min(values.Ints), slices.Max(values.Ints))
	case vector.Float:
		ends = vector.Of(slices.Min(values.Floats), slices.Max(values.Floats))
		z.unordered = z.unordered || math.IsNaN(ends.Floats[0])
		for i, zero := range []float64{math.Copysign(0, -1), 0} { // as the format asks
			if ends.Floats[i] == 0 {
				ends.Floats[i] = zero
			}
		}
	case vector.Wide:
		ends = vector.Of(slices.MinFunc(values.Wides, vector.Int128.Cmp), slices.MaxFunc(values.Wides, vector.Int128.Cmp))
	case vector.String:
		ends = vector.Of(textRange(values.Strings))
	}
	first := z.empty()
	if first || ends.Compare(0, &z.least, 0) < 0 {
		z.least.Save(ends, 0)
	}
	if first || ends.Compare(1, &z.greatest, 0) > 0 {
		z.greatest.Save(ends, 1)
	}
}

// textEnds returns the least and the greatest text. Their first bytes settle most comparisons without a call.
func textRange(texts []string) (least, greatest string) {
	start := func(text string) uint64 {
		var word [8]byte
		if len(text) >= 8 {
			return binary.BigEndian.Uint64(vector.BorrowBytes(text))
		}
		copy(word[:], text)
		return binary.BigEndian.Uint64(word[:])
	}
	least, greatest = texts[0], texts[0]
	low, high := start(least), start(greatest)
	for _, text := range texts {
		word := start(text)
		if word <= low && text < least {
			least, low = text, word
		}
		if word >= high && text > greatest {
			greatest, high = text, word
		}
	}
	return least, greatest
}

// encoded returns the two values as statistics hold them, or nils if there are none or they are long.
func (z *zoneMap) encoded(kind meta.Type) (least, greatest []byte) {
	const longest = 256
	if z.empty() || z.unordered {
		return nil, nil
	}
	if kind == meta.ByteArray {
		kind = meta.FixedLenByteArray // they have no length in front
	}
	least, greatest = appendPlain([]byte{}, kind, &z.least), appendPlain([]byte{}, kind, &z.greatest)
	if max(len(least), len(greatest)) > longest {
		return nil, nil
	}
	return least, greatest
}
