// Package tuple describes rows: their types, fields and schemas, and the batches they travel in.
//
// A program that embeds PQL needs these:
//
//	Schemas   [Schema], [Field], [Type], from [ParseSchema] or [SchemaOf]
//	Code      [Mapper], [Reducer], and [Func1] to [Func3]
//	Reading   [Group], [Row], [As], [Exact], and for speed [Handle] and [Slice]
//	Writing   [Writer]
//
// All that takes or gives a [Batch] or a vector is for the engine's own packages.
package tuple

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds, each with the way a vector stores it.
const (
	KindNull        Kind = iota // Int: no value was seen, so it takes whatever type its use needs
	KindBool                    // Int: 0 or 1
	KindInt                     // Int, within 32 bits
	KindLong                    // Int
	KindDecimal                 // Wide: the value times 10^scale
	KindFloat                   // Float, rounded to 32 bits
	KindDouble                  // Float
	KindString                  // String, in UTF-8
	KindBytes                   // String
	KindDate                    // Int: days since 1970
	KindTimestamp               // Int: microseconds since 1970 on a wall clock
	KindTimestampTZ             // Int: microseconds since 1970 in UTC
	KindInterval                // Wide: the length in microseconds, over the months among them
	KindOther                   // String: a packed value of any other Arrow type
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// Type is the type of a field or an expression. Compare types with [Type.Equal].
type Type struct {
	Kind             Kind
	Precision, Scale int            // of a decimal
	Other            arrow.DataType // for KindOther
}

// The types that have no parameters.
var (
	Null        = Type{Kind: KindNull}
	Bool        = Type{Kind: KindBool}
	Int         = Type{Kind: KindInt}
	Long        = Type{Kind: KindLong}
	Float       = Type{Kind: KindFloat}
	Double      = Type{Kind: KindDouble}
	String      = Type{Kind: KindString}
	Bytes       = Type{Kind: KindBytes}
	Date        = Type{Kind: KindDate}
	Timestamp   = Type{Kind: KindTimestamp}
	TimestampTZ = Type{Kind: KindTimestampTZ}
	Interval    = Type{Kind: KindInterval}
)

// Decimal returns the type of exact numbers with precision digits, scale of them after the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

var kindNames = [...]string{
	"null", "bool", "int", "long", "decimal", "float", "double", "string", "bytes",
	"date", "timestamp", "timestamptz", "interval",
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
}

// TypeNamed returns the type that a script spells as name(params...).
func TypeNamed(name string, params ...int) (Type, error) {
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
	if len(params) > 2 || t.Precision < 1 || t.Precision > MaxPrecision || t.Scale < 0 || t.Scale > t.Precision {
		return t, diag.New(diag.ErrQuery, "decimal(p, s) needs p from 1 to %d and s from 0 to p", MaxPrecision)
	}
	return t, nil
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
		(t.Kind != KindOther || arrow.TypeEqual(t.Other, u.Other))
}

// Class returns the way a vector stores t.
func (t Type) Class() vector.Class {
	switch t.Kind {
	case KindFloat, KindDouble:
		return vector.Float
	case KindDecimal, KindInterval:
		return vector.Wide
	case KindString, KindBytes, KindOther:
		return vector.String
	default:
		return vector.Int
	}
}

// IsInteger reports whether t is int or long.
func (t Type) IsInteger() bool { return t.Kind == KindInt || t.Kind == KindLong }

// IsFloating reports whether t is float or double.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumber reports whether t is an integer, decimal or floating type.
func (t Type) IsNumber() bool { return t.Kind >= KindInt && t.Kind <= KindDouble }

// IsTime reports whether t is a date or either timestamp.
func (t Type) IsTime() bool { return t.Kind >= KindDate && t.Kind <= KindTimestampTZ }
