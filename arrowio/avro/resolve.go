package avro

import (
	"slices"

	"github.com/pql/pql/internal/types"
)

// listLike returns a list or a map, as model is, of another element.
func listLike(model, element types.Type) types.Type {
	if model.IsMap() {
		pair, _ := element.Members()
		return types.MapOf(pair[0].Type, pair[1].Type)
	}
	return types.ListOf(element)
}

// resolve returns n with its structs read by name as those of the wanted type, which is Avro's schema resolution.
// Members that are not wanted are dropped, where a cast would refuse to lose them. Any other conversion is left to a cast.
func (n *node) resolve(wanted types.Type) *node {
	if n.typ.Equal(wanted) || !wanted.IsNested() || n.refusal != "" {
		return n
	}
	resolved := *n
	resolved.children = slices.Clone(n.children)
	members, isStruct := wanted.Members()
	element, isList := wanted.Element()
	switch {
	case n.encoding == asRecord && isStruct:
		resolved.resolveMembers(members)
	case n.encoding == asArray && isList && n.typ.IsMap() == wanted.IsMap():
		resolved.children[0] = n.children[0].resolve(element)
		resolved.typ = listLike(n.typ, resolved.children[0].typ)
	case n.encoding == asUnion && n.members == nil && n.typ.IsNested():
		i := slices.IndexFunc(n.children, func(branch *node) bool { return branch.encoding != asNull })
		resolved.children[i] = n.children[i].resolve(wanted)
		resolved.typ = resolved.children[i].typ
	}
	return &resolved
}

// resolveMembers makes a record give the named members, and NULL for those that it lacks.
func (n *node) resolveMembers(members types.Schema) {
	own := n.fields()
	n.members = make([]int, len(members))
	for i, member := range members {
		j := own.Index(member.Name)
		n.members[i] = j
		if j >= 0 {
			n.children[j] = n.children[j].resolve(member.Type)
			members[i].Type = n.children[j].typ
		}
	}
	n.typ = types.StructOf(members)
}
