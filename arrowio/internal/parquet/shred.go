package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	pq "github.com/parquet-go/parquet-go"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// group is a pq.Group that keeps its fields in order.
type group struct {
	pq.Group
	fields []pq.Field
}

func (g group) Fields() []pq.Field { return g.fields }

type field struct {
	pq.Node
	name string
}

func (f field) Name() string                    { return f.name }
func (field) Value(reflect.Value) reflect.Value { return reflect.Value{} } // no Go value is ever taken apart

// groupOf returns the node of some fields.
func groupOf(fields types.Schema) (pq.Node, error) {
	g := group{Group: pq.Group{}}
	for _, each := range fields {
		n, err := nodeOf(each.Name, each.Type)
		if err != nil {
			return nil, err
		}
		g.Group[each.Name] = pq.Optional(n)
		g.fields = append(g.fields, field{g.Group[each.Name], each.Name})
	}
	return g, nil
}

var scalarNodes = map[types.Kind]func() pq.Node{
	types.KindNull: pq.String, types.KindString: pq.String, types.KindDate: pq.Date, types.KindJSON: pq.JSON,
	types.KindTime:          func() pq.Node { return pq.TimeAdjusted(pq.Microsecond, false) },
	types.KindInterval:      pq.IntervalNode,
	types.KindTimestampNS:   func() pq.Node { return pq.TimestampAdjusted(pq.Nanosecond, false) },
	types.KindTimestampTZNS: func() pq.Node { return pq.TimestampAdjusted(pq.Nanosecond, true) },
	types.KindBool:          func() pq.Node { return pq.Leaf(pq.BooleanType) },
	types.KindInt:           func() pq.Node { return pq.Int(32) },
	types.KindLong:          func() pq.Node { return pq.Int(64) },
	types.KindFloat:         func() pq.Node { return pq.Leaf(pq.FloatType) },
	types.KindDouble:        func() pq.Node { return pq.Leaf(pq.DoubleType) },
	types.KindBytes:         func() pq.Node { return pq.Leaf(pq.ByteArrayType) },
	types.KindTimestamp:     func() pq.Node { return pq.TimestampAdjusted(pq.Microsecond, false) },
	types.KindTimestampTZ:   func() pq.Node { return pq.TimestampAdjusted(pq.Microsecond, true) },
}

// storageOfDecimal returns the narrowest type that holds so many digits. The library logs a warning for a wider one.
func storageOfDecimal(digits int) pq.Type {
	switch {
	case digits <= 9:
		return pq.Int32Type
	case digits <= 18:
		return pq.Int64Type
	}
	return pq.FixedLenByteArrayType(16)
}

func nodeOf(name string, t types.Type) (pq.Node, error) {
	switch dt := t.Other.(type) {
	case nil:
		if t.Kind == types.KindDecimal {
			return pq.Decimal(t.Scale, t.Precision, storageOfDecimal(t.Precision)), nil
		} else if newNode := scalarNodes[t.Kind]; newNode != nil {
			return newNode(), nil
		}
	case *arrow.MapType:
		entry := types.SchemaOfArrow([]arrow.Field{dt.KeyField(), dt.ItemField()})
		key, err := nodeOf(name, entry[0].Type)
		if err != nil {
			return nil, err
		}
		value, err := nodeOf(name, entry[1].Type)
		return pq.Map(key, pq.Optional(value)), err
	case arrow.ListLikeType:
		elements, _ := t.Element()
		element, err := nodeOf(name, elements)
		return pq.List(pq.Optional(element)), err
	case *arrow.StructType:
		if members, _ := t.Members(); len(members) > 0 {
			return groupOf(members)
		}
	case *arrow.FixedSizeBinaryType:
		return pq.Leaf(pq.FixedLenByteArrayType(dt.ByteWidth)), nil
	}
	return nil, diag.New(diag.ErrQuery, "Parquet cannot hold the field %s, of type %s", name, t).WithHint("cast it to string, or write an Arrow file")
}

// slot is one value of a leaf to come: a row of the vector at hand, or -1 if a parent is NULL or empty.
type slot struct {
	row              int32
	defined, repeats byte
}

// shredder takes columns apart into the values and levels of their leaves.
type shredder struct {
	chunks    []*chunk // by leaf
	leaf      int
	slots     []slot
	present   []int32
	values    vector.Vector
	intervals vector.Vector
	levels    []*level
	depth     int // of levels, those in use
}

