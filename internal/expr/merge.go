package expr

import (
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Merging is what it takes to put an aggregate together from its results over parts of a group.
type Merging int

// The kinds of merging.
const (
	NotMerged     Merging = iota
	MergedExactly         // however the group is divided
	MergedRounded         // the same, but for the rounding of doubles
	MergedInOrder         // if each part is rows that follow each other, and the parts come in order
)

// Merging returns how a can be merged.
func (a *Aggregate) Merging() Merging {
	switch a.Name {
	case "count", "min", "max":
		return MergedExactly
	case "squares":
		return MergedRounded
	case "arg_min", "arg_max":
		return MergedInOrder
	case "first", "last":
		if len(a.Args) == 1 { // with a filter, a part's NULL may be a value or no row
			return MergedInOrder
		}
	case "sum":
		if a.Type.IsFloating() {
			return MergedRounded
		}
		return MergedExactly
	}
	return NotMerged
}

// Partials returns the types of what a part gives to be merged: its result, and perhaps more of its state.
func (a *Aggregate) Partials() []tuple.Type {
	switch a.Name {
	case "squares":
		return []tuple.Type{a.Type, tuple.Long, tuple.Double}
	case "arg_min", "arg_max":
		return []tuple.Type{a.Type, a.Args[1].Type}
	}
	return []tuple.Type{a.Type}
}

// Partial returns the i-th of [Aggregate.Partials] in each slot.
func (s *State) Partial(i int) *vector.Vector { return &s.vectors[i] }

// IdlePartials returns the partials of any part as constants, if every argument is NULL. Else it returns nil.
func (a *Aggregate) IdlePartials() (partials []*Expr) {
	var args []*vector.Vector
	for _, arg := range a.Args {
		if !arg.IsNull() {
			return nil
		}
		args = append(args, arg.Value)
	}
	state := a.NewState()
	if state.Grow(1); args == nil || state.Update([]int32{0}, args, nil) != nil {
		return nil
	}
	for i, t := range a.Partials() {
		partials = append(partials, Constant(t, state.Partial(i)))
	}
	return partials
}

// Merger returns the aggregate that merges parts, of which it reads the partials.
func (a *Aggregate) Merger(partials []*Expr) *Aggregate {
	merger := a.With(partials)
	switch {
	case a.Name == "count":
		merger.Name, merger.update = "sum", addCounts
	case a.Name == "sum" && !a.Type.IsFloating():
		merger.update = sumWides
	case a.Name == "squares":
		merger.update = mergeSquares
	}
	return merger
}

func addCounts(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newFolder[int64](s, running)
	for i, slot := range slots {
		f.values[slot] += args[0].Ints[i]
		f.record(i, slot)
	}
	return nil
}

// mergeSquares adds parts' squares, counts and means to those of [sumSquares], by Chan's formula.
func mergeSquares(s *State, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f, counts, means := newFolder[float64](s, running), s.vectors[1].Ints, s.vectors[2].Floats
	for i, slot := range slots {
		if count := args[1].Ints[i]; count > 0 {
			before, delta := float64(counts[slot]), args[2].Floats[i]-means[slot]
			counts[slot] += count
			shift := float64(delta * (float64(count) / float64(counts[slot])))
			means[slot] += shift
			if f.values[slot] += args[0].Floats[i]; before > 0 {
				f.values[slot] += float64(delta * shift * before)
			}
		}
		f.record(i, slot)
	}
	return nil
}
