package records

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// guard runs code that reads an array, and returns its failure or an earlier one.
type guard func(read func() error) error

// importer gives some rows of one field's arrays as a deferred column.
type importer interface {
	begin(data arrow.ArrayData, from, to int)
	column() vector.Deferred
	// release lets go of the array.
	release()
}

// arraySlice is some rows of an array, which are sliced off only if they are read.
type arraySlice struct {
	data     arrow.ArrayData
	from, to int
	sliced   arrow.Array // or nil
}

func (s *arraySlice) begin(data arrow.ArrayData, from, to int) {
	s.release()
	*s = arraySlice{data: data, from: from, to: to}
}

func (s *arraySlice) release() {
	if s.sliced != nil {
		s.sliced.Release()
	}
	*s = arraySlice{}
}

// array may panic on a damaged one.
func (s *arraySlice) array() arrow.Array {
	if s.sliced == nil {
		slice := array.NewSliceData(s.data, int64(s.from), int64(s.to))
		defer slice.Release()
		s.sliced = array.MakeFromData(slice)
	}
	return s.sliced
}

func newImporter(field arrow.Field, guard guard) importer {
	switch t := field.Type.(type) {
	case *arrow.StructType:
		return newNestedImporter(t.Fields(), false, guard)
	case arrow.ListLikeType:
		return newNestedImporter([]arrow.Field{t.ElemField()}, true, guard)
	}
	return &flatImporter{field: field, typ: types.SchemaOfArrow([]arrow.Field{field})[0].Type, guard: guard}
}

// flatImporter reads an array that has no children. Values of 64 bits are not copied, and neither is text.
type flatImporter struct {
	arraySlice
	field arrow.Field
	typ   types.Type
	guard guard

	values        *vector.Vector // once they have been read
	own, borrowed vector.Vector
	bits, valid   []byte

	// dictionary is that of the latest dictionary array, with a NULL after its entries, or nil if it is not used.
	entries    arrow.ArrayData
	dictionary *vector.Dictionary
	codes      []int32
}

func (m *flatImporter) begin(data arrow.ArrayData, from, to int) {
	m.arraySlice.begin(data, from, to)
	m.values = nil
}

func (m *flatImporter) column() vector.Deferred { return m }
func (m *flatImporter) Class() vector.Class     { return m.typ.Class() }

func (m *flatImporter) Select(selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	if m.values == nil && selection != nil && isText(m.field.Type) && m.typ.Kind != types.KindJSON {
		return scratch, m.guard(func() error { return fromTexts(scratch, m.array(), selection) })
	}
	if m.values == nil {
		if err := m.guard(m.read); err != nil {
			return nil, err
		}
	}
	return m.values.Select(selection, scratch)
}

func (m *flatImporter) Codes() (*vector.Dictionary, []int32) {
	if m.field.Type.ID() != arrow.DICTIONARY || m.values == nil && m.guard(m.read) != nil {
		return nil, nil
	}
	return m.values.Codes(nil, nil)
}

func (m *flatImporter) read() (err error) {
	out := &m.borrowed
	switch a := m.array().(type) {
	case *array.Int64:
		out.View(vector.Of(a.Int64Values()...), 0, a.Len())
		copyNulls(out, a, nil)
	case *array.Float64:
		out.View(vector.Of(a.Float64Values()...), 0, a.Len())
		copyNulls(out, a, nil)
	default:
		out = &m.own
		if coded, ok := a.(*array.Dictionary); ok && !m.field.HasMetadata() && m.loadDictionary(a.Data().Dictionary()) {
			err = m.decode(coded)
		} else if err = fromArrow(out, a); err == nil && m.typ.Kind == types.KindJSON {
			err = CheckJSON(out)
		}
	}
	if err == nil {
		m.values = out
	}
	return err
}

func (m *flatImporter) Narrow() (narrow vector.Narrow, ok bool) {
	if id := m.field.Type.ID(); id != arrow.BOOL && id != arrow.INT32 && id != arrow.DATE32 {
		return narrow, false
	}
	err := m.guard(func() error {
		a := m.array()
		data := a.Data()
		values := data.Buffers()[1].Bytes()
		if m.typ.Kind == types.KindBool {
			m.bits = alignedBits(m.bits, values, data)
			narrow.Bits = m.bits
		} else {
			narrow.Shorts = arrow.GetData[int32](values)[data.Offset():][:a.Len()]
		}
		if a.NullN() > 0 {
			m.valid = alignedBits(m.valid, a.NullBitmapBytes(), data)
			narrow.Valid = m.valid
		}
		return nil
	})
	return narrow, err == nil && (m.typ.Kind != types.KindDate || AreDates(narrow.Shorts, &m.bits))
}

// alignedBits returns an array's part of a bitmap, from the first bit of dst on.
func alignedBits(dst, bitmap []byte, data arrow.ArrayData) []byte {
	dst = vector.Resized(dst, (data.Len()+7)/8)
	bitutil.CopyBitmap(bitmap, data.Offset(), data.Len(), dst, 0)
	return dst
}

// loadDictionary converts a dictionary, unless it has, and reports whether rows can be decoded by it.
func (m *flatImporter) loadDictionary(entries arrow.ArrayData) bool {
	const most = 1 << 17
	if entries != m.entries {
		m.entries = entries
		m.dictionary = nil
		values := new(vector.Vector)
		all := array.MakeFromData(entries)
		defer all.Release()
		if all.Len() <= most && fromArrow(values, all) == nil { // no row may have an entry that fails
			values.Resize(all.Len() + 1)
			values.Clear(all.Len())
			m.dictionary = vector.NewDictionary(values)
		}
	}
	return m.dictionary != nil
}

func (m *flatImporter) decode(a *array.Dictionary) error {
	if err := fromArrow(&m.own, a.Indices()); err != nil {
		return err
	}
	m.codes = vector.Resized(m.codes, a.Len())
	null := m.dictionary.Len() - 1
	for i := range m.codes {
		code := int64(m.own.Decimal(i).LowBits())
		if m.own.IsNull(i) {
			code = int64(null)
		} else if uint64(code) >= uint64(null) {
			return &rowError{i, "a code is not in its dictionary"}
		}
		m.codes[i] = int32(code)
	}
	m.own.Decode(m.dictionary, m.codes)
	return nil
}
