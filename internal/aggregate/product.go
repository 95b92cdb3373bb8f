package aggregate

import (
	"math"
	"math/bits"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// A product is a sum of logarithms. Those are integers, with 64 bits after the point, so the sum is the same in any
// order and never overflows on the way. Each is off by about 2^-62, which is 500 times less than a multiplication
// of doubles rounds, so a product that a double can hold, such as 20!, comes out exactly.

// What a logarithm leaves out of the factors.
const (
	isNegative = 1 << iota
	hasZero
	hasInfinity
	hasNaN
)

var (
	logarithmFunc = &expr.Function{Name: "logarithm"}
	productFunc   = &expr.Function{Name: "product"}
	factorFlags   = &primitive{newState: inColumns(flagFactors)}
	flagMerge     = &primitive{newState: inColumns(mergeFlags)}
)

func init() { mergeWith("merge signs", flagMerge, factorFlags) }

func bindProduct(b *binder) *expr.Expr {
	factor := b.want(0, types.Double)
	wide := types.Decimal(types.MaxPrecision, 0)
	sum := b.use("sum", wide, wideSum, logarithmFunc.Apply(wide, logarithms, factor))
	return productFunc.Apply(types.Double, expr.Each(func(_ *vector.Vector, args []*vector.Vector, i int) (float64, error) {
		return productOf(args[0].Wides[i], args[1].Ints[i]), nil
	}), sum, b.use("signs", types.Long, factorFlags, factor))
}

func flagsOf(x float64) int64 {
	sign := int64(math.Float64bits(x) >> 63)
	switch size := math.Abs(x); {
	case size == 0:
		return sign | hasZero
	case size <= math.MaxFloat64:
		return sign
	case math.IsNaN(size):
		return hasNaN
	}
	return sign | hasInfinity
}

func mergedFlags(a, b int64) int64 { return (a | b) ^ a&b&isNegative }

func flagFactors(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newTyped[int64](s, running), args[0]
	if running == nil && !in.HasNulls() {
		for i, x := range in.Floats[:len(slots)] {
			if flags := flagsOf(x); flags != 0 {
				f.values[slots[i]] = mergedFlags(f.values[slots[i]], flags)
			}
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, mergedFlags(f.values[slot], flagsOf(in.Floats[i])))
		}
		f.record(i, slot)
	}
	return nil
}

func mergeFlags(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newTyped[int64](s, running), args[0]
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, mergedFlags(f.values[slot], in.Ints[i]))
		}
		f.record(i, slot)
	}
	return nil
}

func productOf(sum vector.Int128, flags int64) float64 {
	var size float64
	switch flags &^ isNegative {
	case 0:
		size = antilogarithm(sum)
	case hasZero:
	case hasInfinity:
		size = math.Inf(1)
	default:
		return math.NaN()
	}
	return math.Copysign(size, -float64(flags&isNegative)+0.5)
}

// antilogarithm undoes a logarithm, with one step of Newton's method from a close guess.
func antilogarithm(logarithm vector.Int128) float64 {
	const beyondDoubles = 1 << 12
	fraction := logarithm.LowBits()
	power := []float64{float64(fraction) * (math.Ln2 * 0x1p-64)}
	scalar.Exps(power, power) // that of math differs between processors
	guess := power[0]
	missing := int64(fraction - logSteps().logarithm(guess).LowBits())
	exponent := max(-beyondDoubles, min(logarithm.HighBits(), beyondDoubles))
	return math.Ldexp(guess+float64(guess*float64(missing)*(math.Ln2*0x1p-64)), int(exponent))
}

func logarithms(out *vector.Vector, args []*vector.Vector) error {
	steps := logSteps()
	for i, x := range args[0].Floats[:len(out.Wides)] {
		out.Wides[i] = steps.logarithm(x)
	}
	return nil
}

const stepBits = 10

// logTable has a step for each value of a mantissa's first bits.
type logTable [1 << stepBits]struct {
	// reciprocal, over 2^11, brings those mantissas to just above 1. logarithm is what that takes from theirs.
	reciprocal, logarithm uint64
}

var logSteps = sync.OnceValue(func() *logTable {
	table := new(logTable)
	for i := range table {
		first := uint64(len(table) + i)
		reciprocal := (1<<(11+stepBits) + first - 1) / first
		table[i].reciprocal = reciprocal
		table[i].logarithm = -logarithmBySquaring(reciprocal)
	}
	return table
})

// logarithmBySquaring returns the fraction of log2(n). Each squaring shifts one more of its bits before the point.
func logarithmBySquaring(n uint64) (fraction uint64) {
	mantissa := n << bits.LeadingZeros64(n)
	for range 64 {
		high, low := bits.Mul64(mantissa, mantissa)
		fraction = fraction<<1 | high>>63
		mantissa = high + low>>63
		if high>>63 == 0 {
			mantissa = high<<1 | low>>63 | low>>62&1
		}
	}
	return fraction
}

// logarithm returns log2 of the size of x. For zero, an infinity or NaN it is of no use, and harmless.
func (t *logTable) logarithm(x float64) vector.Int128 {
	const mantissaBits, bias = 52, 1023
	const log2e = 0xB8AA3B295C17F0BC // times 2^63
	raw := math.Float64bits(x) &^ (1 << 63)
	exponent := int64(raw>>mantissaBits) - bias
	if exponent == -bias { // subnormal
		raw = math.Float64bits(x*0x1p64) &^ (1 << 63)
		exponent = int64(raw>>mantissaBits) - bias - 64
	}
	step := &t[raw>>(mantissaBits-stepBits)%(1<<stepBits)]
	// The reduced mantissa is 1+z exactly, where z is below 2^-9. Of ln(1+z) = z − z²/2 + z³/3 …, only z needs over 53 bits.
	excess := int64((raw%(1<<mantissaBits)|1<<mantissaBits)*step.reciprocal - 1<<63)
	z := float64(excess) * 0x1p-63
	square := float64(z * z)
	tail := float64(z*(-1.0/3)) + 0.5 + float64(square*(float64(z*(-1.0/5))+0.25+float64(square*(1.0/6))))
	natural := uint64(excess<<8 - int64(float64(square*tail)*0x1p71))
	binary, _ := bits.Mul64(natural, log2e)
	fraction, carry := bits.Add64(step.logarithm, (binary+1<<5)>>6, 0)
	return decimal128.New(exponent+int64(carry), fraction)
}
