package vector

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// Deferred is a column that is still laid out as its source has it: an Arrow array of any type, or a Parquet page.
// Only the rows and the children that a query reads are ever brought into the form that kernels take.
type Deferred interface {
	Class() Class
	// Select returns the selected rows, or all if selection is nil. No row is negative. It may fill and return scratch.
	Select(selection []int32, scratch *Vector) (*Vector, error)
	// Codes returns that of each row, or a nil dictionary.
	Codes() (*Dictionary, []int32)
}

// Narrow is a column's values as Arrow has them in under 64 bits. One of the first two fields is set.
type Narrow struct {
	Bits   []byte
	Shorts []int32
	// Valid is empty if no row is NULL.
	Valid []byte
}

// Narrower is a [Deferred] that may be read without widening its values.
type Narrower interface {
	// Narrow is not ok if the values lie in any other way, or one is out of its type's range.
	Narrow() (_ Narrow, ok bool)
}

// Defer makes v the n rows of a deferred column. Until it is reset, it is read through [Vector.Select].
func (v *Vector) Defer(column Deferred, n int) {
	v.Reset(column.Class(), 0)
	v.deferred = column
	v.length = n
	v.rows = nil
}

// IsDeferred reports whether v's values are not at hand.
func (v *Vector) IsDeferred() bool { return v.deferred != nil }

// Narrow returns v's values, if they are bits or 32-bit numbers that have not been widened.
func (v *Vector) Narrow() (_ Narrow, ok bool) {
	if column, ok := v.deferred.(Narrower); ok && v.rows == nil {
		return column.Narrow()
	}
	return Narrow{}, false
}

// Select returns the selected rows of v, or all if selection is nil, with their values and any codes. A negative row gives NULL.
// It may fill and return scratch. The result is only to be read.
func (v *Vector) Select(selection []int32, scratch *Vector) (*Vector, error) {
	if selection == nil && v.deferred == nil {
		return v, nil
	}
	values, err := v.selectValues(selection, scratch)
	if err == nil && selection == nil && v.origin.Data != nil {
		values.origin = v.origin
	}
	return values, err
}

func (v *Vector) selectValues(selection []int32, scratch *Vector) (*Vector, error) {
	if len(selection) == 0 && (selection != nil || v.length == 0) {
		scratch.Reset(v.class, 0)
		return scratch, nil
	}
	if dictionary, codes := v.Codes(selection, &scratch.ownCodes); dictionary != nil {
		scratch.Decode(dictionary, codes)
		return scratch, nil
	}
	if v.deferred == nil {
		scratch.Take(v, selection)
		return scratch, nil
	}
	rows := v.rowsAt(selection, &scratch.ownRows)
	if !hasNegative(rows) {
		return v.deferred.Select(rows, scratch)
	}
	return selectAmongNulls(v.deferred, rows, scratch)
}

func hasNegative(rows []int32) bool {
	var all int32
	for ; len(rows) >= 8; rows = rows[8:] {
		all |= rows[0] | rows[1] | rows[2] | rows[3] | rows[4] | rows[5] | rows[6] | rows[7]
	}
	for _, row := range rows {
		all |= row
	}
	return all < 0
}

// selectAmongNulls reads the rows that are not negative, and spreads them out.
func selectAmongNulls(column Deferred, rows []int32, out *Vector) (_ *Vector, err error) {
	if out.spare == nil {
		out.spare = new(Vector)
	}
	present := out.spare.ownRows[:0]
	places := Resized(out.ownCodes, len(rows))
	for i, row := range rows {
		places[i] = -1
		if row >= 0 {
			places[i] = int32(len(present))
			present = append(present, row)
		}
	}
	out.spare.ownRows = present
	out.ownCodes = places
	values := out.spare
	values.Reset(column.Class(), 0)
	if len(present) > 0 {
		if values, err = column.Select(present, out.spare); err != nil {
			return nil, err
		}
	}
	out.Take(values, places)
	return out, nil
}

// SelectLazily is [Vector.Select], but the result is deferred if v is.
func (v *Vector) SelectLazily(selection []int32, scratch *Vector) *Vector {
	if selection == nil {
		return v
	}
	if v.deferred == nil {
		selected, _ := v.Select(selection, scratch) // only what is deferred can fail
		return selected
	}
	scratch.Defer(v.deferred, len(selection))
	scratch.rows = v.rowsAt(selection, &scratch.ownRows)
	return scratch
}

// rowsAt returns the rows of the deferred column that some of v's are. It may fill and return scratch.
func (v *Vector) rowsAt(selection []int32, scratch *[]int32) []int32 {
	switch {
	case selection == nil:
		return v.rows
	case v.rows == nil:
		return selection
	}
	rows := slices.Grow((*scratch)[:0], len(selection)+1)[:len(selection)]
	for i, row := range selection {
		rows[i] = -1
		if row >= 0 {
			rows[i] = v.rows[row]
		}
	}
	*scratch = rows
	return rows
}

// SetOrigin tells that v's rows are those of an Arrow array from the given one on, so that an export can use its buffers.
// If it may not be retained, they are valid only as long as v. From then on v is only to be read.
func (v *Vector) SetOrigin(origin Origin) { v.origin = origin }

// Origin is where a vector's rows lie in an Arrow array.
type Origin struct {
	Data      arrow.ArrayData // or nil
	Row       int
	MayRetain bool
}

// Origin returns what [Vector.SetOrigin] told.
func (v *Vector) Origin() Origin { return v.origin }

// Check fails on a deferred value that its type cannot hold, as reading it would.
func (v *Vector) Check(scratch *Vector) error {
	if v.deferred == nil {
		return nil
	}
	if _, ok := v.Narrow(); ok {
		return nil
	}
	nested, ok := v.deferred.(*Nested)
	if !ok {
		_, err := v.Select(nil, scratch)
		return err
	}
	for i := range nested.Children {
		child, _, err := v.child(i, &nested.parts[i])
		if err == nil {
			err = child.Check(scratch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
