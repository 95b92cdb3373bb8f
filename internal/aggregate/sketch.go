package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// sketch sums up any number of values in bounded memory. It is exact up to [exactValues] distinct ones. What it tells
// depends on which values it took, and not on their order or on how they were divided among sketches that were merged.
type sketch interface {
	// add takes some keys, which are those of the rows of values from first on.
	add(keys []int64, values *vector.Vector, first int)
	// pack appends the form that merge takes.
	pack(dst []byte) []byte
	merge(packed []byte)
	bytes() int
}

// exactValues is the most distinct values of which a sketch keeps all.
const exactValues = 1000

// sketchKind is a sketch, and the way to the keys that it takes.
type sketchKind[S sketch] struct {
	name        string
	make        func() S
	keys        func(values, scratch *vector.Vector) []int64
	mostBytes   int
	needsValues bool // and not only keys
}

// use reads the sketch of a value, packed.
func (k sketchKind[S]) use(b *binder, value *expr.Expr) *expr.Expr {
	packing := func(merges bool) *primitive {
		return &primitive{growing: true, sketchBytes: k.mostBytes, newState: func(*Aggregate) State {
			return &sketches[S]{sketchKind: k, merges: merges, class: vector.String, result: packSketch[S]}
		}}
	}
	adding := packing(false)
	mergeWith("merge "+k.name, packing(true), adding)
	return b.use(k.name, types.Bytes, adding, value)
}

func packSketch[S sketch](s S, out *vector.Vector, row int) {
	out.Strings[row] = out.Copy(vector.Borrow(s.pack(nil)))
}

// reading returns a kernel whose first argument is a packed sketch.
func (k sketchKind[S]) reading(result func(s S, out *vector.Vector, row int)) expr.Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		out.Zero(0)
		for row := range out.Len() {
			if !out.IsNull(row) {
				s := k.make()
				s.merge(vector.BorrowBytes(args[0].Strings[row]))
				result(s, out, row)
			}
		}
		return nil
	}
}

// sketches is a state with a sketch for each slot.
type sketches[S sketch] struct {
	sketchKind[S]
	merges bool // its rows are packed sketches
	class  vector.Class
	result func(s S, out *vector.Vector, row int)

	slots   []sketch // nil before the first value
	size    int
	scratch vector.Vector
	// waiting has the rows of many slots, until each has enough to be worth bringing its sketch into the cache.
	waiting slotLog
}

func (s *sketches[S]) Reset(n int) {
	clear(s.slots)
	s.slots = vector.Resized(s.slots, n)
	s.size = 0
	s.waiting.clear()
}

func (s *sketches[S]) Grow(n int) { s.slots = vector.Resized(s.slots, n) }

// open returns a slot's sketch, whose size the caller must add back.
func (s *sketches[S]) open(slot int32) sketch {
	if s.slots[slot] == nil {
		s.slots[slot] = s.make()
	} else {
		s.size -= s.slots[slot].bytes()
	}
	return s.slots[slot]
}

func (s *sketches[S]) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	in := args[0]
	if s.merges {
		return s.merger().Update(slots, args, nil)
	}
	if running != nil {
		running.Reset(s.class, len(slots))
	}
	keys := s.keys(in, &s.scratch)
	if running == nil && len(s.slots) > fastpath.Threshold(16, 1) && !s.needsValues && batchSketches.On() {
		const rowsEach, mostRows = 512, 1 << 18
		s.waiting.add(slots, keys, in)
		if len(s.waiting.values) >= min(rowsEach*len(s.slots), mostRows) {
			s.settle()
		}
		return nil
	}
	for from, to := 0, 0; from < len(slots); from = to {
		slot := slots[from]
		to = from + 1
		if !in.IsNull(from) {
			for running == nil && to < len(slots) && slots[to] == slot && !in.IsNull(to) {
				to++
			}
			each := s.open(slot)
			each.add(keys[from:to], in, from)
			s.size += each.bytes()
		}
		if running != nil {
			s.read(running, from, slot)
		}
	}
	return nil
}

