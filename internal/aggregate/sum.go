package aggregate

import (
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	intSum     = &primitive{newState: inColumns(sumInts)}
	wideSum    = &primitive{newState: inColumns(sumWides)}
	runningSum = &primitive{newState: inColumns(sumFloats), ordered: true}
)

func init() { mergeWith("sum", wideSum, intSum) }

// widenedSum returns the sum of the argument in a type that it cannot overflow, or only if no type holds it.
func (b *binder) widenedSum() (sum *expr.Expr, of types.Type) {
	if b.args[0].Type.Kind == types.KindBool {
		b.args[0] = b.Keep(expr.Cast(b.args[0], types.Long, false))
	}
	t, err := expr.Numbers(b.name, b.args)
	arg := b.Keep(b.args[0], err)
	wide := types.Decimal(types.MaxPrecision, t.Scale)
	switch {
	case err != nil:
		return arg, types.Double
	case t.IsFloating() && b.call.Running && !b.call.Distinct:
		return b.use("running sum", types.Double, runningSum, arg), t
	case t.IsFloating():
		return rounded(b.exactSum(b.want(0, types.Double))), t
	case t.Class() == vector.Int:
		return b.use("sum", wide, intSum, arg), t
	case t.Precision <= 19: // so 2^63 rows cannot overflow
		return b.use("sum", wide, wideSum, arg), t
	}
	low, high := halves(arg)
	return sumOfHalves(b.use("sum", wide, intSum, low), b.use("sum", wide, intSum, high)), t
}

func bindAverage(b *binder) *expr.Expr {
	if b.args[0].Type.Kind == types.KindInterval {
		return b.intervalTotal(b.count(b.args[0]))
	}
	if t := b.args[0].Type; t.IsTime() || t.Kind == types.KindTime {
		return b.averageTime()
	}
	sum, _ := b.widenedSum()
	return b.Call("/", sum, b.count(b.args[0]))
}

var meanTimeFunc = &expr.Function{Name: "mean time"}

// averageTime rounds half up.
func (b *binder) averageTime() *expr.Expr {
	value := b.args[0]
	if value.Type.Kind == types.KindDate {
		value = b.Keep(expr.Cast(value, types.Timestamp, false))
	}
	return meanTimeFunc.Apply(value.Type, expr.Each(func(_ *vector.Vector, args []*vector.Vector, i int) (int64, error) {
		count := args[1].Ints[i]
		mean, left := scalar.Divide(scalar.AddLong(args[0].Wides[i], count/2), scalar.Widen(count))
		return int64(mean.LowBits()) + left.HighBits()>>63, nil
	}), b.use("sum", types.Decimal(types.MaxPrecision, 0), intSum, value), b.count(b.args[0]))
}

var narrowFunc = expr.Implicit("narrow sum", expr.Overflows)

// bindSum checks that a wide sum fits the type that it is shown in.
func bindSum(b *binder) *expr.Expr {
	if b.args[0].Type.Kind == types.KindInterval {
		return b.intervalTotal(expr.Long(1))
	}
	sum, of := b.widenedSum()
	shown := sum.Type
	refuse := func(out *vector.Vector, args []*vector.Vector, i int) error {
		if out.IsNull(i) {
			return nil
		}
		err := diag.New(diag.ErrData, "overflow: the sum %s does not fit %s", scalar.Show(sum.Type, args[0], i), expr.Article(shown))
		if of.IsInteger() {
			return err.WithHint("sum a wider type: cast the values to decimal(38, 0)")
		}
		return err.WithHint("for the nearest sum, cast the values to double")
	}
	switch {
	case of.IsInteger():
		shown = types.Long
		return narrowFunc.Apply(shown, expr.Guarded(scalar.Narrow, refuse), sum)
	case of.IsFloating(), of.Precision <= 19:
		return sum
	}
	return narrowFunc.Apply(shown, expr.Guarded(func(n vector.Int128) (vector.Int128, bool) { return n, scalar.Fits(n, types.MaxPrecision) }, refuse), sum)
}

var (
	lowFunc         = expr.Implicit("low half", expr.Safe)
	highFunc        = &expr.Function{Name: "high half"}
	sumOfHalvesFunc = expr.Implicit("sum of halves", expr.Overflows)
)

