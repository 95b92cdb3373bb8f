package aggregate

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/vector"
)

// extreme returns the least value if sign is -1, and the greatest if it is 1.
func (b *binder) extreme(sign int, arg *expr.Expr) *expr.Expr {
	sortable := expr.Sortable(arg)
	return expr.Unsorted(b.use(map[int]string{-1: "min", 1: "max"}[sign], sortable.Type, extremeOf(arg.Type.Class(), sign), sortable), arg.Type)
}

func extremeOf(class vector.Class, sign int) *primitive {
	updates := [...]func(int) update{extreme[int64], extreme[float64], extreme[vector.Int128], extremeTexts}
	return &primitive{newState: inColumns(updates[class](sign)), ignoresDuplicates: true, merging: func(a *Aggregate, partial *expr.Expr) *Aggregate {
		return a.With([]*expr.Expr{partial})
	}}
}

func extreme[T vector.Element](sign int) update {
	compare := vector.Comparer[T]()
	// Which of two zeros is kept must not depend on which came first.
	if signed, ok := any(compareSigned).(func(a, b T) int); ok {
		compare = signed
	}
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in := newTyped[T](s, running), vector.Values[T](args[0])
		if f.result.Class() == vector.Int && !args[0].HasNulls() {
			extremeInts(f.result, slots, args[0].Ints, sign, running)
			return nil
		}
		for i, slot := range slots {
			if !args[0].IsNull(i) && (f.result.IsNull(int(slot)) || compare(in[i], f.values[slot]) == sign) {
				f.set(slot, in[i])
			}
			if running != nil {
				f.record(i, slot)
			}
		}
		return nil
	}
}

func extremeInts(result *vector.Vector, slots []int32, values []int64, sign int, running *vector.Vector) {
	best, flip := result.Ints, int64(sign)>>1 // the greatest of the complements is the least
	if len(best) == 1 && running == nil && len(slots) > 0 {
		most := values[0] ^ flip
		for _, value := range values[:len(slots)] {
			most = max(most, value^flip)
		}
		slots, values = slots[:1], []int64{most ^ flip}
	}
	for i, slot := range slots {
		if result.IsNull(int(slot)) {
			result.SetValid(int(slot))
			best[slot] = values[i]
		}
		if best[slot] = max(best[slot]^flip, values[i]^flip) ^ flip; running != nil {
			running.Ints[i] = best[slot]
		}
	}
}

func extremeTexts(sign int) update {
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in := newTyped[string](s, running), args[0]
		s.tookNothing = true
		for i, slot := range slots {
			if text := in.Strings[i]; !in.IsNull(i) && (f.result.IsNull(int(slot)) || !startsWorse(text, f.values[slot], sign) && strings.Compare(text, f.values[slot]) == sign) {
				f.set(slot, text)
				s.tookNothing = false
			}
			if running != nil {
				f.record(i, slot)
			}
		}
		return nil
	}
}

// startsWorse reports whether the first bytes show that text loses to best, as they do for nearly every row.
func startsWorse(text, best string, sign int) bool {
	flip := uint64(sign >> 1)
	return len(text) >= 8 && len(best) >= 8 &&
		binary.BigEndian.Uint64(vector.BorrowBytes(text))^flip < binary.BigEndian.Uint64(vector.BorrowBytes(best))^flip
}

func compareSigned(a, b float64) int {
	if a == 0 && b == 0 {
		a, b = math.Copysign(1, a), math.Copysign(1, b)
	}
	return vector.CompareFloats(a, b)
}
