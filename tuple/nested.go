package tuple

import (
	"slices"

	"github.com/pql/pql/tuple/vector"
)

// UnpackList returns the elements of all the lists in a vector, and where each list starts among them.
func UnpackList(element Type, lists *vector.Vector) (elements *vector.Vector, offsets []int32) {
	elements, offsets = vector.New(element.Class(), 0), make([]int32, lists.Len()+1)
	for i, packed := range lists.Strings {
		for packed != "" && !lists.IsNull(i) {
			elements.Resize(elements.Len() + 1)
			packed = vector.Unpack(elements, elements.Len()-1, packed)
		}
		offsets[i+1] = int32(elements.Len())
	}
	return elements, offsets
}

// UnpackStruct returns a vector for each member of the structs in a vector. Those of a NULL are NULL.
func UnpackStruct(members Schema, structs *vector.Vector) []*vector.Vector {
	columns, rest := make([]*vector.Vector, len(members)), slices.Clone(structs.Strings)
	for j, member := range members {
		columns[j] = vector.New(member.Type.Class(), len(rest))
		columns[j].AddNulls(structs)
		for i := range rest {
			if !structs.IsNull(i) {
				rest[i] = vector.Unpack(columns[j], i, rest[i])
			}
		}
	}
	return columns
}
