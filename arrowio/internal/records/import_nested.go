package records

import (
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/pql/pql/internal/vector"
)

// nestedImporter reads an array of structs or lists, and leaves their children where they lie.
type nestedImporter struct {
	arraySlice
	nested   *vector.Nested
	children []importer

	opened    bool
	shape     vector.Shape
	childRows []int32
}

var errOffsets = errors.New("a list's offsets lie outside its values")

func newNestedImporter(fields []arrow.Field, isList bool, outer guard) *nestedImporter {
	inner := outer
	if isList { // whose elements are not numbered as the rows are
		inner = func(read func() error) error {
			return outer(func() error {
				err := read()
				if inRow, ok := errors.AsType[*rowError](err); ok {
					inRow.Row = 0
				}
				return err
			})
		}
	}
	m := new(nestedImporter)
	var columns []vector.Deferred
	for _, field := range fields {
		child := newImporter(field, inner)
		m.children = append(m.children, child)
		columns = append(columns, child.column())
	}
	m.nested = vector.NewNested(columns, isList, func() (*vector.Shape, error) {
		if m.opened {
			return &m.shape, nil
		}
		return &m.shape, outer(m.open)
	})
	m.nested.NeedsShape = true
	return m
}

func (m *nestedImporter) column() vector.Deferred { return m.nested }

func (m *nestedImporter) begin(data arrow.ArrayData, from, to int) {
	m.arraySlice.begin(data, from, to)
	m.opened = false
}

func (m *nestedImporter) release() {
	m.arraySlice.release()
	for _, child := range m.children {
		child.release()
	}
}

func (m *nestedImporter) open() (err error) {
	a := m.array()
	if err := checkLength(a.Data()); err != nil {
		return err
	}
	m.shape = vector.Shape{Rows: a.Len(), Valid: m.shape.Valid[:0], Offsets: m.shape.Offsets}
	if a.NullN() > 0 {
		m.shape.Valid = alignedBits(m.shape.Valid, a.NullBitmapBytes(), a.Data())
	}
	if lists, ok := a.(array.ListLike); ok {
		err = m.openLists(lists)
	} else {
		m.openStructs(a.Data())
	}
	m.opened = err == nil
	return err
}

// openStructs hides what the members have under a NULL.
func (m *nestedImporter) openStructs(data arrow.ArrayData) {
	for i, child := range m.children {
		child.begin(data.Children()[i], data.Offset(), data.Offset()+data.Len())
	}
	if len(m.shape.Valid) == 0 {
		return
	}
	m.childRows = vector.Resized(m.childRows, data.Len())
	for row := range m.childRows {
		m.childRows[row] = -1
		if bitutil.BitIsSet(m.shape.Valid, row) {
			m.childRows[row] = int32(row)
		}
	}
	m.shape.ChildRows = m.childRows
}

// openLists finds the elements that are in use. Arrow allows some under a NULL, and in a list view, any order.
func (m *nestedImporter) openLists(lists array.ListLike) error {
	values := lists.Data().Children()[0]
	if err := checkLength(values); err != nil {
		return err
	}
	offsets := append(m.shape.Offsets[:0], 0)
	first := int64(values.Len())
	var last, count int64
	inOrder := true
	for row := range lists.Len() {
		if start, end := lists.ValueOffsets(row); start != end && lists.IsValid(row) {
			if start < 0 || start > end || end > int64(values.Len()) {
				return errOffsets
			}
			inOrder = inOrder && (count == 0 || start == last)
			first = min(first, start)
			last = max(last, end)
			count += end - start
		}
		offsets = append(offsets, int32(count))
	}
	first = min(first, last)
	if max(count, last-first) > math.MaxInt32 {
		return &rowError{0, "the lists of a few rows have over two billion elements"}
	}
	m.shape.Offsets = offsets
	m.children[0].begin(values, int(first), int(last))
	if inOrder {
		return nil
	}
	m.childRows = m.childRows[:0]
	for row := range lists.Len() {
		for start, end := lists.ValueOffsets(row); start < end && lists.IsValid(row); start++ {
			m.childRows = append(m.childRows, int32(start-first))
		}
	}
	m.shape.ChildRows = m.childRows
	return nil
}

// fromNested fills out with the packed values of an array of structs or lists.
func fromNested(out *vector.Vector, source arrow.Array) error {
	m := newImporter(arrow.Field{Type: source.DataType()}, func(read func() error) error { return read() })
	defer m.release()
	m.begin(source.Data(), 0, source.Len())
	_, err := m.column().Select(nil, out)
	return err
}
