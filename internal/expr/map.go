package expr

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// A map is a list of entries, which are structs of these members.
const keyMember, valueMember = 0, 1

func init() {
	register("Lists",
		&Function{Name: "map", Least: 2, Most: 2, Risk: Fails, Bind: bindMap,
			Signature: "(list<k>, list<x>) → map<k, x>", Help: "a map, also written MAP {k: x, …}", Example: `map(['a'], [1]) → {"a":1}`},
		&Function{Name: "map_keys", Least: 1, Most: 1, Bind: bindMapPart(keyMember),
			Signature: "(map<k, x>) → list<k>", Help: "its keys", Example: "map_keys(MAP {1: 'a', 2: 'b'}) → [1,2]"},
		&Function{Name: "map_values", Least: 1, Most: 1, Bind: bindMapPart(valueMember),
			Signature: "(map<k, x>) → list<x>", Help: "its values", Example: "map_values(MAP {'a': 1}) → [1]"},
	)
}

// partOfEntries returns what stands for each key or each value of a map.
func partOfEntries(of *Expr, member int) *Expr { return MemberAt(elementOf(of), member) }

func bindMapLookup(e *Expr) error {
	keys := partOfEntries(e.Args[0], keyMember)
	result := partOfEntries(e.Args[0], valueMember).Type
	if err := e.seeks(keys); err != nil {
		return err
	}
	e.readsElements(result, func() listKernel {
		s := searcher{keys: newElementReader(e.body)}
		var parts vector.Parts
		var gathered vector.Vector
		return func(out *vector.Vector, in lists, args []*vector.Vector) error {
			found, err := s.search(in, args[1])
			if err != nil {
				return err
			}
			values, err := parts.Member(in.elements, valueMember, result.Class())
			if err == nil {
				values, err = values.Select(found, &gathered)
			}
			if err == nil {
				out.Take(values, vector.Ascending(len(found)))
			}
			return err
		}
	})
	return nil
}

func bindMap(e *Expr) error {
	key, keyErr := e.element(0)
	value, valueErr := e.element(1)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return err
	}
	e.Type = types.MapOf(key, value)
	list := e.Args[0].Type
	sortKey := sortKeyOf(e.Args[0])
	e.newKernel = func() Kernel {
		return (&mapBuilder{list: list, class: key.Class(), keys: newElementReader(sortKey)}).build
	}
	return nil
}

// mapBuilder pairs a list of keys with one of values.
type mapBuilder struct {
	list  types.Type   // of the keys
	class vector.Class // of a key
	keys  *elementReader

	parts vector.Parts
	rows  []int32
	entry []byte
}

func (b *mapBuilder) build(out *vector.Vector, args []*vector.Vector) error {
	elements, offsets, err := b.parts.Elements(args[0], b.class)
	if err != nil {
		return err
	}
	keys, err := b.keys.read(lists{elements, offsets})
	if err != nil {
		return err
	}
	order := orderOf(keys)
	for row := range out.Strings {
		out.Strings[row] = ""
		if out.IsNull(row) {
			continue
		}
		from, to := offsets[row], offsets[row+1]
		rests := [...]string{args[0].Strings[row], args[1].Strings[row]}
		if count := countItems(rests[valueMember]); count != int64(to-from) {
			return dataError("a map needs as many keys as values, not %d and %d", to-from, count)
		}
		if !b.allDiffer(keys, from, to, order) {
			return dataError("the keys of a map must differ and not be NULL, but are %s", scalar.Show(b.list, args[0], row))
		}
		packed := out.Room(len(rests[keyMember]) + len(rests[valueMember]) + 2*int(to-from))
		for rests[keyMember] != "" {
			b.entry = moveFirstItems(b.entry[:0], rests[:])
			packed = vector.PackString(packed, vector.Borrow(b.entry))
		}
		out.Strings[row] = out.Keep(packed)
	}
	return nil
}

func (b *mapBuilder) allDiffer(keys *vector.Vector, from, to int32, order elementOrder) bool {
	b.rows = appendPresent(b.rows[:0], keys, from, to)
	order.sort(b.rows)
	return len(slices.CompactFunc(b.rows, func(a, b int32) bool { return order(a, b) == 0 })) == int(to-from)
}

func bindMapPart(member int) func(*Expr) error {
	return func(e *Expr) error {
		if e.Args[0].Type.Kind == types.KindNull {
			return e.become(Null(types.ListOf(types.Null)), nil)
		}
		if !e.Args[0].Type.IsMap() {
			return typeError("%s needs a map, but %s is %s", e.title(), brief(e.Args[0]), Article(e.Args[0].Type))
		}
		part := partOfEntries(e.Args[0], member)
		e.readsElements(types.ListOf(part.Type), func() listKernel {
			reader := newElementReader(part)
			return func(out *vector.Vector, in lists, _ []*vector.Vector) error {
				elements, err := reader.read(in)
				if err == nil {
					out.PackLists(elements, in.offsets)
				}
				return err
			}
		})
		return nil
	}
}
