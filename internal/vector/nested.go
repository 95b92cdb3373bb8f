package vector

import "slices"

// Nested is a [Deferred] column of structs or lists as Arrow has it: a shape, and a child column for each member or
// for the elements. A map is a list of structs. Reading a member or the elements touches no other child, and copies nothing.
// The whole values are packed only for an operator that must hold them in rows.
type Nested struct {
	Children []Deferred
	IsList   bool
	// NeedsShape is set if no child can be read before the shape is known. If not, a struct's members are NULL wherever it is.
	NeedsShape bool
	// Shape is called only if it is needed, and perhaps several times.
	Shape func() (*Shape, error)

	parts  []part // working memory, by child
	values []*Vector
}

// Shape is what a nested column has besides its children.
type Shape struct {
	Rows int
	// Valid is empty if no row is NULL.
	Valid []byte
	// Offsets has where each list starts among the elements, and where the last ends. A list that is NULL has none.
	Offsets []int32
	// ChildRows, if it is not nil, has the row in the children of each struct or element, or -1 for NULL.
	ChildRows []int32
}

// NewNested returns a column whose shape is found by a function.
func NewNested(children []Deferred, isList bool, shape func() (*Shape, error)) *Nested {
	return &Nested{Children: children, IsList: isList, Shape: shape, parts: make([]part, len(children)), values: make([]*Vector, len(children))}
}

// Class is that of the packed values.
func (*Nested) Class() Class { return String }

// Codes returns none.
func (*Nested) Codes() (*Dictionary, []int32) { return nil, nil }

// Select packs the selected rows.
func (n *Nested) Select(selection []int32, out *Vector) (*Vector, error) {
	shape, err := n.Shape()
	if err != nil {
		return nil, err
	}
	length := shape.Rows
	if selection != nil {
		length = len(selection)
	}
	var offsets []int32
	for i := range n.Children {
		p := &n.parts[i]
		if n.values[i], offsets, err = n.child(i, selection, length, p); err == nil {
			n.values[i], err = n.values[i].Select(nil, &p.values)
		}
		if err != nil {
			return nil, err
		}
	}
	out.Reset(String, length)
	if len(shape.Valid) > 0 {
		out.SetValidity(shape.Valid, selection)
	}
	if n.IsList {
		out.PackLists(n.values[0], offsets)
	} else {
		out.PackStructs(n.values)
	}
	return out, nil
}

var noShape Shape

// part is working memory for reading one child.
type part struct {
	child, values         Vector
	offsets, rows, mapped []int32
}

// child returns a member of v's structs, or the elements of its lists and their offsets. v must be deferred.
func (v *Vector) child(index int, p *part) (_ *Vector, offsets []int32, err error) {
	return v.deferred.(*Nested).child(index, v.rows, v.length, p)
}

// child is [Vector.child] for the listed rows, or if that is nil, the first length.
func (n *Nested) child(index int, rows []int32, length int, p *part) (_ *Vector, offsets []int32, err error) {
	shape := &noShape
	if n.IsList || n.NeedsShape {
		if shape, err = n.Shape(); err != nil {
			return nil, nil, err
		}
	}
	if n.IsList {
		offsets = shape.Offsets
		if rows != nil {
			offsets, rows = p.elementsOf(offsets, rows)
		}
		offsets = offsets[:length+1]
		length = int(offsets[length])
	}
	p.child.Defer(n.Children[index], length)
	p.child.rows = shape.ChildRows
	p.child.rows = p.child.rowsAt(rows, &p.mapped)
	return &p.child, offsets, nil
}

// elementsOf returns the offsets of some of the lists that have the given ones, and their elements' rows.
func (p *part) elementsOf(all, lists []int32) (offsets, rows []int32) {
	offsets = append(p.offsets[:0], 0)
	rows = slices.Grow(p.rows[:0], 1)
	for _, list := range lists {
		if list >= 0 {
			for element := all[list]; element < all[list+1]; element++ {
				rows = append(rows, element)
			}
		}
		offsets = append(offsets, int32(len(rows)))
	}
	p.offsets, p.rows = offsets, rows
	return offsets, rows
}

