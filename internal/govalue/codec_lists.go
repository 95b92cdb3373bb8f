package govalue

import (
	"reflect"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// unpacker takes lists or structs apart. What it returns is valid until its next call.
type unpacker struct {
	parts vector.Parts
	rows  vector.Vector
}

// elements returns those of n lists, and where each list starts among them and the last ends.
func (u *unpacker) elements(v *vector.Vector, first, n int, element types.Type) (*vector.Vector, []int32, error) {
	u.rows.View(v, first, first+n)
	return u.parts.Elements(&u.rows, element.Class())
}

// members returns those of n structs.
func (u *unpacker) members(v *vector.Vector, first, n int, classes []vector.Class) ([]*vector.Vector, error) {
	u.rows.View(v, first, first+n)
	return u.parts.Members(&u.rows, classes)
}

// listForm is that of a slice or an array.
type listForm struct {
	goType  reflect.Type
	element *mapping
}

func (f listForm) decoder(from source) decoder {
	element, ok := from.Element()
	if !ok {
		return nil
	}
	decode := f.element.decoder(from.part("[]", element))
	backing := slab{of: f.element.goType}
	var lists unpacker
	return func(dst cells, v *vector.Vector, first int) error {
		elements, offsets, err := lists.elements(v, first, dst.len, element)
		if err != nil {
			return err
		}
		if f.goType.Kind() == reflect.Slice {
			all := backing.take(int(offsets[dst.len]))
			for i := range dst.len {
				dst.setSlice(i, all.slice(int(offsets[i]), int(offsets[i+1])))
			}
			return decode(all, elements, 0)
		}
		for i := 0; i < dst.len && err == nil; i++ {
			if int(offsets[i+1]-offsets[i]) != f.goType.Len() {
				return from.misfit(v, first+i)
			}
			err = decode(dst.arrayElements(i, f.goType), elements, int(offsets[i]))
		}
		return err
	}
}

func (f listForm) encoder(to target) encoder {
	element, ok := to.Type.Element()
	if !ok {
		return nil
	}
	encode := f.element.encoder(to.part("[]", element))
	var elements vector.Vector
	var packed []byte
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		list := f.elements(src, i)
		elements.Reset(element.Class(), list.len)
		if err := encode(list, &elements, 0); err != nil {
			return err
		}
		packed = packed[:0]
		for j := range list.len {
			packed = vector.Pack(packed, &elements, j)
		}
		v.Strings[row] = v.Copy(vector.Borrow(packed))
		return nil
	})
}

func (f listForm) elements(lists cells, i int) cells {
	if f.goType.Kind() == reflect.Array {
		return lists.arrayElements(i, f.goType)
	}
	return lists.sliceElements(i, f.element.goType.Size())
}

type byteArrayForm struct{ goType reflect.Type }

func (f byteArrayForm) decoder(from source) decoder {
	if !hasBytes(from.Type) || from.Kind == types.KindJSON {
		return nil
	}
	return func(dst cells, v *vector.Vector, first int) error {
		for i, value := range v.Strings[first : first+dst.len] {
			if len(value) != f.goType.Len() {
				return from.misfit(v, first+i)
			}
			copy(dst.arrayElements(i, f.goType).bytes(), value)
		}
		return nil
	}
}

func (f byteArrayForm) encoder(to target) encoder {
	if !hasBytes(to.Type) || to.Type.Kind == types.KindJSON {
		return nil
	}
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		if !setText(&to.Type, v, row, vector.Borrow(src.arrayElements(i, f.goType).bytes())) {
			return to.misfit()
		}
		return nil
	})
}
