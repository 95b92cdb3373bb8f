package govalue

import (
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type boolForm struct{}

func (boolForm) decoder(from source) decoder {
	if from.Kind != types.KindBool {
		return nil
	}
	return decodeEach(from, func(_ *types.Type, v *vector.Vector, row int) (bool, bool) { return v.Ints[row] != 0, true })
}

func (boolForm) encoder(to target) encoder {
	if to.Type.Kind != types.KindBool {
		return nil
	}
	return encodeEach(to, func(_ *types.Type, v *vector.Vector, row int, value bool) bool {
		v.Ints[row] = simd.Bit(value)
		return true
	})
}

type integer interface {
	int8 | int16 | int32 | int64 | int | uint8 | uint16 | uint32 | uint64 | uint
}

type integerForm[N integer] struct{}

func (integerForm[N]) decoder(from source) decoder {
	switch {
	case from.IsInteger():
		return func(dst cells, v *vector.Vector, first int) error {
			for i, value := range v.Ints[first : first+dst.len] {
				n := N(value)
				if int64(n) != value || n < 0 != (value < 0) {
					return from.misfit(v, first+i)
				}
				*cell[N](dst, i) = n
			}
			return nil
		}
	case from.IsNumber():
		return decodeEach(from, func(t *types.Type, v *vector.Vector, row int) (N, bool) {
			whole, ok := wholeAt(t, v, row)
			n := N(whole.LowBits())
			return n, ok && widen(n) == whole
		})
	}
	return nil
}

func widen[N integer](n N) vector.Int128 {
	if n < 0 {
		return decimal128.FromI64(int64(n))
	}
	return decimal128.FromU64(uint64(n))
}

// wholeAt returns a decimal or a double, if it is a whole number that might fit 64 bits.
func wholeAt(t *types.Type, v *vector.Vector, row int) (vector.Int128, bool) {
	if !t.IsFloating() {
		return rescaled(ExactAt(t, v, row), 0)
	}
	value := v.Floats[row]
	size := math.Abs(value)
	whole := decimal128.FromU64(uint64(size))
	if value < 0 {
		whole = whole.Negate()
	}
	return whole, size < 1<<64 && size == math.Trunc(size)
}

func (integerForm[N]) encoder(to target) encoder {
	switch {
	case to.Type.IsInteger():
		isLong := to.Type.Kind == types.KindLong
		return func(src cells, v *vector.Vector, first int) error {
			column := v.Ints[first : first+src.len]
			for i := range column {
				n := *cell[N](src, i)
				value := int64(n)
				if n < 0 != (value < 0) || !isLong && value != int64(int32(value)) {
					return to.misfit()
				}
				column[i] = value
			}
			return nil
		}
	case to.Type.IsFloating():
		return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, n N) bool {
			setFloat(t, v, row, float64(n))
			whole, ok := wholeAt(t, v, row)
			return ok && whole == widen(n)
		})
	case to.Type.IsNumber():
		return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, n N) bool {
			return setExact(t, v, row, types.Exact{Unscaled: widen(n)})
		})
	}
	return nil
}

type floatForm[F float32 | float64] struct{}

func (floatForm[F]) decoder(from source) decoder {
	switch {
	case from.IsFloating():
		return func(dst cells, v *vector.Vector, first int) error {
			for i, value := range v.Floats[first : first+dst.len] {
				if float64(F(value)) != value && !inFloatRange(value) {
					return from.misfit(v, first+i)
				}
				*cell[F](dst, i) = F(value)
			}
			return nil
		}
	case from.IsNumber():
		// A fraction takes the nearest value, but no digit before the point may be lost.
		limit := F(1 << 53)
		if reflect.TypeFor[F]().Bits() == 32 {
			limit = 1 << 24
		}
		return decodeEach(from, func(t *types.Type, v *vector.Vector, row int) (F, bool) {
			nearest := F(DoubleAt(t, v, row))
			if max(nearest, -nearest) < limit {
				return nearest, true
			}
			return nearest, new(big.Rat).SetFloat64(float64(nearest)).Cmp(ExactAt(t, v, row).Rat()) == 0
		})
	}
	return nil
}

