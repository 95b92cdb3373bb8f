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

import "github.com/pql/pql/internal/types"

type (
	// Schema is [types.Schema].
	Schema = types.Schema
	// Field is [types.Field].
	Field = types.Field
	// Default is [types.Default].
	Default = types.Default
	// Type is [types.Type].
	Type = types.Type
	// Kind is [types.Kind].
	Kind = types.Kind
)

// The kinds.
const (
	KindNull          = types.KindNull
	KindBool          = types.KindBool
	KindInt           = types.KindInt
	KindLong          = types.KindLong
	KindDecimal       = types.KindDecimal
	KindFloat         = types.KindFloat
	KindDouble        = types.KindDouble
	KindString        = types.KindString
	KindBytes         = types.KindBytes
	KindDate          = types.KindDate
	KindTimestamp     = types.KindTimestamp
	KindTimestampTZ   = types.KindTimestampTZ
	KindTimestampNS   = types.KindTimestampNS
	KindTimestampTZNS = types.KindTimestampTZNS
	KindTime          = types.KindTime
	KindInterval      = types.KindInterval
	KindJSON          = types.KindJSON
	KindOther         = types.KindOther
)

// The types that have no parameters.
var (
	Null          = types.Null
	Bool          = types.Bool
	Int           = types.Int
	Long          = types.Long
	Float         = types.Float
	Double        = types.Double
	String        = types.String
	Bytes         = types.Bytes
	Date          = types.Date
	Timestamp     = types.Timestamp
	TimestampTZ   = types.TimestampTZ
	TimestampNS   = types.TimestampNS
	TimestampTZNS = types.TimestampTZNS
	Time          = types.Time
	Interval      = types.Interval
	JSON          = types.JSON
)

// Decimal returns the type of exact numbers with precision digits, scale of them after the point.
func Decimal(precision, scale int) Type { return types.Decimal(precision, scale) }

// ListOf returns the type of lists of element.
func ListOf(element Type) Type { return types.ListOf(element) }

// MapOf returns the type of maps from key to value.
func MapOf(key, value Type) Type { return types.MapOf(key, value) }

// StructOf returns the type of structs with the given fields.
func StructOf(fields Schema) Type { return types.StructOf(fields) }

// ParseSchema reads fields such as "url string, ts long NOT NULL, paid decimal(9, 2) DEFAULT 0, tags list<string>".
func ParseSchema(text string) (Schema, error) { return types.ParseSchema(text) }

// MustParseSchema is [ParseSchema] for text that is part of the program. It panics on an error.
func MustParseSchema(text string) Schema { return types.MustParseSchema(text) }
