package types

import (
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/diag"
)

// Arrow returns the Arrow type that holds t's values.
func (t Type) Arrow() arrow.DataType {
	switch t.Kind {
	case KindBool:
		return arrow.FixedWidthTypes.Boolean
	case KindInt:
		return arrow.PrimitiveTypes.Int32
	case KindLong:
		return arrow.PrimitiveTypes.Int64
	case KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case KindFloat:
		return arrow.PrimitiveTypes.Float32
	case KindDouble:
		return arrow.PrimitiveTypes.Float64
	case KindString, KindJSON:
		return arrow.BinaryTypes.String
	case KindBytes:
		return arrow.BinaryTypes.Binary
	case KindDate:
		return arrow.FixedWidthTypes.Date32
	case KindTimestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case KindTimestampTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case KindTimestampNS:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	case KindTimestampTZNS:
		return &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}
	case KindTime:
		return arrow.FixedWidthTypes.Time64us
	case KindInterval:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case KindOther:
		return t.Other
	default:
		return arrow.Null
	}
}

// TypeOf returns the type that an Arrow type is read as.
func TypeOf(dt arrow.DataType) Type {
	switch dt := dt.(type) {
	case *arrow.NullType:
		return Null
	case *arrow.BooleanType:
		return Bool
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Uint8Type, *arrow.Uint16Type:
		return Int
	case *arrow.Int64Type, *arrow.Uint32Type:
		return Long
	case *arrow.Uint64Type:
		return Decimal(20, 0)
	case *arrow.Decimal128Type:
		if dt.Scale >= 0 && dt.Scale <= dt.Precision && dt.Precision <= MaxPrecision {
			return Decimal(int(dt.Precision), int(dt.Scale))
		}
	case *arrow.Float16Type, *arrow.Float32Type:
		return Float
	case *arrow.Float64Type:
		return Double
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return String
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return Bytes
	case *arrow.Date32Type, *arrow.Date64Type:
		return Date
	case *arrow.TimestampType:
		return TimestampOf(dt.TimeZone != "", dt.Unit == arrow.Nanosecond)
	case *arrow.Time32Type, *arrow.Time64Type:
		return Time
	case *arrow.MonthDayNanoIntervalType, *arrow.DurationType:
		return Interval
	case *arrow.DictionaryType:
		return TypeOf(dt.ValueType)
	case arrow.ExtensionType:
		return TypeOf(dt.StorageType())
	case *arrow.MapType:
		return MapOf(typeOfField(dt.KeyField()), typeOfField(dt.ItemField()))
	case arrow.ListLikeType:
		return ListOf(typeOfField(dt.ElemField()))
	case *arrow.StructType:
		return StructOf(SchemaOfArrow(dt.Fields()))
	}
	return Type{Kind: KindOther, Other: dt}
}

// ListOf returns the type of lists of element.
func ListOf(element Type) Type {
	return Type{Kind: KindOther, Other: arrow.ListOfField(arrow.Field{Name: "item", Type: element.Arrow(), Nullable: true, Metadata: element.metadata()})}
}

// MapOf returns the type of maps from key to value.
func MapOf(key, value Type) Type {
	return Type{Kind: KindOther, Other: arrow.MapOfWithMetadata(key.Arrow(), key.metadata(), value.Arrow(), value.metadata())}
}

// Arrow knows JSON as a string whose field names an extension.
const extensionKey, jsonExtension = "ARROW:extension:name", "arrow.json"

func (t Type) metadata() (metadata arrow.Metadata) {
	if t.Kind == KindJSON {
		metadata = arrow.NewMetadata([]string{extensionKey, "ARROW:extension:metadata"}, []string{jsonExtension, ""})
	}
	return metadata
}

func typeOfField(field arrow.Field) Type {
	t := TypeOf(field.Type)
	if name, _ := field.Metadata.GetValue(extensionKey); t.Kind == KindString && name == jsonExtension {
		return JSON
	}
	return t
}

// StructOf returns the type of structs with the given fields.
func StructOf(fields Schema) Type {
	members := fields.Arrow().Fields()
	for i := range members {
		members[i].Nullable = true
	}
	return Type{Kind: KindOther, Other: arrow.StructOf(members...)}
}

// Element returns the type of a list's elements. A map is a list of key and value structs.
func (t Type) Element() (Type, bool) {
	if list, ok := t.Other.(arrow.ListLikeType); ok {
		return typeOfField(list.ElemField()), true
	}
	return Null, false
}

// Members returns a struct's fields.
func (t Type) Members() (Schema, bool) {
	if members, ok := t.Other.(*arrow.StructType); ok {
		return SchemaOfArrow(members.Fields()), true
	}
	return nil, false
}

// SchemaOfArrow returns the schema that Arrow fields are read as.
func SchemaOfArrow(fields []arrow.Field) Schema {
	schema := make(Schema, len(fields))
	for i, field := range fields {
		schema[i] = Field{Name: field.Name, Type: typeOfField(field)}
	}
	return schema
}

// Arrow returns s as an Arrow schema.
func (s Schema) Arrow() *arrow.Schema {
	fields := make([]arrow.Field, len(s))
	for i, field := range s {
		fields[i] = arrow.Field{Name: field.Name, Type: field.Type.Arrow(), Nullable: !field.NotNull, Metadata: field.Type.metadata()}
	}
	return arrow.NewSchema(fields, nil)
}

func otherName(dt arrow.DataType) string {
	switch dt := dt.(type) {
	case *arrow.MapType:
		return "map<" + typeOfField(dt.KeyField()).String() + ", " + typeOfField(dt.ItemField()).String() + ">"
	case arrow.ListLikeType:
		return "list<" + typeOfField(dt.ElemField()).String() + ">"
	case *arrow.StructType:
		members := SchemaOfArrow(dt.Fields())
		for i := range members {
			members[i].Name = diag.Name(members[i].Name)
		}
		return "struct<" + members.String() + ">"
	}
	return strings.ToLower(dt.String())
}