// write adds a column's rows to the chunks, which are those of its leaves.
func (s *shredder) write(t types.Type, column *vector.Vector) error {
	s.leaf, s.slots = 0, vector.Resized(s.slots, column.Len())
	if c := s.chunks[0]; t.Kind != types.KindOther && !column.HasNulls() {
		c.defined = append(c.defined, bytes.Repeat([]byte{1}, column.Len())...)
		return s.addValues(t, column)
	}
	for row := range s.slots {
		s.slots[row] = slot{row: int32(row)}
	}
	return s.shred(t, column, s.slots, 0, true)
}

// shred changes the slots that it is given.
func (s *shredder) shred(t types.Type, v *vector.Vector, slots []slot, depth byte, optional bool) (err error) {
	for i := 0; i < len(slots) && optional; i++ {
		if at := &slots[i]; at.row < 0 || v.IsNull(int(at.row)) {
			at.row = -1
		} else {
			at.defined++
		}
	}
	_, isMap := t.Other.(*arrow.MapType)
	if element, ok := t.Element(); ok {
		work := s.push()
		defer s.pop()
		elements, offsets, err := work.parts.Elements(v, element.Class())
		if err != nil {
			return err
		}
		inner := work.slots[:0]
		for _, at := range slots {
			if at.row < 0 || offsets[at.row] == offsets[at.row+1] {
				inner = append(inner, slot{-1, at.defined, at.repeats})
				continue
			}
			for row := offsets[at.row]; row < offsets[at.row+1]; row, at.repeats = row+1, depth+1 {
				inner = append(inner, slot{row, at.defined + 1, at.repeats})
			}
		}
		work.slots = inner
		if isMap {
			return s.shredMembers(element, elements, inner, depth+1, false)
		}
		return s.shred(element, elements, inner, depth+1, true)
	}
	if _, ok := t.Members(); ok {
		return s.shredMembers(t, v, slots, depth, true)
	}
	c := s.chunks[s.leaf]
	s.present = s.present[:0]
	for _, at := range slots {
		c.defined, c.repeats = append(c.defined, at.defined), append(c.repeats, at.repeats)
		if at.row >= 0 {
			s.present = append(s.present, at.row)
		}
	}
	s.values.Take(v, s.present)
	return s.addValues(t, &s.values)
}

func (s *shredder) shredMembers(t types.Type, v *vector.Vector, slots []slot, depth byte, firstOptional bool) (err error) {
	members, _ := t.Members()
	work := s.push()
	defer s.pop()
	columns, err := work.parts.Members(v, members.Classes())
	for i := 0; i < len(columns) && err == nil; i++ {
		work.slots = append(work.slots[:0], slots...)
		err = s.shred(members[i].Type, columns[i], work.slots, depth, i > 0 || firstOptional)
	}
	return err
}

// level is the working memory of one level of nesting.
type level struct {
	parts vector.Parts
	slots []slot
}

func (s *shredder) push() *level {
	if s.depth == len(s.levels) {
		s.levels = append(s.levels, new(level))
	}
	s.depth++
	return s.levels[s.depth-1]
}

func (s *shredder) pop() { s.depth-- }

// addValues gives the next leaf its values.
func (s *shredder) addValues(t types.Type, v *vector.Vector) error {
	c := s.chunks[s.leaf]
	s.leaf++
	if t.Kind != types.KindInterval {
		return c.add(v)
	}
	s.intervals.Reset(vector.String, v.Len())
	for i, packed := range v.Wides {
		interval, le := vector.IntervalOf(packed), binary.LittleEndian
		millis := interval.Micros / scalar.Millisecond
		if min(interval.Months, interval.Days, interval.Micros) < 0 || interval.Micros%scalar.Millisecond != 0 || millis > math.MaxUint32 {
			return diag.New(diag.ErrData, "Parquet cannot hold the interval %s in %s: its parts may not be negative, and its time is in milliseconds, up to 1,193 hours",
				scalar.Show(t, v, i), c.leaf.Path[0]).WithHint("cast it to string, or write an Arrow file")
		}
		raw := le.AppendUint32(le.AppendUint32(s.intervals.Room(12), uint32(interval.Months)), uint32(interval.Days))
		s.intervals.Strings[i] = s.intervals.Keep(le.AppendUint32(raw, uint32(millis)))
	}
	c.bounds.unordered = true
	return c.add(&s.intervals)
}