// RowsOfElements finds the list of each element from the given one on. It starts at a list, and returns the last.
func RowsOfElements(rows, offsets []int32, row, from int) int {
	for i := range rows {
		for int(offsets[row+1]) <= from+i {
			row++
		}
		rows[i] = int32(row)
	}
	return row
}

// HasChildren reports whether v is a [Nested] column.
func (v *Vector) HasChildren() bool {
	_, ok := v.deferred.(*Nested)
	return ok
}

// Parts takes nested values apart, whether they have children or are packed. A result is valid until the next call of its
// method, and may be deferred.
type Parts struct {
	own     part
	members []part
	columns []*Vector
	rest    []string
	flat    Vector
	nulls   Vector
}

// packed returns v as packed values, or nil if it has children.
func (p *Parts) packed(v *Vector) (*Vector, error) {
	if v.HasChildren() {
		return nil, nil
	}
	return v.Select(nil, &p.flat)
}

// Elements returns those of all the lists of v, and where each list starts among them and the last ends.
func (p *Parts) Elements(v *Vector, class Class) (elements *Vector, offsets []int32, err error) {
	lists, err := p.packed(v)
	if err != nil {
		return nil, nil, err
	}
	if lists == nil {
		return v.child(0, &p.own)
	}
	p.own.offsets = Resized(p.own.offsets, lists.Len()+1)
	offsets = p.own.offsets
	elements = &p.own.child
	elements.Reset(class, 0)
	offsets[0] = 0
	count := 0
	for i, rest := range lists.Strings {
		for ; rest != "" && !lists.IsNull(i); count++ {
			if count == elements.Len() {
				elements.Resize(2*count + len(lists.Strings))
			}
			rest = Unpack(elements, count, rest)
		}
		offsets[i+1] = int32(count)
	}
	elements.Resize(count)
	return elements, offsets, nil
}

// Member returns one of the structs of v.
func (p *Parts) Member(v *Vector, index int, class Class) (*Vector, error) {
	structs, err := p.packed(v)
	if err != nil {
		return nil, err
	}
	if structs == nil {
		member, _, err := v.child(index, &p.own)
		return member, err
	}
	p.rest = append(p.rest[:0], structs.Strings...)
	for i, rest := range p.rest {
		for skipped := 0; skipped < index && !structs.IsNull(i); skipped++ {
			_, _, rest = CutItem(rest)
		}
		p.rest[i] = rest
	}
	return p.unpackNext(&p.own.child, class, structs), nil
}

// Members returns all those of the structs of v.
func (p *Parts) Members(v *Vector, classes []Class) ([]*Vector, error) {
	structs, err := p.packed(v)
	if structs != nil {
		p.rest = append(p.rest[:0], structs.Strings...)
	}
	p.members = Resized(p.members, len(classes))
	p.columns = Resized(p.columns, len(classes))
	for i := 0; i < len(classes) && err == nil; i++ {
		if structs == nil {
			p.columns[i], _, err = v.child(i, &p.members[i])
		} else {
			p.columns[i] = p.unpackNext(&p.members[i].child, classes[i], structs)
		}
	}
	return p.columns, err
}

// unpackNext makes out the next item of each struct.
func (p *Parts) unpackNext(out *Vector, class Class, structs *Vector) *Vector {
	out.Reset(class, len(p.rest))
	out.AddNulls(structs)
	if structs.HasNulls() {
		out.Zero(0)
	}
	for i, rest := range p.rest {
		if !structs.IsNull(i) {
			p.rest[i] = Unpack(out, i, rest)
		}
	}
	return out
}

// Nulls returns a vector that is NULL where v is. Its values mean nothing.
func (p *Parts) Nulls(v *Vector) (*Vector, error) {
	nested, ok := v.deferred.(*Nested)
	if !ok {
		return v.Select(nil, &p.nulls)
	}
	shape, err := nested.Shape()
	if err != nil {
		return nil, err
	}
	p.nulls.Reset(Int, v.length)
	if len(shape.Valid) > 0 {
		p.nulls.SetValidity(shape.Valid, v.rows)
	}
	for i, row := range v.rows {
		if row < 0 {
			p.nulls.SetNull(i)
		}
	}
	return &p.nulls, nil
}