func (floatForm[F]) encoder(to target) encoder {
	switch to.Type.Kind {
	case types.KindDouble:
		return func(src cells, v *vector.Vector, first int) error {
			column := v.Floats[first : first+src.len]
			for i := range column {
				column[i] = float64(*cell[F](src, i))
			}
			return nil
		}
	case types.KindFloat:
		return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, value F) bool {
			return setFloat(t, v, row, float64(value))
		})
	case types.KindDecimal:
		return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, value F) bool {
			shortest := strconv.AppendFloat(make([]byte, 0, 32), float64(value), 'f', -1, to.goType.Bits())
			return setNumeral(t, v, row, vector.Borrow(shortest))
		})
	}
	return nil
}

type exactForm struct{}

func (exactForm) decoder(from source) decoder {
	if !ReadsAs(from.Type, types.KindDecimal) {
		return nil
	}
	return decodeEach(from, func(t *types.Type, v *vector.Vector, row int) (types.Exact, bool) { return ExactAt(t, v, row), true })
}

func (exactForm) encoder(to target) encoder {
	if to.Type.Kind == types.KindJSON {
		return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, value types.Exact) bool {
			return setText(t, v, row, value.String())
		})
	}
	return encodeEach(to, setExact)
}

type stringForm struct{}

func (stringForm) decoder(from source) decoder {
	if from.Kind == types.KindDecimal {
		return decodeEach(from, func(t *types.Type, v *vector.Vector, row int) (string, bool) {
			return ExactAt(t, v, row).String(), true
		})
	}
	if !ReadsAs(from.Type, types.KindString) {
		return nil
	}
	var texts TextSlab
	return func(dst cells, v *vector.Vector, first int) error {
		for i, text := range v.Strings[first : first+dst.len] {
			*cell[string](dst, i) = vector.Borrow(texts.Copy(text))
		}
		return nil
	}
}

func (stringForm) encoder(to target) encoder {
	switch {
	case to.Type.Kind == types.KindDecimal:
		return encodeEach(to, setNumeral)
	case to.Type.Kind != types.KindString || !to.lasting:
		return encodeEach(to, setText)
	}
	return func(src cells, v *vector.Vector, first int) error {
		column := v.Strings[first : first+src.len]
		for i := range column {
			text := *cell[string](src, i)
			if !vector.IsASCII(text) && !utf8.ValidString(text) {
				return to.misfit()
			}
			column[i] = text
		}
		return nil
	}
}

// hasBytes reports whether t's values are plain bytes, as are those of an Arrow type that passes through.
func hasBytes(t types.Type) bool { return t.Class() == vector.String && !t.IsNested() }

type bytesForm struct{}

func (bytesForm) decoder(from source) decoder {
	if !hasBytes(from.Type) {
		return nil
	}
	var texts TextSlab
	return decodeEach(from, func(_ *types.Type, v *vector.Vector, row int) ([]byte, bool) { return texts.Copy(v.Strings[row]), true })
}

func (bytesForm) encoder(to target) encoder {
	return encodeEach(to, func(t *types.Type, v *vector.Vector, row int, value []byte) bool {
		return setText(t, v, row, vector.Borrow(value))
	})
}

type timeForm struct{}

func (timeForm) decoder(from source) decoder {
	if !from.IsTime() {
		return nil
	}
	return func(dst cells, v *vector.Vector, first int) error {
		for i := range dst.len {
			*cell[time.Time](dst, i) = TimeAt(&from.Type, v, first+i)
		}
		return nil
	}
}

func (timeForm) encoder(to target) encoder {
	if !to.Type.IsTime() {
		return nil
	}
	return encodeEach(to, setTime)
}

// durationForm counts nanoseconds in a column of numbers.
type durationForm struct{}

func (durationForm) decoder(from source) decoder {
	if from.Kind != types.KindInterval && from.Kind != types.KindTime {
		return integerForm[int64]{}.decoder(from)
	}
	return decodeEach(from, durationAt)
}

func (durationForm) encoder(to target) encoder {
	if to.Type.IsNumber() {
		return integerForm[int64]{}.encoder(to)
	}
	return encodeEach(to, setDuration)
}

type intervalForm struct{}

func (intervalForm) decoder(from source) decoder {
	if from.Kind != types.KindInterval {
		return nil
	}
	return decodeEach(from, func(_ *types.Type, v *vector.Vector, row int) (arrow.MonthDayNanoInterval, bool) {
		return vector.ArrowInterval(v.Wides[row]), true
	})
}

func (intervalForm) encoder(to target) encoder { return encodeEach(to, setInterval) }
