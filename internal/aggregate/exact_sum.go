package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// A sum of doubles is kept exactly, in fixed point, and rounded once at the end, so it has the same bits in any order.
//
// Each slot is a 128-bit count of some unit, a power of two that suits the data: for prices up to 10^5 it is
// 2^-64, and 19.99 is a whole number of those. Adding a row is then two conversions and an integer addition.
// What does not fit, such as 10^-30 among those prices, goes to a slow remainder of any length.

var (
	exactSum = &primitive{newState: func(*Aggregate) State { return new(exactSums) }}
	// exactMerge adds up the results of exactSum, which are packed.
	exactMerge = &primitive{newState: func(*Aggregate) State { return &exactSums{merges: true} }}
	roundFunc  = expr.Implicit("round exact sum", expr.Safe)
)

func init() { mergeWith("merge sum", exactMerge, exactSum) }

func (b *binder) exactSum(arg *expr.Expr) *expr.Expr { return b.use("sum", types.Bytes, exactSum, arg) }

func rounded(sum *expr.Expr) *expr.Expr {
	return roundFunc.Apply(types.Double, expr.Each(func(_ *vector.Vector, args []*vector.Vector, i int) (float64, error) {
		return unpackExact(args[0].Strings[i]).nearest(), nil
	}), sum)
}

type exactSlot struct {
	low  uint64
	high int64
	unit int32
	rest int32 // 0 before the first row; then 1, or 2 more than the index of a remainder
}

type exactSums struct {
	slots  []exactSlot
	rests  []*remainder
	unit   int32
	tuned  bool // unit was chosen for the data
	merges bool

	pending pendingLimbs
	present present[float64]
}

func (s *exactSums) Reset(n int) {
	s.pending.reset()
	clear(s.rests)
	s.slots, s.rests = s.slots[:0], s.rests[:0]
	s.Grow(n)
}

func (s *exactSums) Grow(n int) {
	old := len(s.slots)
	if n > cap(s.slots) {
		s.slots = append(make([]exactSlot, 0, max(n, 2*old)), s.slots...)
	}
	s.slots = s.slots[:n]
	for i := old; i < n; i++ {
		s.slots[i] = exactSlot{unit: s.unit}
	}
}

// A double is added quickly if it is a whole number of units, below 2^fastBits.
const fastBits = 2 * simd.LimbBits

// tune chooses a unit that leaves some room above the largest of some values. Units are coarse, so that workers agree.
func (s *exactSums) tune(values *vector.Vector) {
	largest := 0.0
	for i, x := range values.Floats {
		if x = math.Abs(x); x > largest && x <= math.MaxFloat64 && !values.IsNull(i) {
			largest = x
		}
	}
	if largest > 0 {
		_, top := math.Frexp(largest)
		s.unit = int32(max(-1000, min((top+15)&^7-fastBits, 900)))
		s.tuned = true
	}
}

// exactMerger gives sums packed ones, whatever they take themselves.
type exactMerger struct{ *exactSums }

func (s *exactSums) merger() Updater { return exactMerger{s} }

func (s exactMerger) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	return s.update(slots, args[0], running, true)
}

func (s *exactSums) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	return s.update(slots, args[0], running, s.merges)
}

func (s *exactSums) update(slots []int32, in, running *vector.Vector, merges bool) error {
	vector.Touch(s.slots, slots)
	if running != nil || !s.tuned {
		s.settle()
	}
	if !s.tuned && !merges {
		s.tune(in)
	}
	if running == nil && !merges {
		s.tuned = s.addDoubles(s.present.of(slots, in.Floats, in)) <= len(slots)/8 && s.tuned
		return nil
	}
	if running != nil {
		running.Reset(vector.String, len(slots))
	}
	misfits := 0
	for i, slot := range slots {
		switch {
		case in.IsNull(i):
		case merges:
			s.merge(&s.slots[slot], in.Strings[i])
		default:
			var high, low [1]int64
			misfits += s.addDoublesWith(high[:], low[:], slots[i:i+1], in.Floats[i:i+1])
		}
		if running != nil {
			s.read(running, i, slot)
		}
	}
	s.tuned = s.tuned && misfits <= len(slots)/8
	return nil
}

// addDoubles returns how many values the unit did not suit.
func (s *exactSums) addDoubles(slots []int32, values []float64) (misfits int) {
	var room [2][256]int64
	return s.addDoublesWith(room[0][:], room[1][:], slots, values)
}

func (s *exactSums) addDoublesWith(highs, lows []int64, slots []int32, values []float64) (misfits int) {
	switch {
	case len(values) <= len(highs) && simd.SplitDoubles(highs, lows, values, math.Float64frombits(uint64(1023-simd.LimbBits-s.unit)<<52)):
		if len(values) > 1 && s.postpone(slots, highs, lows) {
			return 0
		}
		for done := 0; done < len(values); done++ {
			done += addLimbs(s.slots, slots[done:], highs[done:], lows[done:], s.unit)
			if done < len(values) {
				s.addDouble(&s.slots[slots[done]], values[done])
			}
		}
		return 0
	case len(values) == 1:
		s.addDouble(&s.slots[slots[0]], values[0])
		return 1
	}
	half := len(values) / 2
	return s.addDoublesWith(highs, lows, slots[:half], values[:half]) + s.addDoublesWith(highs, lows, slots[half:], values[half:])
}

