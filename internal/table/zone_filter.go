package table

import (
	"math"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// ZoneFilter is a comparison of a field with a constant that is not NULL.
type ZoneFilter struct {
	Field types.Field
	Value *vector.Vector
	// Below, Equal and Above say which values pass, compared with Value, and Null whether NULL does.
	Below, Equal, Above, Null bool
}

// Excludes reports whether no value from least to greatest passes.
func (b ZoneFilter) Excludes(least, greatest *vector.Vector) bool {
	low, high := least.Compare(0, b.Value, 0), greatest.Compare(0, b.Value, 0)
	passes := b.Below && low < 0 || b.Equal && low <= 0 && high >= 0 || b.Above && high > 0
	return !passes
}

// Mark sets the bit of each row whose value passes, and clears the others. All pass a nil bound.
func (b *ZoneFilter) Mark(bitmap []byte, values *vector.Vector) {
	switch {
	case b == nil:
		vector.Fill(bitmap, 0xFF)
		return
	case b.Equal && values.Class() == vector.Int:
		simd.Within(bitmap, values.Ints, ends(b.Below, math.MinInt64, b.Value.Ints[0]), ends(b.Above, math.MaxInt64, b.Value.Ints[0]))
	default:
		for i := range values.Len() {
			bitutil.SetBitTo(bitmap, i, b.passes(values, i))
		}
	}
	values.EachNull(func(row int) { bitutil.SetBitTo(bitmap, row, b.Null) })
}

func ends(isOpen bool, extreme, value int64) int64 {
	if isOpen {
		return extreme
	}
	return value
}

func (b *ZoneFilter) passes(values *vector.Vector, row int) bool {
	if values.IsNull(row) {
		return b.Null
	}
	return [...]bool{b.Below, b.Equal, b.Above}[1+values.Compare(row, b.Value, 0)]
}

// TopNFilter is a bound that tightens while a scan runs, as the first rows of a sort are found. It is safe for concurrent use.
type TopNFilter struct {
	Field  types.Field
	Column int // among those that the scan reads
	bound  atomic.Pointer[ZoneFilter]
}

// Current returns the tightest bound so far. It is nil if there is none, or c is.
func (c *TopNFilter) Current() *ZoneFilter {
	if c == nil {
		return nil
	}
	return c.bound.Load()
}

// Tighten offers a bound, which differs from the others only in its value.
func (c *TopNFilter) Tighten(bound ZoneFilter) {
	bound.Field = c.Field
	for old := c.bound.Load(); (old == nil || old.passes(bound.Value, 0)) && !c.bound.CompareAndSwap(old, &bound); {
		old = c.bound.Load()
	}
}

// ZoneFiltersOf returns lists of bounds, such that a row that meets a condition is within one of each list.
func ZoneFiltersOf(condition *expr.Expr, fields types.Schema) (all [][]ZoneFilter) {
	for _, part := range condition.Conjuncts() {
		if either := alternativeBounds(part, fields); either != nil {
			all = append(all, either)
		}
	}
	return all
}

func alternativeBounds(condition *expr.Expr, fields types.Schema) (either []ZoneFilter) {
	const most = 256 // each is tried on every part of a file
	for _, part := range condition.Disjuncts() {
		comparison, compares := part.Comparison()
		values := part.Choices()
		switch {
		case values != nil:
			comparison = expr.Equality
		case !compares || !part.Args[1].IsConstant() || part.Args[1].IsNull():
			return nil
		default:
			values = part.Args[1].Value
		}
		// A widened column compares as it is stored, unless its scale or class has changed.
		compared, column := part.Args[0], part.Args[0].Unwidened()
		if !column.IsColumn() || !expr.StoredAlike(column.Type, compared.Type) || len(either)+values.Len() > most {
			return nil
		}
		for row := range values.Len() {
			value := new(vector.Vector)
			value.Save(values, row)
			either = append(either, ZoneFilter{Field: fields[column.Index], Value: value, Below: comparison.Below, Equal: comparison.Equal, Above: comparison.Above})
		}
	}
	return either
}
