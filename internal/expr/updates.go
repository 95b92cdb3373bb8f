package expr

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple/vector"
)

// folder is a typed view of a result and its running copy.
type folder[T vector.Element] struct {
	result, running *vector.Vector
	values, trace   []T
}

func newFolder[T vector.Element](s *State, running *vector.Vector) folder[T] {
	f := folder[T]{result: s.Result(), running: running, values: vector.Values[T](s.Result())}
	if running != nil {
		f.trace = vector.Values[T](running)
	}
	return f
}

func (f *folder[T]) set(slot int32, value T) {
	f.values[slot] = value
	f.result.SetValid(int(slot))
}

// record notes a slot's result after row i.
func (f *folder[T]) record(i int, slot int32) {
	if f.running != nil {
		f.trace[i] = f.values[slot]
		if f.result.IsNull(int(slot)) {
			f.running.SetNull(i)
		}
	}
}

func countRows(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	counts := s.Result().Ints
	if running == nil && (len(args) == 0 || !args[0].HasNulls()) {
		if len(counts) == 1 {
			counts[0] += int64(len(slots))
			return nil
		}
		for _, slot := range slots {
			counts[slot]++
		}
		return nil
	}
	if running == nil {
		for i, slot := range slots {
			counts[slot] += args[0].Presence(i)
		}
		return nil
	}
	for i, slot := range slots {
		if counts[slot] += bit(len(args) == 0 || !args[0].IsNull(i)); running != nil {
			running.Ints[i] = counts[slot]
		}
	}
	return nil
}

// plus adds to a sum, which 2^64 rows cannot overflow.
func plus(sum vector.Int128, value int64) vector.Int128 {
	low, carry := bits.Add64(sum.LowBits(), uint64(value), 0)
	return decimal128.New(sum.HighBits()+value>>63+int64(carry), low)
}

func sumInts(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newFolder[vector.Int128](s, running), args[0]
	if running == nil && !in.HasNulls() {
		sums, values := f.values, in.Ints[:len(slots)]
		if len(sums) == 1 { // in a register, a row need not wait for the store of the one before
			sum := sums[0]
			for _, value := range values {
				sum = plus(sum, value)
			}
			sums[0], slots = sum, slots[:min(1, len(slots))]
		} else {
			for i, slot := range slots {
				sums[slot] = plus(sums[slot], values[i])
			}
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		present := int64(1)
		if in.HasNulls() {
			present = in.Presence(i)
		}
		if f.values[slot] = plus(f.values[slot], in.Ints[i]&-present); f.result.IsNull(int(slot)) && present == 1 {
			f.result.SetValid(int(slot))
		}
		f.record(i, slot)
	}
	return nil
}

// sumWides adds decimals that are too short to overflow a sum, or sums of such or of integers.
func sumWides(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newFolder[vector.Int128](s, running), args[0]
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

func sumFloats(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newFolder[float64](s, running), args[0]
	if running == nil && !in.HasNulls() {
		sums, values := f.values, in.Floats[:len(slots)]
		if len(sums) == 1 { // as in sumInts
			sum := sums[0]
			for _, value := range values {
				sum += value
			}
			sums[0], slots = sum, slots[:min(1, len(slots))]
		} else {
			for i, slot := range slots {
				sums[slot] += values[i]
			}
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, f.values[slot]+in.Floats[i])
		}
		f.record(i, slot)
	}
	return nil
}

// extreme keeps the least value if sign is -1, and the greatest if it is 1.
func extreme[T vector.Element](sign int) update {
	compare := vector.Comparer[T]()
	// Which of two zeros is kept must not depend on which came first.
	if signed, ok := any(compareSigned).(func(a, b T) int); ok {
		compare = signed
	}
	return func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in := newFolder[T](s, running), vector.Values[T](args[0])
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
	return func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in := newFolder[string](s, running), args[0]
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

// argExtreme keeps the first argument on the first row where the second is least or greatest.
//
//go:noinline
func argExtreme[T vector.Element](sign int) update {
	return func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		result, best := &s.vectors[0], &s.vectors[1]
		flip, onInts := int64(sign)>>1, best.Class() == vector.Int
		results, values := vector.Values[T](result), vector.Values[T](args[0])
		for i, slot := range slots {
			switch at := int(slot); {
			case args[0].IsNull(i) || args[1].IsNull(i):
			case onInts && !best.IsNull(at):
				if args[1].Ints[i]^flip > best.Ints[at]^flip {
					results[at], best.Ints[at] = values[i], args[1].Ints[i]
				}
			case best.IsNull(at) || args[1].Compare(i, best, at) == sign:
				result.Set(at, args[0], i)
				best.Set(at, args[1], i)
			}
			if running != nil {
				running.Set(i, result, int(slot))
			}
		}
		return nil
	}
}

// pick computes first, last or prev. It skips the rows where a second argument is NULL.
func pick[T vector.Element](name string) update {
	first, prev := name == "first", name == "prev"
	return func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f, in, latest, seen := newFolder[T](s, running), args[0], &s.vectors[1], s.vectors[2].Ints
		values, latestValues := vector.Values[T](in), vector.Values[T](latest)
		for i, slot := range slots {
			if (len(args) == 1 || !args[1].IsNull(i)) && (!first || seen[slot] == 0) {
				value, null := values[i], in.IsNull(i)
				if prev {
					value, latestValues[slot] = latestValues[slot], value
					wasNull := latest.IsNull(int(slot))
					latest.SetNullIf(int(slot), null)
					null = wasNull
				}
				f.values[slot], seen[slot] = value, 1
				f.result.SetNullIf(int(slot), null)
			}
			f.record(i, slot)
		}
		return nil
	}
}

