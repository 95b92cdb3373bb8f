package expr

import (
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Member returns a struct's field.
func Member(of *Expr, name string) (*Expr, error) {
	if of.Type.Kind == types.KindJSON {
		return jsonMember(of, name), nil
	}
	members, ok := of.Type.Members()
	if !ok {
		return nil, typeError("%s is %s, which has no fields", brief(of), Article(of.Type))
	}
	index := members.Index(name)
	if index < 0 {
		return nil, typeError("%s has no field %s", brief(of), name).SuggestName(name, members.Names())
	}
	return MemberAt(of, index), nil
}

// MemberAt returns a struct's field by its place, from 0.
func MemberAt(of *Expr, index int) *Expr {
	members, _ := of.Type.Members()
	t := members[index].Type
	e := &Expr{Op: OpCall, Func: memberFunc, Args: []*Expr{of, Constant(types.String, vector.Of(members[index].Name))}}
	e.extractsPart(t, func() partReader {
		return func(parts *vector.Parts, _ *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
			return parts.Member(args[0], index, t.Class())
		}
	})
	return e.sealed()
}

var memberFunc = &Function{Name: "field"}

// jsonMember is NULL where a value is no object, or lacks the key.
func jsonMember(of *Expr, key string) *Expr {
	return memberFunc.Apply(types.JSON, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		value := scalar.JSONMember(scalar.TrimJSON(args[0].Strings[i]), key)
		out.SetNullIf(i, value == "" || value == "null")
		return value, nil
	}), of, Constant(types.String, vector.Of(key)))
}