// halves returns the two longs of which a decimal is high×2^64+low. Their sums cannot overflow, so
// whether the decimals' sum does is found at the end, and does not depend on the order of the rows.
func halves(decimal *expr.Expr) (low, high *expr.Expr) {
	low = lowFunc.Apply(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, n := range args[0].Wides[:len(out.Ints)] {
			out.Ints[i] = int64(n.LowBits())
		}
		return nil
	}, decimal)
	return low, highFunc.Apply(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, n := range args[0].Wides[:len(out.Ints)] {
			out.Ints[i] = n.HighBits() + int64(n.LowBits()>>63)
		}
		return nil
	}, decimal)
}

// sumOfHalves returns the sum of decimals from those of their halves.
func sumOfHalves(lows, highs *expr.Expr) *expr.Expr {
	return sumOfHalvesFunc.Apply(lows.Type, func(out *vector.Vector, args []*vector.Vector) error {
		for i, low := range args[0].Wides[:len(out.Wides)] {
			high, fits := scalar.Narrow(scalar.AddLong(args[1].Wides[i], low.HighBits()))
			out.Wides[i] = decimal128.New(high, low.LowBits())
			if !fits && !out.IsNull(i) {
				return diag.New(diag.ErrData, "overflow: %s does not fit %s", lows, expr.Article(lows.Type))
			}
		}
		return nil
	}, lows, highs)
}

// addEach loads four slots at a time, as [countEach] does.
func addEach(sums []vector.Int128, slots []int32, values []int64) {
	for ; len(slots) >= 4 && len(values) >= 4; slots, values = slots[4:], values[4:] {
		a := &sums[slots[0]]
		b := &sums[slots[1]]
		c := &sums[slots[2]]
		d := &sums[slots[3]]
		*a = scalar.AddLong(*a, values[0])
		*b = scalar.AddLong(*b, values[1])
		*c = scalar.AddLong(*c, values[2])
		*d = scalar.AddLong(*d, values[3])
	}
	for i, slot := range slots {
		sums[slot] = scalar.AddLong(sums[slot], values[i])
	}
}

func total(values []int64) int64 {
	var a, b, c, d int64
	for ; len(values) >= 4; values = values[4:] {
		a += values[0]
		b += values[1]
		c += values[2]
		d += values[3]
	}
	for _, value := range values {
		a += value
	}
	return a + b + c + d
}

// present is the working memory for dropping NULLs.
type present[T int64 | float64] struct {
	rows   []int32
	values []T
}

// of returns the slots and the values of the rows where a vector is not NULL.
func (p *present[T]) of(slots []int32, values []T, in *vector.Vector) ([]int32, []T) {
	if !in.HasNulls() {
		return slots, values[:len(slots)]
	}
	p.rows = vector.Resized(p.rows, len(slots))
	rows := p.rows[:simd.Compress(p.rows, vector.Ascending(len(slots)), in.Validity())]
	p.values = vector.Gather(p.values, values, rows)
	return vector.Gather(rows, slots, rows), p.values
}

func sumInts(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newTyped[vector.Int128](s, running), args[0]
	if running == nil {
		slots, values := s.present.of(slots, in.Ints, in)
		switch sums := f.values; {
		case len(slots) == 0:
		case len(sums) == 1 && cannotOverflow(values):
			sums[0] = scalar.AddLong(sums[0], total(values))
			slots = slots[:1]
		case len(sums) == 1: // in a register, a row need not wait for the store of the one before
			sum := sums[0]
			for _, value := range values {
				sum = scalar.AddLong(sum, value)
			}
			sums[0] = sum
			slots = slots[:1]
		case areFew(len(sums), slots) && cannotOverflow(values):
			var lanes fewLanes
			lanes.add(slots, values)
			for slot := range sums {
				sums[slot] = scalar.AddLong(sums[slot], lanes.total(slot))
			}
		default:
			addEach(sums, slots, values)
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, scalar.AddLong(f.values[slot], in.Ints[i]))
		}
		f.record(i, slot)
	}
	return nil
}

// sumWides adds decimals that are too short to overflow a sum, or sums of such or of integers.
func sumWides(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newTyped[vector.Int128](s, running), args[0]
	if running == nil && !in.HasNulls() {
		sums, values := f.values, in.Wides[:len(slots)]
		for i, slot := range slots {
			sums[slot], _ = scalar.Add(sums[slot], values[i])
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		if !in.IsNull(i) {
			sum, _ := scalar.Add(f.values[slot], in.Wides[i])
			f.set(slot, sum)
		}
		f.record(i, slot)
	}
	return nil
}

func sumFloats(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newTyped[float64](s, running), args[0]
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, f.values[slot]+in.Floats[i])
		}
		f.record(i, slot)
	}
	return nil
}
