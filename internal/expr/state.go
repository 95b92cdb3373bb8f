package expr

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// State is an aggregate's state for several groups, each in a numbered slot.
// Its strings point into the rows that it was given, until it is saved.
type State struct {
	aggregate *Aggregate
	vectors   []vector.Vector // the result, and then the rest
	texts     [][]byte        // for string_agg: the buffer that each result is the start of
}

// update folds row i of args into slot slots[i], in order. If running is not nil, it also sets row i
// of running, which starts with no NULLs, to the slot's result after that row.
type update func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error

// NewState returns a state with no slots.
func (a *Aggregate) NewState() *State {
	s := &State{aggregate: a, vectors: make([]vector.Vector, 1+len(a.extra))}
	s.Reset(0)
	return s
}

// Reset leaves n slots that have seen no rows.
func (s *State) Reset(n int) {
	s.vectors[0].Reset(s.aggregate.Type.Class(), 0)
	for i, class := range s.aggregate.extra {
		s.vectors[1+i].Reset(class, 0)
	}
	s.texts = s.texts[:0]
	s.Grow(n)
}

// Grow adds slots that have seen no rows, up to n in all.
func (s *State) Grow(n int) {
	old := s.Result().Len()
	for i := range s.vectors {
		if n > 2*tuple.BatchRows && bits.Len(uint(n)) > bits.Len(uint(old)) {
			s.vectors[i].Resize(1 << bits.Len(uint(n))) // Go would grow it by a quarter at a time
		}
		if s.vectors[i].Resize(n); i == 0 && s.aggregate.atZero {
			clear(s.Result().Ints[old:])
		} else {
			s.vectors[i].Clear(old)
		}
	}
	if s.aggregate.Name == "string_agg" {
		s.texts = append(s.texts, make([][]byte, n-old)...)
	}
}

// Result returns the aggregate's value in each slot.
func (s *State) Result() *vector.Vector { return &s.vectors[0] }

// Update folds row i of args into slot slots[i], in order. Unless running is nil, it becomes the
// result after each row.
func (s *State) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	if running != nil {
		running.Reset(s.Result().Class(), len(slots))
	}
	for i := range s.vectors {
		s.vectors[i].Touch(slots)
	}
	return s.aggregate.update(s, slots, args, running)
}

// Save makes s a copy of one slot of from, which stays valid for good.
func (s *State) Save(from *State, slot int) {
	if len(from.texts) > 0 { // its string is its own already, and may be long
		s.Reset(1)
		s.Load(0, from, slot)
		return
	}
	for i := range s.vectors {
		s.vectors[i].Save(&from.vectors[i], slot)
	}
}

// Keep copies the strings that the last Update took from its rows, so that they live until the next
// Reset. It returns about how many bytes the state has.
func (s *State) Keep(slots []int32, args []*vector.Vector) int {
	if result := s.Result(); result.Class() == vector.String {
		for i, slot := range slots {
			if text := result.Strings[slot]; vector.SameString(text, args[0].Strings[i]) {
				result.Strings[slot] = result.Copy(text)
			}
		}
	}
	return s.Result().Kept() + 16*s.Result().Len()
}

// Load sets a slot to a slot of from.
func (s *State) Load(slot int, from *State, fromSlot int) {
	for i := range s.vectors {
		s.vectors[i].Set(slot, &from.vectors[i], fromSlot)
	}
	if len(s.texts) > 0 {
		s.texts[slot] = from.texts[fromSlot]
	}
}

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
		for _, slot := range slots {
			counts[slot]++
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

func addCounts(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newFolder[int64](s, running)
	for i, slot := range slots {
		f.values[slot] += args[0].Ints[i]
		f.record(i, slot)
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
		for i, slot := range slots {
			sums[slot] = plus(sums[slot], values[i])
		}
		f.result.SetAllValid(slots)
		return nil
	}
	for i, slot := range slots {
		if !in.IsNull(i) {
			f.set(slot, plus(f.values[slot], in.Ints[i]))
		}
		f.record(i, slot)
	}
	return nil
}

func sumWides(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newFolder[vector.Int128](s, running), args[0]
	for i, slot := range slots {
		if !in.IsNull(i) {
			sum, ok := scalar.Add(f.values[slot], in.Wides[i])
			if !ok {
				return dataError("overflow: %s does not fit %s", s.aggregate, article(s.aggregate.Type))
			}
			f.set(slot, sum)
		}
		f.record(i, slot)
	}
	return nil
}

func sumFloats(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, in := newFolder[float64](s, running), args[0]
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

func compareSigned(a, b float64) int {
	if a == 0 && b == 0 {
		a, b = math.Copysign(1, a), math.Copysign(1, b)
	}
	return vector.CompareFloats(a, b)
}

// argExtreme keeps the first argument on the first row where the second is least or greatest.
func argExtreme(sign int) update {
	return func(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		result, best := &s.vectors[0], &s.vectors[1]
		for i, slot := range slots {
			at := int(slot)
			if !args[0].IsNull(i) && !args[1].IsNull(i) && (best.IsNull(at) || args[1].Compare(i, best, at) == sign) {
				result.Set(at, args[0], i)
				best.Set(at, args[1], i)
			}
			if running != nil {
				running.Set(i, result, at)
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

// deviation is the sample standard deviation, by Welford's method.
func deviation(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, counts, means, squares := newFolder[float64](s, running), s.vectors[1].Ints, s.vectors[2].Floats, s.vectors[3].Floats
	for i, slot := range slots {
		if x := args[0].Floats[i]; !args[0].IsNull(i) {
			counts[slot]++
			delta := x - means[slot]
			means[slot] += delta / float64(counts[slot])
			squares[slot] += float64(delta * (x - means[slot])) // the conversion stops a fused multiply-add, which not all processors have
			if counts[slot] > 1 {
				f.set(slot, math.Sqrt(squares[slot]/float64(counts[slot]-1)))
			}
		}
		f.record(i, slot)
	}
	return nil
}

// joinTexts appends to a buffer for each slot. Each running result is a prefix of it, and costs no copy.
func joinTexts(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newFolder[string](s, running)
	for i, slot := range slots {
		if !args[0].IsNull(i) {
			text := s.texts[slot]
			if !f.result.IsNull(int(slot)) && !args[1].IsNull(i) {
				text = append(text, args[1].Strings[i]...)
			}
			s.texts[slot] = append(text, args[0].Strings[i]...)
			if err := checkTextSize(len(s.texts[slot])); err != nil {
				return err
			}
			f.set(slot, vector.Borrow(s.texts[slot]))
		}
		f.record(i, slot)
	}
	return nil
}
