package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Canonical returns e in a form whose equal values are stored alike, as 1 month and 30 days are not, nor
// [0.0] and [-0.0]. It returns e itself if they are already.
func Canonical(e *Expr) *Expr {
	t := e.Type
	if e.Name == "canonical" && e.Op == OpCall || t.IsFloating() || !hasVariants(t) {
		return e
	}
	canonical := &Expr{Op: OpCall, Name: "canonical", Args: []*Expr{e}}
	canonical.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
		for i := range out.Len() {
			if out.Set(i, args[0], i); !out.IsNull(i) {
				makeCanonical(t, out, i)
			}
		}
		return nil
	})
	return canonical.measured()
}

func hasVariants(t tuple.Type) bool {
	if element, ok := t.Element(); ok {
		return hasVariants(element)
	}
	members, _ := t.Members()
	return t.IsFloating() || t.Kind == tuple.KindInterval || slices.ContainsFunc(members, func(f tuple.Field) bool { return hasVariants(f.Type) })
}

func makeCanonical(t tuple.Type, v *vector.Vector, row int) {
	element, isList := t.Element()
	members, isStruct := t.Members()
	switch {
	case t.Kind == tuple.KindInterval:
		v.Wides[row] = decimal128.New(v.Wides[row].HighBits(), 0)
	case t.IsFloating():
		if v.Floats[row] += 0; v.Floats[row] != v.Floats[row] {
			v.Floats[row] = math.NaN()
		}
	case isList || isStruct:
		var packed []byte
		item := new(vector.Vector)
		for i, rest := 0, v.Strings[row]; rest != ""; i++ {
			if isStruct {
				element = members[i].Type
			}
			item.Reset(element.Class(), 1)
			if rest = vector.Unpack(item, 0, rest); !item.IsNull(0) {
				makeCanonical(element, item, 0)
			}
			packed = vector.Pack(packed, item, 0)
		}
		v.Strings[row] = vector.Borrow(packed)
	}
}
