// Package types describes rows: the types of their values, and their fields.
package types

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/diag"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds, each with the way a vector stores it.
const (
	KindNull          Kind = iota // Int: no value was seen, so it takes whatever type its use needs
	KindBool                      // Int: 0 or 1
	KindInt                       // Int, within 32 bits
	KindLong                      // Int
	KindDecimal                   // the value times 10^scale: Int up to 18 digits, else Wide
	KindFloat                     // Float, rounded to 32 bits
	KindDouble                    // Float
	KindString                    // String, in UTF-8
	KindBytes                     // String
	KindDate                      // Int: days since 1970
	KindTimestamp                 // Int: microseconds since 1970 on a wall clock
	KindTimestampTZ               // Int: microseconds since 1970 in UTC
	KindTimestampNS               // Int: as KindTimestamp, in nanoseconds
	KindTimestampTZNS             // Int: as KindTimestampTZ, in nanoseconds
	KindTime                      // Int: microseconds since midnight
	KindInterval                  // Wide: the length in microseconds, over the months and days among them
	KindJSON                      // String: valid JSON on one line
	KindOther                     // String: a packed value of any other Arrow type
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// ShortPrecision is the most digits of a decimal that is stored in 64 bits.
const ShortPrecision = 18

// Type is the type of a field or an expression. Compare types with [Type.Equal].
type Type struct {
	Kind             Kind
	Precision, Scale int            // of a decimal
	Other            arrow.DataType // for KindOther
}

// The types that have no parameters.
var (
	Null          = Type{Kind: KindNull}
	Bool          = Type{Kind: KindBool}
	Int           = Type{Kind: KindInt}
	Long          = Type{Kind: KindLong}
	Float         = Type{Kind: KindFloat}
	Double        = Type{Kind: KindDouble}
	String        = Type{Kind: KindString}
	Bytes         = Type{Kind: KindBytes}
	Date          = Type{Kind: KindDate}
	Timestamp     = Type{Kind: KindTimestamp}
	TimestampTZ   = Type{Kind: KindTimestampTZ}
	TimestampNS   = Type{Kind: KindTimestampNS}
	TimestampTZNS = Type{Kind: KindTimestampTZNS}
	Time          = Type{Kind: KindTime}
	Interval      = Type{Kind: KindInterval}
	JSON          = Type{Kind: KindJSON}
)

// Decimal returns the type of exact numbers with precision digits, scale of them after the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

var kindNames = [...]string{
	"null", "bool", "int", "long", "decimal", "float", "double", "string", "bytes",
	"date", "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns", "time", "interval", "json",
}

var typeNames = map[string]Type{
	"bool": Bool, "boolean": Bool,
	"int": Int, "integer": Int, "int4": Int, "int32": Int, "smallint": Int, "tinyint": Int,
	"long": Long, "bigint": Long, "int8": Long, "int64": Long,
	"float": Float, "real": Float, "float4": Float, "float32": Float,
	"double": Double, "double precision": Double, "float8": Double, "float64": Double,
	"decimal": Decimal(18, 3), "numeric": Decimal(18, 3),
	"string": String, "text": String, "varchar": String, "char": String, "character varying": String,
	"bytes": Bytes, "blob": Bytes, "bytea": Bytes, "binary": Bytes, "varbinary": Bytes,
	"date":      Date,
	"timestamp": Timestamp, "datetime": Timestamp, "timestamp without time zone": Timestamp,
	"timestamptz": TimestampTZ, "timestamp with time zone": TimestampTZ,
	"timestamp_ns": TimestampNS, "timestamptz_ns": TimestampTZNS, "time": Time, "interval": Interval, "json": JSON, "null": Null,
}

// typeNamed returns the type that a script spells as name(params...).
func typeNamed(name string, params []int) (Type, *diag.Error) {
	t, ok := typeNames[strings.ToLower(name)]
	switch {
	case !ok:
		return t, diag.New(diag.ErrQuery, "there is no type %s", name).Suggest(name, slices.Sorted(maps.Keys(typeNames)))
	case len(params) == 0, t.Kind == KindString && len(params) == 1:
		return t, nil
	case t.Kind != KindDecimal:
		return t, diag.New(diag.ErrQuery, "the type %s takes no size", name)
	}
	t = Decimal(params[0], 0)
	if len(params) > 1 {
		t.Scale = params[1]
	}
	if len(params) > 2 || !IsValidDecimal(t.Precision, t.Scale) {
		return t, diag.New(diag.ErrQuery, "decimal(p, s) needs p from 1 to %d and s from 0 to p", MaxPrecision)
	}
	return t, nil
}

// IsValidDecimal reports whether there is a type decimal(precision, scale).
func IsValidDecimal(precision, scale int) bool {
	return precision >= 1 && precision <= MaxPrecision && scale >= 0 && scale <= precision
}

func (t Type) String() string {
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case KindOther:
		return otherName(t.Other)
	}
	return kindNames[t.Kind]
}

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale &&
		(t.Kind != KindOther || t.Other == u.Other || arrow.TypeEqual(t.Other, u.Other, arrow.CheckMetadata()))
}

// Class returns the way a vector stores t.
func (t Type) Class() Class {
	switch t.Kind {
	case KindFloat, KindDouble:
		return ClassFloat
	case KindDecimal:
		if t.Precision <= ShortPrecision {
			return ClassInt
		}
		return ClassWide
	case KindInterval:
		return ClassWide
	case KindString, KindBytes, KindJSON, KindOther:
		return ClassString
	default:
		return ClassInt
	}
}

// IsInteger reports whether t is int or long.
func (t Type) IsInteger() bool { return t.Kind == KindInt || t.Kind == KindLong }

// IsFloating reports whether t is float or double.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumber reports whether t is an integer, decimal or floating type.
func (t Type) IsNumber() bool { return t.Kind >= KindInt && t.Kind <= KindDouble }

// IsShortDecimal reports whether t is a decimal that is stored in 64 bits.
func (t Type) IsShortDecimal() bool { return t.Kind == KindDecimal && t.Precision <= ShortPrecision }

// IsTime reports whether t is a date or any timestamp.
func (t Type) IsTime() bool { return t.Kind >= KindDate && t.Kind <= KindTimestampTZNS }

// IsZoned reports whether t is a timestamp in UTC.
func (t Type) IsZoned() bool { return t.Kind == KindTimestampTZ || t.Kind == KindTimestampTZNS }

// HasNanos reports whether t is a timestamp in nanoseconds.
func (t Type) HasNanos() bool { return t.Kind == KindTimestampNS || t.Kind == KindTimestampTZNS }

// TimestampOf returns one of the four types of timestamp.
func TimestampOf(zoned, nanos bool) Type {
	t := Timestamp
	if nanos {
		t = TimestampNS
	}
	if zoned {
		t.Kind++
	}
	return t
}

// IsNested reports whether t is a list, a struct or a map.
func (t Type) IsNested() bool {
	switch t.Other.(type) {
	case arrow.ListLikeType, *arrow.StructType:
		return true
	}
	return false
}

// IsMap reports whether t is one.
func (t Type) IsMap() bool { return t.Kind == KindOther && t.Other.ID() == arrow.MAP }