// addLimbs stops at a slot that has another unit or is nearly full, and returns how many rows it added.
//
//go:noinline
func addLimbs(all []exactSlot, slots []int32, highs, lows []int64, unit int32) int {
	highs, lows = highs[:len(slots)], lows[:len(slots)]
	for i, index := range slots {
		slot := &all[index]
		if slot.misfit(unit) != 0 {
			return i
		}
		slot.touch()
		slot.addLimbs(highs[i], lows[i])
	}
	return len(slots)
}

// misfit is 0 if the slot has a unit, and room for more.
func (s *exactSlot) misfit(unit int32) uint64 {
	return uint64(uint32(s.unit^unit)) | uint64(s.high+1<<61)>>62
}

// touch notes that the slot has had a row.
func (s *exactSlot) touch() {
	if s.rest == 0 {
		s.rest = 1
	}
}

func (s *exactSlot) addLimbs(high, low int64) {
	var carry uint64
	high += low >> simd.LimbBits
	s.low, carry = bits.Add64(s.low, uint64(high)<<simd.LimbBits|uint64(low)&(1<<simd.LimbBits-1), 0)
	s.high += high>>(64-simd.LimbBits) + int64(carry)
}

func (s *exactSums) addDouble(slot *exactSlot, x float64) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		s.remainderOf(slot).other += x
		return
	}
	s.add(slot, fixedOf(x))
}

func fixedOf(x float64) fixed {
	fraction, exponent := math.Frexp(x)
	mantissa := int64(fraction * (1 << 53))
	return fixed{uint64(mantissa), mantissa >> 63, int32(exponent - 53)}
}

func (s *exactSums) merge(slot *exactSlot, packed string) {
	part := unpackExact(packed)
	if !s.tuned && part.low|uint64(part.high) != 0 {
		s.unit, s.tuned = part.unit, true
	}
	const roomy = 1 << 60
	if part.rest == nil && part.unit == slot.unit && uint64(part.high+roomy)|uint64(slot.high+roomy) < 2*roomy {
		sum := fixed{slot.low, slot.high, slot.unit}.plus(part.fixed)
		slot.low = sum.low
		slot.high = sum.high
		slot.rest = max(slot.rest, 1)
		return
	}
	s.add(slot, part.fixed)
	if part.rest != nil {
		rest := s.remainderOf(slot)
		rest.finite.Add(&rest.finite, &part.rest.finite)
		rest.other += part.rest.other
	}
}

// add brings a slot and a number to the state's unit. Whichever does not go goes to the remainder.
func (s *exactSums) add(slot *exactSlot, n fixed) {
	var sum fixed
	for _, each := range [...]fixed{{slot.low, slot.high, slot.unit}, n} {
		if scaled, ok := each.inUnit(s.unit); ok {
			sum = sum.plus(scaled)
		} else {
			rest := &s.remainderOf(slot).finite
			rest.Add(rest, each.big())
		}
	}
	*slot = exactSlot{sum.low, sum.high, s.unit, max(slot.rest, 1)}
}

func (s *exactSums) remainderOf(slot *exactSlot) *remainder {
	if slot.rest < 2 {
		slot.rest = int32(len(s.rests) + 2)
		s.rests = append(s.rests, new(remainder))
		s.rests[slot.rest-2].finite.SetPrec(allBits)
	}
	return s.rests[slot.rest-2]
}

// A packed sum is its low and high words and its unit, and then any remainder.
const packedFixed = 18

func (n fixed) pack(dst []byte) []byte {
	le := binary.LittleEndian
	return le.AppendUint16(le.AppendUint64(le.AppendUint64(dst, n.low), uint64(n.high)), uint16(n.unit))
}

func (s *exactSums) read(out *vector.Vector, row int, index int32) {
	slot := &s.slots[index]
	packed := fixed{slot.low, slot.high, slot.unit}.pack(out.Room(packedFixed))
	if slot.rest >= 2 {
		rest := s.rests[slot.rest-2]
		finite, _ := rest.finite.GobEncode() // it cannot fail
		packed = append(binary.LittleEndian.AppendUint64(packed, math.Float64bits(rest.other)), finite...)
	}
	out.Strings[row] = out.Keep(packed)
	if slot.rest == 0 {
		out.SetNull(row)
	}
}

func unpackExact(packed string) (e exact) {
	le := binary.LittleEndian
	data := vector.BorrowBytes(packed)
	e.fixed = fixed{le.Uint64(data), int64(le.Uint64(data[8:])), int32(int16(le.Uint16(data[16:])))}
	if len(data) > packedFixed {
		e.rest = &remainder{other: math.Float64frombits(le.Uint64(data[packedFixed:]))}
		_ = e.rest.finite.GobDecode(data[packedFixed+8:]) // read wrote it
	}
	return e
}

func (*exactSums) Keep([]int32, []*vector.Vector) {}

func (s *exactSums) Read(slots []int32, out *vector.Vector) error {
	s.settle()
	out.Reset(vector.String, len(slots))
	out.Room(packedFixed * len(slots))
	for i, slot := range slots {
		s.read(out, i, slot)
	}
	return nil
}

func (s *exactSums) Move(slot int, from State, fromSlot int) {
	source := from.(*exactSums)
	source.settle()
	s.settle()
	moved := source.slots[fromSlot]
	if !s.tuned {
		s.unit, s.tuned = source.unit, source.tuned
	}
	s.slots[slot] = exactSlot{moved.low, moved.high, moved.unit, min(moved.rest, 1)}
	if moved.rest >= 2 {
		rest, old := s.remainderOf(&s.slots[slot]), source.rests[moved.rest-2]
		rest.other = old.other
		rest.finite.Set(&old.finite)
	}
}

func (s *exactSums) Bytes() int { return 24*cap(s.slots) + 16*cap(s.pending.slots) + 400*len(s.rests) }
