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
	counting, countMerge = &primitive{newState: inColumns(countRows), counts: true}, &primitive{newState: inColumns(addCounts), counts: true}
	intSum, wideSum      = &primitive{newState: inColumns(sumInts)}, &primitive{newState: inColumns(sumWides)}
	runningSum           = &primitive{newState: inColumns(sumFloats), ordered: true}
)

func init() {
	counting.merging, countMerge.merging = mergedBy("merge count", countMerge), mergedBy("merge count", countMerge)
	intSum.merging, wideSum.merging = mergedBy("sum", wideSum), mergedBy("sum", wideSum)
}

// count is never NULL, even where a join has padded its primitive.
func (b *binder) count(args ...*expr.Expr) *expr.Expr {
	if len(args) == 0 && b.call.Filter != nil {
		args = append(args, b.filtered(expr.Bool(true)))
	}
	if b.call.Running && b.call.Distinct && len(args) == 1 {
		distinct := newAggregate("count distinct", types.Long, runningDistinct, expr.Canonical(expr.Settled(args[0])))
		return expr.Coalesce(b.read(distinct), expr.Long(0))
	}
	return expr.Coalesce(b.use("count", types.Long, counting, args...), expr.Long(0))
}

// wideSum returns the sum of the argument in a type that it cannot overflow, or only if no type holds it.
func (b *binder) wideSum() (sum *expr.Expr, of types.Type) {
	if b.args[0].Type.Kind == types.KindBool {
		b.args[0] = b.Keep(expr.Cast(b.args[0], types.Long, false))
	}
	t, err := expr.Numbers(b.name, b.args)
	arg, wide := b.Keep(b.args[0], err), types.Decimal(types.MaxPrecision, t.Scale)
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
	return joinHalves(b.use("sum", wide, intSum, low), b.use("sum", wide, intSum, high)), t
}

func bindAverage(b *binder) *expr.Expr {
	if b.args[0].Type.Kind == types.KindInterval {
		return b.intervalTotal(b.count(b.args[0]))
	}
	if t := b.args[0].Type; t.IsTime() || t.Kind == types.KindTime {
		return b.averageTime()
	}
	sum, _ := b.wideSum()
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

var narrowFunc, joinFunc = expr.Step("narrow sum", expr.Overflows), expr.Step("join halves", expr.Overflows)

// bindSum checks that a wide sum fits the type that it is shown in.
func bindSum(b *binder) *expr.Expr {
	if b.args[0].Type.Kind == types.KindInterval {
		return b.intervalTotal(expr.Long(1))
	}
	sum, of := b.wideSum()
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

var lowFunc, highFunc = expr.Step("low half", expr.Safe), &expr.Function{Name: "high half"}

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

// joinHalves returns the sum of decimals from those of their halves.
func joinHalves(lows, highs *expr.Expr) *expr.Expr {
	return joinFunc.Apply(lows.Type, func(out *vector.Vector, args []*vector.Vector) error {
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

func countRows(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	counts := s.result().Ints
	if running == nil && (len(args) == 0 || !args[0].HasNulls()) {
		if len(counts) == 1 {
			counts[0] += int64(len(slots))
			return nil
		}
		if areFew(len(counts), slots) {
			var lanes fewLanes
			lanes.count(slots)
			for slot := range counts {
				counts[slot] += lanes.total(slot)
			}
			return nil
		}
		countEach(counts, slots)
		return nil
	}
	if running == nil {
		for i, slot := range slots {
			counts[slot] += args[0].Presence(i)
		}
		return nil
	}
	for i, slot := range slots {
		counts[slot] += simd.Bit(len(args) == 0 || !args[0].IsNull(i))
		if running != nil {
			running.Ints[i] = counts[slot]
		}
	}
	return nil
}

// These loops load four slots before they store anything. Many processors hold a load back until they know the addresses of
// the stores before it, so that row by row, each slot would wait for the last.

func countEach(counts []int64, slots []int32) {
	for ; len(slots) >= 4; slots = slots[4:] {
		a := &counts[slots[0]]
		b := &counts[slots[1]]
		c := &counts[slots[2]]
		d := &counts[slots[3]]
		*a++
		*b++
		*c++
		*d++
	}
	for _, slot := range slots {
		counts[slot]++
	}
}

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

func addCounts(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newTyped[int64](s, running)
	if running == nil && !args[0].HasNulls() {
		for i, count := range args[0].Ints[:len(slots)] {
			f.values[slots[i]] += count
		}
		return nil
	}
	for i, slot := range slots {
		if !args[0].IsNull(i) {
			f.values[slot] += args[0].Ints[i]
		}
		f.record(i, slot)
	}
	return nil
}

func total(values []int64) int64 {
	var a, b, c, d int64
	for ; len(values) >= 4; values = values[4:] {
		a = a + values[0]
		b = b + values[1]
		c = c + values[2]
		d = d + values[3]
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
			sums[0], slots = scalar.AddLong(sums[0], total(values)), slots[:1]
		case len(sums) == 1: // in a register, a row need not wait for the store of the one before
			sum := sums[0]
			for _, value := range values {
				sum = scalar.AddLong(sum, value)
			}
			sums[0], slots = sum, slots[:min(1, len(slots))]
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
