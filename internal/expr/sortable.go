package expr

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// A nested value sorts by its sort form, which is that of each of its items in turn:
//
//	NULL             1
//	a number         2, and its bytes, high first and arranged to sort
//	text             2, its bytes with 0 as 0 255, and 0 0
//	list or struct   2, its items, and 0
//
// So [1] is 2 2 0x80…1 0, and comes before [1, NULL], which has a 1 in place of that last 0.

var sortableFunc, unsortedFunc = Implicit("sort form", Safe), Implicit("from sort form", Safe)

// Sortable returns e as a type whose stored values have its order. For a nested value, that is its sort
// form, followed by the value itself and its size.
func Sortable(e *Expr) *Expr {
	t := e.Type
	if !t.IsNested() {
		return e
	}
	return sortableFunc.Apply(types.Bytes, Each(func(out *vector.Vector, args []*vector.Vector, row int) (string, error) {
		packed := args[0].Strings[row]
		form := appendPartsInSortForm(out.Room(3*len(packed)+8), t, packed)
		return out.Keep(binary.BigEndian.AppendUint32(append(form, packed...), uint32(len(packed)))), nil
	}), Canonical(e))
}

// Unsorted undoes [Sortable] for a value of the type t.
func Unsorted(sortable *Expr, t types.Type) *Expr {
	if !t.IsNested() {
		return sortable
	}
	return unsortedFunc.Apply(t, Each(func(_ *vector.Vector, args []*vector.Vector, row int) (string, error) {
		all := args[0].Strings[row]
		end := len(all) - 4
		return all[end-int(binary.BigEndian.Uint32(vector.BorrowBytes(all[end:]))) : end], nil
	}), sortable)
}

func appendPartsInSortForm(dst []byte, t types.Type, packed string) []byte {
	part, _ := t.Element()
	members, isStruct := t.Members()
	for item := range items(packed) {
		if isStruct {
			part, members = members[0].Type, members[1:]
		}
		dst = appendSortForm(dst, part, item)
	}
	return append(dst, 0)
}

// appendSortForm appends that of the first of some items. Equal values have equal forms.
func appendSortForm(dst []byte, t types.Type, packed string) []byte {
	const sign = 1 << 63
	item, null, _ := vector.CutItem(packed)
	if null {
		return append(dst, 1)
	}
	dst = append(dst, 2)
	word := func(at int) uint64 { return binary.LittleEndian.Uint64(vector.BorrowBytes(item[at:])) }
	switch class := t.Class(); {
	case t.IsNested():
		return appendPartsInSortForm(dst, t, item)
	case class == vector.String:
		return append(append(dst, strings.ReplaceAll(item, "\x00", "\x00\xff")...), 0, 0)
	case class == vector.Int:
		return binary.BigEndian.AppendUint64(dst, word(0)^sign)
	case class == vector.Float:
		return binary.BigEndian.AppendUint64(dst, uint64(exactPair(math.Float64frombits(word(0)), 0).HighBits())^sign)
	case t.Kind == types.KindInterval:
		return binary.BigEndian.AppendUint64(dst, word(8)^sign)
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, word(8)^sign), word(0))
}
