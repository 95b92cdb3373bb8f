package govalue

import (
	"reflect"
	"slices"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// mapForm is that of a Go map. One with strings for keys also suits a struct.
type mapForm struct {
	goType     reflect.Type
	key, value *mapping
}

// entryOf returns the type of a map's entries, and their key and value.
func entryOf(t types.Type) (entry types.Type, parts types.Schema) {
	entry, _ = t.Element()
	parts, _ = entry.Members()
	return entry, parts
}

func (f mapForm) decoder(from source) decoder {
	if members, ok := from.Members(); ok && f.key.goType.Kind() == reflect.String {
		return decodeStructs(members, f.columnsDecoder(from.name, members))
	}
	if !from.IsMap() {
		return nil
	}
	entry, parts := entryOf(from.Type)
	classes := parts.Classes()
	decodeKeys := f.key.decoder(from.part(".key", parts[0].Type))
	decodeValues := f.value.decoder(from.part(".value", parts[1].Type))
	var maps, pairs unpacker
	return func(dst cells, v *vector.Vector, first int) error {
		entries, offsets, err := maps.elements(v, first, dst.len, entry)
		if err != nil {
			return err
		}
		columns, err := pairs.members(entries, 0, entries.Len(), classes)
		if err != nil {
			return err
		}
		keys, values := newCells(f.key.goType, entries.Len()), newCells(f.value.goType, entries.Len())
		if err := decodeKeys(keys, columns[0], 0); err != nil {
			return err
		}
		if err := decodeValues(values, columns[1], 0); err != nil {
			return err
		}
		for i := range dst.len {
			start, end := int(offsets[i]), int(offsets[i+1])
			if !f.fill(f.make(dst, i, end-start), keys.slice(start, end), values.slice(start, end)) {
				return from.misfit(v, first+i)
			}
		}
		return nil
	}
}

// make sets a cell to a new map, and returns that.
func (f mapForm) make(dst cells, i, size int) reflect.Value {
	made := reflect.MakeMapWithSize(f.goType, size)
	dst.pointer(f.goType, i).Elem().Set(made)
	return made
}

// fill reports whether the map could take all the entries.
func (f mapForm) fill(into reflect.Value, keys, values cells) bool {
	for i := range keys.len {
		key := keys.pointer(f.key.goType, i).Elem()
		if key.Kind() != reflect.String && !key.Comparable() {
			return false
		}
		into.SetMapIndex(key, values.pointer(f.value.goType, i).Elem())
	}
	return into.Len() == keys.len
}

// names returns those of some fields as keys.
func (f mapForm) names(fields types.Schema) []reflect.Value {
	keys := make([]reflect.Value, len(fields))
	for i, field := range fields {
		keys[i] = reflect.ValueOf(field.Name).Convert(f.key.goType)
	}
	return keys
}

// columnsDecoder makes a map of each row, with the names of the fields for keys.
func (f mapForm) columnsDecoder(owner string, fields types.Schema) columnsDecoder {
	keys := f.names(fields)
	decoders := make([]decoder, len(fields))
	for i, field := range fields {
		decoders[i] = f.value.decoder(source{name: owner + "." + field.Name, Type: field.Type})
	}
	return func(dst cells, columns []*vector.Vector, first int) error {
		for i := range dst.len {
			f.make(dst, i, len(fields))
		}
		for j, decode := range decoders {
			values := newCells(f.value.goType, dst.len)
			if err := decode(values, columns[j], first); err != nil {
				return err
			}
			for i := range dst.len {
				dst.pointer(f.goType, i).Elem().SetMapIndex(keys[j], values.pointer(f.value.goType, i).Elem())
			}
		}
		return nil
	}
}

func (f mapForm) encoder(to target) encoder {
	if members, ok := to.Type.Members(); ok && f.key.goType.Kind() == reflect.String {
		return f.structEncoder(to, members)
	}
	if !to.Type.IsMap() {
		return nil
	}
	_, parts := entryOf(to.Type)
	keyTarget := to.part(".key", parts[0].Type)
	keyTarget.NotNull = true
	encodeKey, encodeValue := f.key.encoder(keyTarget), f.value.encoder(to.part(".value", parts[1].Type))
	key, value := newCells(f.key.goType, 1), newCells(f.value.goType, 1)
	var entries mapEntries
	var each reflect.MapIter
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		given := src.pointer(f.goType, i).Elem()
		entries.keys.Reset(parts[0].Type.Class(), given.Len())
		entries.values.Reset(parts[1].Type.Class(), given.Len())
		each.Reset(given)
		for j := 0; each.Next(); j++ {
			key.pointer(f.key.goType, 0).Elem().SetIterKey(&each)
			value.pointer(f.value.goType, 0).Elem().SetIterValue(&each)
			if err := encodeKey(key, &entries.keys, j); err != nil {
				return err
			}
			if err := encodeValue(value, &entries.values, j); err != nil {
				return err
			}
		}
		if !entries.pack(v, row) {
			return to.misfit().WithHint("two of its keys are the same as %s, so give the keys a type that keeps them apart", parts[0].Type)
		}
		return nil
	})
}

// mapEntries is those of one map, with the working memory to pack them.
type mapEntries struct {
	keys, values  vector.Vector
	order         []int32
	entry, packed []byte
}

// pack sets a row to the entries in the order of their keys, so that equal maps are equal values. It reports whether the keys differ.
func (e *mapEntries) pack(v *vector.Vector, row int) bool {
	compare := func(a, b int32) int { return e.keys.Compare(int(a), &e.keys, int(b)) }
	e.order = append(e.order[:0], vector.Ascending(e.keys.Len())...)
	slices.SortFunc(e.order, compare)
	e.packed = e.packed[:0]
	for i, place := range e.order {
		if i > 0 && compare(e.order[i-1], place) == 0 {
			return false
		}
		e.entry = vector.Pack(e.entry[:0], &e.keys, int(place))
		e.entry = vector.Pack(e.entry, &e.values, int(place))
		e.packed = vector.PackString(e.packed, vector.Borrow(e.entry))
	}
	v.Strings[row] = v.Copy(vector.Borrow(e.packed))
	return true
}

// structEncoder gives each member the value of its name, or NULL if there is none. A key that names no member does not fit.
func (f mapForm) structEncoder(to target, members types.Schema) encoder {
	keys := f.names(members)
	encoders := make([]encoder, len(members))
	for i, member := range members {
		encoders[i] = f.value.encoder(to.part("."+member.Name, member.Type))
	}
	value := newCells(f.value.goType, 1)
	var item vector.Vector
	var packed []byte
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		given := src.pointer(f.goType, i).Elem()
		unused := given.Len()
		packed = packed[:0]
		for j, encode := range encoders {
			found := given.MapIndex(keys[j])
			if !found.IsValid() {
				packed = vector.PackNull(packed)
				continue
			}
			unused--
			value.pointer(f.value.goType, 0).Elem().Set(found)
			item.Reset(members[j].Type.Class(), 1)
			if err := encode(value, &item, 0); err != nil {
				return err
			}
			packed = vector.Pack(packed, &item, 0)
		}
		if unused > 0 {
			return to.misfit()
		}
		v.Strings[row] = v.Copy(vector.Borrow(packed))
		return nil
	})
}
