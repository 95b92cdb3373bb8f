package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var canonicalFunc = Implicit("canonical", Safe)

// Canonical returns e in a form whose equal values are stored alike, as 1 month and 30 days are not, nor
// [0.0] and [-0.0]. It returns e itself if they are already, or if it is a plain float, which sorts and hashes as one zero.
func Canonical(e *Expr) *Expr {
	if e.Type.IsFloating() {
		return e
	}
	return Normalized(e)
}

// Normalized is [Canonical] for floats too.
func Normalized(e *Expr) *Expr {
	t := e.Type
	if e.Func == canonicalFunc || !HasVariants(t) {
		return e
	}
	return canonicalFunc.Apply(t, func(out *vector.Vector, args []*vector.Vector) error {
		for i := range out.Len() {
			out.Set(i, args[0], i)
			if !out.IsNull(i) {
				makeCanonical(t, out, i)
			}
		}
		return nil
	}, e)
}

// AsGiven undoes [Canonical].
func (e *Expr) AsGiven() *Expr { return cmp.Or(e.argumentOf(canonicalFunc), e) }

// HasVariants reports whether equal values of a type can differ.
func HasVariants(t types.Type) bool {
	if element, ok := t.Element(); ok {
		return HasVariants(element)
	}
	members, _ := t.Members()
	return t.IsFloating() || t.Kind == types.KindInterval || slices.ContainsFunc(members, func(f types.Field) bool { return HasVariants(f.Type) })
}

func makeCanonical(t types.Type, v *vector.Vector, row int) {
	element, isList := t.Element()
	members, isStruct := t.Members()
	switch {
	case t.Kind == types.KindInterval:
		v.Wides[row] = vector.Elapsed(v.Wides[row].HighBits())
	case t.IsFloating():
		v.Floats[row] += 0
		if v.Floats[row] != v.Floats[row] {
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
			rest = vector.Unpack(item, 0, rest)
			if !item.IsNull(0) {
				makeCanonical(element, item, 0)
			}
			packed = vector.Pack(packed, item, 0)
		}
		v.Strings[row] = vector.Borrow(packed)
	}
}

var storedFunc, restoredFunc = Implicit("as stored", Safe), Implicit("restored", Safe)

// Stored returns e as a type whose values are equal only if they are stored alike, as 0.0 and -0.0 are not.
func Stored(e *Expr) *Expr {
	switch {
	case !HasVariants(e.Type):
		return e
	case e.Func == restoredFunc:
		return e.Args[0]
	case e.Type.IsFloating():
		return storedFunc.Apply(types.Long, map1(func(x float64) int64 { return int64(math.Float64bits(x)) }), e)
	case e.Type.Class() == vector.Wide:
		return storedFunc.Apply(types.Decimal(types.MaxPrecision, 0), unchanged, e)
	}
	return storedFunc.Apply(types.String, unchanged, e)
}

// Restored undoes [Stored] for a value of the type t.
func Restored(stored *Expr, t types.Type) *Expr {
	switch {
	case !HasVariants(t):
		return stored
	case t.IsFloating():
		return restoredFunc.Apply(t, map1(func(bits int64) float64 { return math.Float64frombits(uint64(bits)) }), stored)
	}
	return restoredFunc.Apply(t, unchanged, stored)
}

func unchanged(out *vector.Vector, args []*vector.Vector) error {
	copy(out.Wides, args[0].Wides)
	copy(out.Strings, args[0].Strings)
	return nil
}
