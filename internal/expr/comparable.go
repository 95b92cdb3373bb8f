package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// These are steps of comparing numbers of different types.
var widestFunc, exactFunc, saturateFunc = Implicit("widest", Fails), Implicit("exact number", Safe), Implicit("saturate", Safe)

// Comparable converts args to one type in which they compare exactly, and returns it. That is the
// type in which they meet, unless it would round some of them: see [Widest].
func Comparable(args []*Expr) (types.Type, error) {
	common, err := meet("compare", args)
	if err != nil {
		return common, err
	}
	longs := slices.ContainsFunc(args, func(arg *Expr) bool { return arg.Type.Kind == types.KindLong })
	for i, arg := range args {
		switch {
		case common.IsFloating() && longs:
			args[i], err = exactNumber(arg)
		case common.Kind == types.KindDecimal && arg.Type.IsNumber():
			args[i], err = saturated(arg, common)
		case common.HasNanos() && arg.Type.IsTime() && !arg.Type.HasNanos():
			args[i], err = saturatedNanos(arg, common)
		default:
			args[i], err = Coerce(arg, common)
		}
		if err != nil {
			return common, err
		}
		args[i] = Canonical(args[i])
	}
	return args[0].Type, nil
}

// Widest undoes [Comparable] for a key whose inputs meet in the type t. It fails on a value that t
// cannot show.
func Widest(key *Expr, t types.Type) *Expr {
	refuse := func(out *vector.Vector, args []*vector.Vector, i int) error {
		if out.IsNull(i) {
			return nil
		}
		value := "a value"
		if t.IsFloating() {
			value = string(scalar.AppendLong(nil, exactLong(args[0].Wides[i])))
		}
		return dataError("the key %s has %s, which would change if shown as %s", key, value, Article(t)).
			WithHint("emit the field of one input instead, as in input.%s", key)
	}
	switch {
	case t.HasNanos():
		return widestFunc.Apply(t, Guarded(func(n int64) (int64, bool) { return n, n != math.MinInt64 && n != math.MaxInt64 }, refuse), key)
	case !key.Type.Equal(t):
		return widestFunc.Apply(t, Guarded(func(n vector.Int128) (float64, bool) { return nearestDouble(n), n.LowBits() == noResidue }, refuse), key)
	case t.Kind == types.KindDecimal && t.Precision == types.MaxPrecision:
		return widestFunc.Apply(t, Guarded(func(n vector.Int128) (vector.Int128, bool) { return n, scalar.Fits(n, t.Precision) }, refuse), key)
	}
	return key
}

// A long meets a double as a pair: the nearest double's bits, arranged to sort, and what is left over.
// So 2^53 + 1 is (2^53, 1), which is above the double 2^53 that it would round to.
const noResidue = 1 << 63

func exactPair(nearest float64, residue int64) vector.Int128 {
	if nearest != nearest {
		return decimal128.New(math.MaxInt64, noResidue)
	}
	raw := int64(math.Float64bits(nearest + 0))
	return decimal128.New(raw^raw>>63&math.MaxInt64, uint64(residue)^noResidue)
}

func nearestDouble(pair vector.Int128) float64 {
	raw := pair.HighBits()
	return math.Float64frombits(uint64(raw ^ raw>>63&math.MaxInt64))
}

// half lets 2^63, the nearest double of the largest longs, be subtracted without overflow.
func half(nearest float64) int64 { return int64(nearest / 2) }

func exactLong(pair vector.Int128) int64 {
	return 2*half(nearestDouble(pair)) + int64(pair.LowBits()^noResidue)
}

func exactNumber(arg *Expr) (*Expr, error) {
	pair := types.Decimal(types.MaxPrecision, 0)
	if !arg.Type.IsInteger() {
		double, err := Coerce(arg, types.Double)
		if err != nil {
			return nil, err
		}
		return exactFunc.Apply(pair, map1(func(x float64) vector.Int128 { return exactPair(x, 0) }), double), nil
	}
	return exactFunc.Apply(pair, map1(func(n int64) vector.Int128 {
		if n < 1<<53 && n > -1<<53 {
			return exactPair(float64(n), 0)
		}
		return exactPair(float64(n), n-2*half(float64(n)))
	}), arg), nil
}

// saturated converts a number to a decimal type for comparison. One that is too large for the type
// becomes a value beyond all that fit, rather than an error.
func saturated(arg *Expr, to types.Type) (*Expr, error) {
	from := asDecimal(arg.Type)
	if from.Precision-from.Scale+to.Scale <= types.MaxPrecision {
		return Coerce(arg, to)
	}
	arg, err := Coerce(arg, types.Decimal(types.MaxPrecision, from.Scale))
	if err != nil {
		return nil, err
	}
	return saturateFunc.Apply(to, map1(func(n vector.Int128) vector.Int128 {
		if scaled, ok := scalar.Rescale(n, to.Scale-from.Scale); ok && scalar.Fits(scaled, types.MaxPrecision) {
			return scaled
		}
		// Those that are too large stay distinct and in order, as far as 128 bits allow.
		beyond, ok := scalar.Add(scalar.Pow10(types.MaxPrecision), scalar.Abs(n))
		if !ok {
			beyond = decimal128.New(math.MaxInt64, math.MaxUint64)
		}
		if n.Sign() < 0 {
			return beyond.Negate()
		}
		return beyond
	}), arg), nil
}

// saturatedNanos converts a time for comparison. One beyond the range of nanoseconds becomes its very end.
func saturatedNanos(arg *Expr, to types.Type) (_ *Expr, err error) {
	if to.IsZoned() {
		if arg, err = Coerce(arg, types.TimestampTZ); err != nil {
			return nil, err
		}
	}
	from := arg.Type
	return saturateFunc.Apply(to, map1(func(value int64) int64 {
		micros := microsOf(value, from)
		if !scalar.FitsNanos(micros) {
			return math.MaxInt64 ^ micros>>63
		}
		return micros * 1000
	}), arg), nil
}
