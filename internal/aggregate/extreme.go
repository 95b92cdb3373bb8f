package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/vector"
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
		for i := 0; i < len(slots); i++ {
			if f.result.Class() == vector.Float && running == nil {
				i += skipWorseFloats(f.result, slots[i:], args[0].Floats[i:], float64(sign))
				if i == len(slots) {
					break
				}
			}
			slot := slots[i]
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

// skipWorseFloats returns how many of the first rows plainly do not beat what their slots have, as nearly all do.
func skipWorseFloats(result *vector.Vector, slots []int32, values []float64, sign float64) int {
	best, values := result.Floats, values[:len(slots)]
	for i, slot := range slots {
		isWorse := values[i]*sign < best[slot]*sign
		if !isWorse && math.Float64bits(values[i]) != math.Float64bits(best[slot]) || result.IsNull(int(slot)) {
			return i
		}
	}
	return len(slots)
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
		best[slot] = max(best[slot]^flip, values[i]^flip) ^ flip
		if running != nil {
			running.Ints[i] = best[slot]
		}
	}
}

func extremeTexts(sign int) update {
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in := newTyped[string](s, running), args[0]
		s.tookNothing = true
		for i := 0; i < len(slots); i++ {
			if running == nil {
				i += skipWorseTexts(f.values, slots[i:], in.Strings[i:], sign)
				if i == len(slots) {
					break
				}
			}
			if slot, text := slots[i], in.Strings[i]; !in.IsNull(i) && (f.result.IsNull(int(slot)) || strings.Compare(text, f.values[slot]) == sign) {
				f.set(slot, text)
				s.tookNothing = false
			}
			if running != nil {
				f.record(i, slots[i])
			}
		}
		return nil
	}
}

// skipWorseTexts is skipWorseFloats by the first 16 bytes, or of short texts, by the first. A slot that is NULL has an empty string.
func skipWorseTexts(best []string, slots []int32, values []string, sign int) int {
	flip, values := uint64(sign>>1), values[:len(slots)]
	word := func(text string, at int) uint64 {
		return binary.BigEndian.Uint64(vector.BorrowBytes(text[at:at+8])) ^ flip
	}
	for i, slot := range slots {
		text, held := values[i], best[slot]
		second := min(len(text), len(held), 16) - 8
		if second < 0 {
			if second == -8 || uint64(text[0])^flip >= uint64(held[0])^flip && text != held {
				return i
			}
			continue
		}
		a, b := word(text, 0), word(held, 0)
		_, borrow := bits.Sub64(word(text, second), word(held, second), 0)
		if _, isWorse := bits.Sub64(a, b, borrow); isWorse == 0 {
			return i
		}
	}
	return len(slots)
}

func compareSigned(a, b float64) int {
	if a == 0 && b == 0 {
		a, b = math.Copysign(1, a), math.Copysign(1, b)
	}
	return vector.CompareFloats(a, b)
}
