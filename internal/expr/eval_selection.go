package expr

import (
	"math"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Select returns the selection vector of a condition: the rows at which it is true. The result is never nil.
func (v *Evaluator) Select(rows Rows) ([]int32, error) { return v.SelectAmong(rows, nil) }

// SelectAmong is [Evaluator.Select] among the rows of a selection vector, or all if that is nil.
func (v *Evaluator) SelectAmong(rows Rows, selection []int32) (_ []int32, err error) {
	v.program.run++
	if v.predicates == nil {
		v.predicates = v.appendPredicates(nil)
	}
	if selection == nil {
		selection = vector.Ascending(rows.Count())
	}
	for i := 0; i < len(v.predicates) && len(selection) > 0; i++ {
		some := selection
		if len(selection) == rows.Count() {
			some = nil
		}
		v.bitmap = vector.Resized(v.bitmap, (len(selection)+7)/8)
		if err := v.predicates[i].mark(v.bitmap, rows, some); err != nil {
			return nil, blame(err, rows, some, v)
		}
		v.selected = vector.Resized(v.selected, len(selection))
		selection = v.selected[:simd.Compress(v.selected, selection, v.bitmap)]
	}
	return selection, nil
}

// predicate is a part of a conjunction, which makes a bitmap with vector instructions. It compares its operand with another,
// or asks whether it is in a range. Any other condition is an operand whose range is true to true.
type predicate struct {
	operand, other *Evaluator
	// below and equal say how the operand passes against the other.
	below, equal bool
	// The range is of the operand's class. For doubles, it is of their places in their order.
	least, most int64
	negated     bool
}

// appendPredicates appends those of each conjunct. Two ranges of one operand, as from BETWEEN, become one.
func (v *Evaluator) appendPredicates(predicates []predicate) []predicate {
	if v.expr.Op == OpAnd && v.shared == nil {
		for _, arg := range v.args.evaluators {
			predicates = arg.appendPredicates(predicates)
		}
		return predicates
	}
	next := v.asPredicate()
	if len(predicates) > 0 {
		last := &predicates[len(predicates)-1]
		if last.isRange() && next.isRange() && last.operand.expr.Equal(next.operand.expr) && !next.operand.expr.IsVolatile() {
			last.least, last.most = max(last.least, next.least), min(last.most, next.most)
			return predicates
		}
	}
	return append(predicates, next)
}

func (t *predicate) isRange() bool { return t.other == nil && !t.negated }

func (v *Evaluator) asPredicate() predicate {
	plain := predicate{operand: v, least: 1, most: 1}
	if v.expr.Negates() != nil && v.shared == nil && v.onDictionary == nil {
		return predicate{operand: v.args.evaluators[0]}
	}
	c, compares := v.expr.Comparison()
	if !compares || v.shared != nil || v.onDictionary != nil {
		return plain
	}
	a, b := v.args.evaluators[0], v.args.evaluators[1]
	class := a.expr.Type.Class()
	hasConstant := b.expr.IsConstant() && !b.expr.IsNull()
	if class != vector.Int && (class != vector.Float || !hasConstant) || !compareToBitmap.On() {
		return plain
	}
	t := predicate{operand: a}
	if !hasConstant {
		t.other = b
		t.negated = c.Above
		if t.negated {
			c = c.Negated()
		}
		t.below, t.equal = c.Below, c.Equal
		return t
	}
	first, last := int64(math.MinInt64), int64(math.MaxInt64)
	if class == vector.Int {
		t.least = b.expr.Value.Ints[0]
	} else {
		t.least = placeOf(b.expr.Value.Floats[0])
		first, last = placeOf(math.Inf(-1)), placeOfNaN
	}
	t.most = t.least
	switch {
	case c.Below == c.Above:
		t.negated = !c.Equal
	case !c.Equal && (c.Below && t.least == first || c.Above && t.least == last):
		t.least, t.most = 1, 0
	case c.Below:
		t.least, t.most = first, t.most-simd.Bit(!c.Equal)
	default:
		t.least, t.most = t.least+simd.Bit(!c.Equal), last
	}
	return t
}

// placeOfNaN follows that of infinity.
const placeOfNaN = 0x7FF<<52 + 1

// placeOf numbers the doubles in their order, with one zero.
func placeOf(x float64) int64 {
	if x != x {
		return placeOfNaN
	}
	place := int64(math.Float64bits(math.Abs(x)))
	if x < 0 {
		return -place
	}
	return place
}

func doubleAt(place int64) float64 {
	return math.Copysign(math.Float64frombits(uint64(max(place, -place))), float64(place))
}

// mark sets the bit of each selected row that passes.
func (t *predicate) mark(bitmap []byte, rows Rows, selection []int32) error {
	if selection == nil && t.markNarrow(bitmap, rows) {
		return nil
	}
	if o := t.operand; o.expr.TestsNull() != nil && t.other == nil && o.shared == nil && o.onDictionary == nil && o.reader == nil && compareToBitmap.On() {
		values, err := o.args.evaluators[0].eval(rows, selection)
		if err == nil {
			t.markBits(bitmap, values.Validity(), true)
			finishMarks(bitmap, t.negated)
		}
		return err
	}
	values, err := t.operand.eval(rows, selection)
	if err != nil {
		return err
	}
	other := values
	negated := t.negated
	switch {
	case t.other != nil:
		if other, err = t.other.eval(rows, selection); err != nil {
			return err
		}
		simd.Compare(bitmap, values.Ints, other.Ints, t.below, t.equal)
	case t.least > t.most:
		clear(bitmap)
	case values.Class() == vector.Int:
		simd.Within(bitmap, values.Ints, t.least, t.most)
	case t.most < placeOfNaN:
		simd.WithinFloats(bitmap, values.Floats, doubleAt(t.least), doubleAt(t.most))
	default: // NaN passes, so the others are marked. If there are none, their range ends at a NaN.
		simd.WithinFloats(bitmap, values.Floats, math.Inf(-1), doubleAt(t.least-1))
		negated = !negated
	}
	finishMarks(bitmap, negated, values.Validity(), other.Validity())
	return nil
}

// markNarrow is mark for a column of bits or of 32-bit numbers, which it does not widen. It reports whether the operand is one.
func (t *predicate) markNarrow(bitmap []byte, rows Rows) bool {
	batch, isBatch := rows.(*Batch)
	column := t.operand.expr.Unwidened()
	if !isBatch || !column.IsColumn() || t.other != nil || column.Type.Scale != t.operand.expr.Type.Scale {
		return false
	}
	values, ok := batch.Columns[column.Index].Narrow()
	if !ok || !compareNarrow.On() {
		return false
	}
	least, most := max(t.least, math.MinInt32), min(t.most, math.MaxInt32)
	switch {
	case least > most:
		clear(bitmap)
	case values.Bits == nil:
		simd.WithinShorts(bitmap, values.Shorts, int32(least), int32(most))
	default:
		t.markBits(bitmap, values.Bits, false)
	}
	finishMarks(bitmap, t.negated, values.Valid)
	return true
}

// markBits marks the truths that are in range. Those are some bits, perhaps inverted. If there are none, all are set.
func (t *predicate) markBits(bitmap, bits []byte, inverted bool) {
	ifSet, ifClear := -byte(simd.Bit(t.least <= 1 && t.most >= 1)), -byte(simd.Bit(t.least <= 0 && t.most >= 0))
	if inverted {
		ifSet, ifClear = ifClear, ifSet
	}
	if len(bits) == 0 {
		vector.Fill(bitmap, ifSet)
		return
	}
	for i, some := range bits[:len(bitmap)] {
		bitmap[i] = some&ifSet | ^some&ifClear
	}
}

// finishMarks negates them if asked to, and clears those of NULLs.
func finishMarks(bitmap []byte, negated bool, validities ...[]byte) {
	for i := 0; i < len(bitmap) && negated; i++ {
		bitmap[i] = ^bitmap[i]
	}
	for _, valid := range validities {
		for i, present := range valid {
			bitmap[i] &= present
		}
	}
}

var (
	compareToBitmap = fastpath.New("compare into bitmaps")
	compareNarrow   = fastpath.New("compare bits and 32-bit numbers as they lie")
)
