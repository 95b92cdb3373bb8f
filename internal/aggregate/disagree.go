package aggregate

import "github.com/pql/pql/internal/vector"

func disagreeing(class vector.Class) *primitive {
	updates := [...]update{disagree[int64], disagree[float64], disagree[vector.Int128], disagree[string]}
	return &primitive{newState: inColumns(updates[class], class)}
}

// disagree is NULL before a group's first row, and then whether any row has differed from that one.
func disagree[T vector.Element](s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newTyped[int64](s, running)
	in := args[0]
	first := &s.vectors[1]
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
