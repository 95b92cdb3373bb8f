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

// ZoneFilter is a comparison of a field with a constant that is not NULL. It can be tested against a zone map: the least and
// greatest value in a part of a file. So x >= 50 excludes a row group whose x runs from 10 to 40.
type ZoneFilter struct {
	Field types.Field
	Value *vector.Vector
	// Below, Equal and Above say which values pass, compared with Value, and Null whether NULL does.
	Below, Equal, Above, Null bool
}

// Excludes reports whether no value from least to greatest passes.
func (z ZoneFilter) Excludes(least, greatest *vector.Vector) bool {
	low, high := least.Compare(0, z.Value, 0), greatest.Compare(0, z.Value, 0)
	passes := z.Below && low < 0 || z.Equal && low <= 0 && high >= 0 || z.Above && high > 0
	return !passes
}

// Mark sets the bit of each row whose value passes, and clears the others. All pass a nil filter.
func (z *ZoneFilter) Mark(bitmap []byte, values *vector.Vector) {
	switch {
	case z == nil:
		vector.Fill(bitmap, 0xFF)
		return
	case z.Equal && values.Class() == vector.Int:
		simd.Within(bitmap, values.Ints, limit(z.Below, math.MinInt64, z.Value.Ints[0]), limit(z.Above, math.MaxInt64, z.Value.Ints[0]))
	default:
		for i := range values.Len() {
			bitutil.SetBitTo(bitmap, i, z.passes(values, i))
		}
	}
	values.EachNull(func(row int) { bitutil.SetBitTo(bitmap, row, z.Null) })
}

func limit(isOpen bool, extreme, value int64) int64 {
	if isOpen {
		return extreme
	}
	return value
}

func (z *ZoneFilter) passes(values *vector.Vector, row int) bool {
	if values.IsNull(row) {
		return z.Null
	}
	return [...]bool{z.Below, z.Equal, z.Above}[1+values.Compare(row, z.Value, 0)]
}

// TopNFilter is the dynamic filter that a top-N gives its scan. It tightens as better rows are found: once ORDER BY x LIMIT 2
// has seen 5 and 8, it is x <= 8. It is safe for concurrent use.
type TopNFilter struct {
	Field   types.Field
	Column  int // among those that the scan reads
	current atomic.Pointer[ZoneFilter]
}

// Current returns the tightest filter so far. It is nil if there is none, or t is.
func (t *TopNFilter) Current() *ZoneFilter {
	if t == nil {
		return nil
	}
	return t.current.Load()
}

// Tighten offers a filter, which differs from the others only in its value.
func (t *TopNFilter) Tighten(filter ZoneFilter) {
	filter.Field = t.Field
	for {
		old := t.current.Load()
		if old != nil && !old.passes(filter.Value, 0) || t.current.CompareAndSwap(old, &filter) {
			return
		}
	}
}

// ZoneFiltersOf returns lists of filters, such that a row that meets a condition passes one of each list.
func ZoneFiltersOf(condition *expr.Expr, fields types.Schema) (all [][]ZoneFilter) {
	for _, part := range condition.Conjuncts() {
		if either := alternatives(part, fields); either != nil {
			all = append(all, either)
		}
	}
	return all
}

func alternatives(condition *expr.Expr, fields types.Schema) (either []ZoneFilter) {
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
