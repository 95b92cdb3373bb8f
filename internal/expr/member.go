package expr

import (
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Member returns a struct's field.
func Member(of *Expr, name string) (*Expr, error) {
	if of.Type.Kind == tuple.KindJSON {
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
	return memberFunc.Apply(members[index].Type, func(out *vector.Vector, args []*vector.Vector) error {
		out.Clear(0)
		for i, packed := range args[0].Strings {
			if args[0].IsNull(i) {
				continue
			}
			for range index {
				_, _, packed = vector.CutItem(packed)
			}
			out.SetValid(i)
			vector.Unpack(out, i, packed)
		}
		return nil
	}, of, Constant(tuple.String, vector.Of(members[index].Name))), nil
}

var memberFunc = &Function{Name: "field"}

// jsonMember is NULL where a value is no object, or lacks the key.
func jsonMember(of *Expr, key string) *Expr {
	return memberFunc.Apply(tuple.JSON, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		value, found := scalar.JSONMember(args[0].Strings[i], key)
		out.SetNullIf(i, !found || value == "null")
		return value, nil
	}), of, Constant(tuple.String, vector.Of(key)))
}
