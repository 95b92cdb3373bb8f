package parquet

import (
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	pq "github.com/parquet-go/parquet-go"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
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