// disagree is NULL before a group's first row, and then whether any row has differed from that one.
func disagree[T vector.Element](s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in, first := newFolder[int64](s, running), args[0], &s.vectors[1]
	values, firstValues := vector.Values[T](in), vector.Values[T](first)
	for i, slot := range slots {
		if f.result.IsNull(int(slot)) {
			firstValues[slot] = values[i]
			first.SetNullIf(int(slot), in.IsNull(i))
			f.set(slot, 0)
		} else if in.Compare(i, first, int(slot)) != 0 {
			f.values[slot] = 1
		}
		f.record(i, slot)
	}
	return nil
}

// sumSquares adds up the squared distances from the mean, by Welford's method.
func sumSquares(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	squares, counts, means, in := s.vectors[0].Floats, s.vectors[1].Ints, s.vectors[2].Floats, args[0]
	for i, slot := range slots {
		if x := in.Floats[i]; !in.IsNull(i) {
			counts[slot]++
			delta := x - means[slot]
			means[slot] += delta / float64(counts[slot])
			squares[slot] += float64(delta * (x - means[slot])) // the conversion stops a fused multiply-add, which not all processors have
		}
		if running != nil {
			running.Floats[i] = squares[slot]
		}
	}
	return nil
}

// joinTexts appends to a buffer for each slot. Each running result is a prefix of it, and costs no copy.
func joinTexts(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, values, separators := newFolder[string](s, running), args[0], args[1]
	for i := 0; i < len(slots); {
		slot := slots[i]
		text, started := s.texts[slot], !f.result.IsNull(int(slot))
		// The rows of a slot come together, and its state is stored once for all, unless each needs a result.
		for first := i; i == first || running == nil && i < len(slots) && slots[i] == slot; i++ {
			if values.IsNull(i) {
				continue
			} else if started && !separators.IsNull(i) {
				text = append(text, separators.Strings[i]...)
			}
			text, started = append(text, values.Strings[i]...), true
			if err := checkTextSize(len(text)); err != nil {
				return err
			}
		}
		if s.texts[slot] = text; started {
			f.set(slot, vector.Borrow(text))
		}
		f.record(i-1, slot)
	}
	return nil
}
