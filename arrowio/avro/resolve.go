package avro

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// merged returns the type that holds the values of two files. Structs have the members of both.
func merged(a, b types.Type) (_ types.Type, ok bool) {
	aMembers, aIsStruct := a.Members()
	bMembers, bIsStruct := b.Members()
	aElement, aIsList := a.Element()
	bElement, bIsList := b.Element()
	switch {
	case a.Equal(b):
		return a, true
	case aIsStruct && bIsStruct:
		members, clash := mergedFields(aMembers, bMembers)
		return types.StructOf(members), clash == ""
	case aIsList && bIsList && a.IsMap() == b.IsMap():
		element, ok := merged(aElement, bElement)
		return listLike(a, element), ok
	}
	return expr.Common(a, b)
}

// mergedFields adds more to fields, and names any field that has no type for both.
func mergedFields(fields, more types.Schema) (_ types.Schema, clash string) {
	for i, field := range more {
		if i >= len(fields) || fields[i].Name != field.Name { // most files have the same order
			i = fields.Index(field.Name)
		}
		if i < 0 {
			fields = append(fields, field)
		} else if both, ok := merged(fields[i].Type, field.Type); ok {
			fields[i].Type = both
		} else {
			return fields, field.Name
		}
	}
	return fields, ""
}

// listLike returns a list or a map, as model is, of another element.
func listLike(model, element types.Type) types.Type {
	if pair, _ := element.Members(); model.IsMap() {
		return types.MapOf(pair[0].Type, pair[1].Type)
	}
	return types.ListOf(element)
}

// shapedAs returns n with its structs read by name as those of the wanted type. Any other conversion is left to a cast.
func (n *node) shapedAs(wanted types.Type) *node {
	if n.typ.Equal(wanted) || !wanted.IsNested() || n.refusal != "" {
		return n
	}
	shaped := *n
	shaped.children = slices.Clone(n.children)
	members, isStruct := wanted.Members()
	element, isList := wanted.Element()
	switch {
	case n.encoding == asRecord && isStruct:
		shaped.pickMembers(members)
	case n.encoding == asArray && isList && n.typ.IsMap() == wanted.IsMap():
		shaped.children[0] = n.children[0].shapedAs(element)
		shaped.typ = listLike(n.typ, shaped.children[0].typ)
	case n.encoding == asUnion && n.members == nil && n.typ.IsNested():
		i := slices.IndexFunc(n.children, func(branch *node) bool { return branch.encoding != asNull })
		shaped.children[i] = n.children[i].shapedAs(wanted)
		shaped.typ = shaped.children[i].typ
	}
	return &shaped
}

// pickMembers makes a record give the named members, and NULL for those that it lacks.
func (n *node) pickMembers(members types.Schema) {
	own := n.fields()
	n.members = make([]int, len(members))
	for i, member := range members {
		j := own.Index(member.Name)
		n.members[i] = j
		if j >= 0 {
			n.children[j] = n.children[j].shapedAs(member.Type)
			members[i].Type = n.children[j].typ
		}
	}
	n.typ = types.StructOf(members)
}
