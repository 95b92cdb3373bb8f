// Package tuple has what a program's own mappers, reducers and functions touch: rows, and their types.
//
//	Schemas   [Schema], [Field] and [Type], from [ParseSchema] or [SchemaOf]
//	Code      [Mapper], [Reducer], [Function] and [Aggregate]
//	Reading   [Group], [Row], [As] and [Exact], and for speed [Handle] and [Slice]
//	Writing   [Writer]
package tuple

import (
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
)

// Schema is the fields of a row, in order. It is a []Field with these methods:
//
//	Index(name string) int   the place of a field, in any letter case, or -1
//	Names() []string
//	Arrow() *arrow.Schema
//	String() string          such as "url string, ts long NOT NULL"
type Schema = types.Schema

// Field is a named, typed column:
//
//	struct {
//		Name    string
//		Type    Type
//		NotNull bool
//		Default *Default // the value for a file that lacks the field, or nil
//	}
type Field = types.Field

// Default is a field's default value:
//
//	struct {
//		Text string // as it would stand in a CSV file
//		Null bool
//	}
type Default = types.Default

// Type is the type of a field: one of the variables from [Null] to [JSON], or made by [Decimal], [ListOf], [MapOf] or [StructOf].
//
//	struct {
//		Kind             Kind
//		Precision, Scale int            // of a decimal
//		Other            arrow.DataType // for KindOther
//	}
//
// Its methods include:
//
//	Equal(Type) bool           use this, and not ==
//	String() string            as a script spells it
//	Arrow() arrow.DataType
//	Element() (Type, bool)     of a list; a map is a list of key and value structs
//	Members() (Schema, bool)   of a struct
//	IsInteger() bool           int or long
//	IsFloating() bool          float or double
//	IsNumber() bool            those, or a decimal
//	IsTime() bool              a date or any timestamp
//	IsNested() bool            a list, a struct or a map
//	IsMap() bool
type Type = types.Type

// Kind is a type without its parameters.
type Kind = types.Kind

// Exact is the value of a decimal, which is Unscaled / 10^Scale:
//
//	struct {
//		Unscaled decimal128.Num
//		Scale    int
//	}
//
// Its methods are:
//
//	String() string     with all of its digits, such as "-12.30"
//	Rat() *big.Rat
//	Float64() float64   the nearest double
type Exact = types.Exact

// ParseExact reads a number such as -12.30.
func ParseExact(text string) (Exact, error) { return types.ParseExact(text) }

// The kinds. Lists, structs and maps are of KindOther, as is any Arrow type that only passes through.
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
func MustParseSchema(text string) Schema { return must(ParseSchema(text)) }

// SchemaOf returns a field for each exported field of the struct T, with those of embedded structs. T may also be a
// pointer to a struct. Any other type is one field, named value. docs/go-values.md has the type of each Go type.
//
// A tag such as `pql:"paid decimal(9, 2) NOT NULL"` is a field as for [ParseSchema], `pql:"paid"` only
// renames it, and `pql:"-"` leaves it out. SchemaOf panics if T has a field that no type holds.
func SchemaOf[T any]() Schema { return govalue.SchemaOf[T]() }
