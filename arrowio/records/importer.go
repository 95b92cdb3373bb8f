package records

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/tuple/vector"
)

// importer makes vectors of one column's arrays.
type importer struct {
	own, borrowed vector.Vector

	// dictionary is that of the latest dictionary array, with a NULL after its entries, or nil if it is not used.
	entries    arrow.ArrayData
	dictionary *vector.Dictionary
	codes      []int32
}

// vector returns n rows of an array, until the next call. Values of 64 bits are not copied, and neither is text. If the array
// may be shared, the vector says that it is from there.
func (m *importer) vector(data arrow.ArrayData, field arrow.Field, from, n int, mayShare bool) (*vector.Vector, error) {
	slice := array.NewSliceData(data, int64(from), int64(from+n))
	defer slice.Release()
	part := array.MakeFromData(slice)
	defer part.Release()

	out := &m.borrowed
	switch a := part.(type) {
	case *array.Int64:
		out.View(vector.Of(a.Int64Values()...), 0, n)
		copyNulls(out, a)
	case *array.Float64:
		out.View(vector.Of(a.Float64Values()...), 0, n)
		copyNulls(out, a)
	default:
		out = &m.own
		if coded, ok := a.(*array.Dictionary); ok && !field.HasMetadata() && m.learn(data.Dictionary()) {
			return out, m.decode(coded)
		}
		if err := fromField(out, part, field); err != nil {
			return nil, err
		}
	}
	if mayShare && !field.HasMetadata() { // JSON is put on one line
		out.SetOrigin(data, from)
	}
	return out, nil
}

// learn converts a dictionary, unless it has, and reports whether rows can be decoded by it.
func (m *importer) learn(entries arrow.ArrayData) bool {
	const most = 1 << 17
	if entries != m.entries {
		m.entries, m.dictionary = entries, nil
		all, values := array.MakeFromData(entries), new(vector.Vector)
		defer all.Release()
		if all.Len() <= most && fromArrow(values, all) == nil { // no row may have an entry that fails
			values.Resize(all.Len() + 1)
			values.Clear(all.Len())
			m.dictionary = vector.NewDictionary(values)
		}
	}
	return m.dictionary != nil
}

func (m *importer) decode(a *array.Dictionary) error {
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

func copyNulls(out *vector.Vector, source arrow.Array) {
	if valid := source.NullBitmapBytes(); len(valid) > 0 && source.NullN() > 0 {
		out.CopyValidity(valid, source.Data().Offset())
	}
}