var batchSketches = fastpath.New("feed sketches in batches")

// settle adds the rows that wait.
func (s *sketches[S]) settle() {
	if len(s.waiting.values) == 0 {
		return
	}
	s.waiting.sort(len(s.slots))
	for slot := range s.slots {
		if keys := s.waiting.of(slot); len(keys) > 0 {
			each := s.open(int32(slot))
			each.add(keys, nil, 0)
			s.size += each.bytes()
		}
	}
	s.waiting.clear()
}

func (s *sketches[S]) merger() Updater { return sketchMerger[S]{s} }

// sketchMerger gives sketches packed ones, whatever they take themselves.
type sketchMerger[S sketch] struct{ *sketches[S] }

func (s sketchMerger[S]) Update(slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	for i, slot := range slots {
		if !args[0].IsNull(i) {
			each := s.open(slot)
			each.merge(vector.BorrowBytes(args[0].Strings[i]))
			s.size += each.bytes()
		}
	}
	return nil
}

func (*sketches[S]) Keep([]int32, []*vector.Vector) {}

func (s *sketches[S]) read(out *vector.Vector, row int, slot int32) {
	if s.slots[slot] == nil {
		vector.Unpack(out, row, packedNull)
	} else {
		s.result(s.slots[slot].(S), out, row)
	}
}

func (s *sketches[S]) Read(slots []int32, out *vector.Vector) error {
	s.settle()
	out.Reset(s.class, len(slots))
	for i, slot := range slots {
		s.read(out, i, slot)
	}
	return nil
}

func (s *sketches[S]) Move(slot int, from State, fromSlot int) {
	source := from.(*sketches[S])
	source.settle()
	s.slots[slot] = source.slots[fromSlot]
}

func (s *sketches[S]) Bytes() int {
	return s.size + s.waiting.bytes() + (16+sketchOverhead)*len(s.slots)
}

// sketchOverhead is about the size of an empty sketch.
const sketchOverhead = 160

// hashes returns one for each value, which is the same in every process. Numbers of 64 bits never share one.
func hashes(values, scratch *vector.Vector) []int64 {
	scratch.Reset(vector.Int, values.Len())
	out := scratch.Ints
	switch values.Class() {
	case vector.Int:
		for i, n := range values.Ints {
			out[i] = mix(uint64(n))
		}
	case vector.Float:
		for i, x := range values.Floats {
			if math.IsNaN(x) {
				x = math.NaN()
			}
			out[i] = mix(math.Float64bits(x + 0))
		}
	case vector.Wide:
		for i, n := range values.Wides {
			out[i] = mix(n.LowBits() + uint64(mix(uint64(n.HighBits()))))
		}
	case vector.String:
		for i, text := range values.Strings {
			out[i] = int64(xxh3.HashString(text))
		}
	}
	return out
}

const goldenRatio = 0x9E3779B97F4A7C15

// mix is a step of SplitMix64.
func mix(n uint64) int64 {
	n += goldenRatio
	n = (n ^ n>>30) * 0xBF58476D1CE4E5B9
	n = (n ^ n>>27) * 0x94D049BB133111EB
	return int64(n ^ n>>31)
}

// unpacker is the rest of a packed sketch.
type unpacker []byte

func (u *unpacker) next(n int) []byte {
	first := (*u)[:n]
	*u = (*u)[n:]
	return first
}

func (u *unpacker) byte() byte  { return u.next(1)[0] }
func (u *unpacker) word() int64 { return int64(binary.LittleEndian.Uint64(u.next(8))) }

func (u *unpacker) number() int64 {
	n, size := binary.Uvarint(*u)
	u.next(size)
	return int64(n)
}

// item returns what [vector.Pack] wrote.
func (u *unpacker) item() []byte {
	_, _, rest := vector.CutItem(vector.Borrow(*u))
	return u.next(len(*u) - len(rest))
}
