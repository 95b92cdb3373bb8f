package aggregate

import (
	"context"
	"math/bits"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/vector"
)

// Updater is the part of a [State] that takes rows.
type Updater interface {
	// Update adds row i of args to slot slots[i], in order. Unless running is nil, it becomes the result
	// after each row. The state's strings may point into args until the next Keep.
	Update(slots []int32, args []*vector.Vector, running *vector.Vector) error
	// Keep copies what the last Update took from the same rows.
	Keep(slots []int32, args []*vector.Vector)
}

// State is an aggregate's state for several groups, each in a numbered slot. It is for one goroutine.
type State interface {
	Updater
	// Reset leaves n slots that have seen no rows, and Grow adds such slots, up to n in all.
	Reset(n int)
	Grow(n int)
	// Read makes out the result of each listed slot. It is valid until the state changes.
	Read(slots []int32, out *vector.Vector) error
	// Move gives a slot, for good, what a slot of another state has. That one must not be updated again.
	Move(slot int, from State, fromSlot int)
	// Bytes returns about the memory in use.
	Bytes() int
}

// Memory is where states that grow with their rows find room.
type Memory interface {
	// TryHold asks for bytes, and Release gives them back.
	TryHold(bytes int64) bool
	Release(bytes int64)
	// Spill puts data on disk, and returns the function that reads it into a buffer.
	Spill(ctx context.Context, data []byte) (read func(buffer []byte) ([]byte, error), err error)
}

// NewState returns a state with no slots. Only one that is not of fixed size needs ctx and memory. One that [Aggregate.Collects] gives no running results.
func (a *Aggregate) NewState(ctx context.Context, memory Memory) State {
	switch {
	case a.whole != nil:
		return gatheredBag{newBag(ctx, a.whole, memory, newNumberCodec(a.whole))}
	case a.single:
		return newBag(ctx, a, memory, newNumberCodec(a))
	case a.Collects():
		return newBag(ctx, a, memory, newRowCodec(a))
	case a.newHolding != nil:
		return a.newHolding(a, memory)
	}
	return a.newState(a)
}

// NewMergingState returns a state for part of a group, and if a is mergeable, a way into it for the arguments of [Aggregate.Merging].
func (a *Aggregate) NewMergingState() (state State, merger Updater) {
	if !a.IsMergeable() {
		return a.NewState(context.Background(), unlimitedMemory{}), nil
	}
	state = a.newState(a)
	if own, ok := state.(interface{ merger() Updater }); ok {
		return state, own.merger()
	}
	merging := a.Merging(expr.Column(0, "", a.Type))
	same := merging.newState(merging).(*columns)
	same.vectors = state.(*columns).vectors
	return state, same
}

// unlimitedMemory refuses nothing, since the caller watches [State.Bytes]. No such state spills.
type unlimitedMemory struct{ Memory }

func (unlimitedMemory) TryHold(int64) bool { return true }
func (unlimitedMemory) Release(int64)      {}

// columns is a state of a few values for each slot. The first is the result, unless it packs all as a struct.
type columns struct {
	vectors      []vector.Vector
	update       update
	startsAtZero bool
	packs        bool
	// tookNothing is set by an update that knows that it kept no string of its rows.
	tookNothing bool

	present present[int64]
}

// update is [State.Update]. running starts with its size, and no NULLs.
type update func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error

func newColumns(u update, classes ...vector.Class) *columns {
	s := &columns{update: u, vectors: make([]vector.Vector, len(classes))}
	for i, class := range classes {
		s.vectors[i].Reset(class, 0)
	}
	return s
}

// inColumns makes states whose first column has the aggregate's type.
func inColumns(u update, more ...vector.Class) func(*Aggregate) State {
	return func(a *Aggregate) State {
		s := newColumns(u, append([]vector.Class{a.Type.Class()}, more...)...)
		s.startsAtZero = a.counts
		return s
	}
}

func (s *columns) result() *vector.Vector { return &s.vectors[0] }

func (s *columns) Reset(n int) {
	for i := range s.vectors {
		s.vectors[i].Reset(s.vectors[i].Class(), 0)
	}
	s.Grow(n)
}

func (s *columns) Grow(n int) {
	old := s.result().Len()
	if n == old {
		return
	}
	for i := range s.vectors {
		if n > 2*vector.BatchRows && bits.Len(uint(n)) > bits.Len(uint(old)) {
			s.vectors[i].Resize(1 << bits.Len(uint(n))) // Go would grow it by a quarter at a time
		}
		s.vectors[i].Resize(n)
		if s.startsAtZero {
			s.vectors[i].Zero(old)
		} else {
			s.vectors[i].Clear(old)
		}
	}
}

func (s *columns) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	switch {
	case running != nil && s.packs:
		running.Reset(vector.String, len(slots))
	case running != nil:
		running.Reset(s.result().Class(), len(slots))
	}
	for i := range s.vectors {
		s.vectors[i].Touch(slots)
	}
	return s.update(s, slots, args, running)
}

// Keep is for states whose columns each take from the argument at their place.
func (s *columns) Keep(slots []int32, args []*vector.Vector) {
	for j := range min(len(s.vectors), len(args)) {
		held := &s.vectors[j]
		for i := 0; held.Class() == vector.String && args[j].Class() == vector.String && !s.tookNothing && i < len(slots); i++ {
			if text := held.Strings[slots[i]]; vector.SameString(text, args[j].Strings[i]) {
				held.Strings[slots[i]] = held.Copy(text)
			}
		}
	}
}

func (s *columns) Read(slots []int32, out *vector.Vector) error {
	if !s.packs {
		out.Take(s.result(), slots)
		return nil
	}
	out.Reset(vector.String, len(slots))
	for i, slot := range slots {
		s.pack(out, i, int(slot))
	}
	return nil
}

// pack sets a row to all of a slot's values, or to NULL if the last is.
func (s *columns) pack(out *vector.Vector, row, slot int) {
	packed := out.Room(64)
	for i := range s.vectors {
		packed = vector.Pack(packed, &s.vectors[i], slot)
	}
	out.Strings[row] = out.Keep(packed)
	out.SetNullIf(row, s.vectors[len(s.vectors)-1].IsNull(slot))
}

func (s *columns) Move(slot int, from State, fromSlot int) {
	for i := range s.vectors {
		v := &s.vectors[i]
		v.Set(slot, &from.(*columns).vectors[i], fromSlot)
		if v.Class() == vector.String {
			v.Strings[slot] = strings.Clone(v.Strings[slot])
		}
	}
}

func (s *columns) Bytes() (total int) {
	for i := range s.vectors {
		total += s.vectors[i].Kept() + s.vectors[i].Class().Bytes()*s.vectors[i].Len()*3/2 // they grow by doubling
	}
	return total
}

// typed is a view of a result and its running copy.
type typed[T vector.Element] struct {
	result, running *vector.Vector
	values, trace   []T
}

func newTyped[T vector.Element](s *columns, running *vector.Vector) typed[T] {
	f := typed[T]{result: s.result(), running: running, values: vector.Values[T](s.result())}
	if running != nil {
		f.trace = vector.Values[T](running)
	}
	return f
}

func (f *typed[T]) set(slot int32, value T) {
	f.values[slot] = value
	f.result.SetValid(int(slot))
}

// record notes a slot's result after row i.
func (f *typed[T]) record(i int, slot int32) {
	if f.running != nil {
		f.trace[i] = f.values[slot]
		if f.result.IsNull(int(slot)) {
			f.running.SetNull(i)
		}
	}
}
