package expr

import (
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

var (
	listFunc   = &Function{Name: "list", Traits: SeesNulls}
	structFunc = &Function{Name: "struct", Traits: SeesNulls}
)

// MakeList returns the list of some values of one type.
func MakeList(elements []*Expr) *Expr {
	return listFunc.Apply(tuple.ListOf(elements[0].Type), packArguments, elements...)
}

// MakeStruct returns a struct with one of some values under each name.
func MakeStruct(names []string, values ...*Expr) *Expr {
	members := make(tuple.Schema, len(names))
	for i, name := range names {
		members[i] = tuple.Field{Name: name, Type: values[i].Type}
	}
	return structFunc.Apply(tuple.StructOf(members), packArguments, values...)
}

func packArguments(out *vector.Vector, args []*vector.Vector) error {
	for i := range out.Strings {
		packed := out.Room(16 * len(args))
		for _, arg := range args {
			packed = vector.Pack(packed, arg, i)
		}
		out.Strings[i] = out.Keep(packed)
	}
	return nil
}

// Unify converts values to the type in which they meet.
func Unify(values []*Expr) error {
	_, err := unify(values)
	for i, value := range values {
		values[i] = Settled(value)
	}
	return err
}
