package avro

import (
	"fmt"
	"math"

	"github.com/twmb/avro"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

const (
	durationBytes = 12
	mostMicros    = vector.MaxDays * scalar.Day
)

// timeType is a logical type that counts days or parts of a second.
type timeType struct {
	name, base        string
	kind              types.Kind
	least, most, unit int64 // all as PQL stores them
}

// timeTypes has the one that a kind is written as before any other of that kind.
var timeTypes = []timeType{
	{"date", "int", types.KindDate, -vector.MaxDays, vector.MaxDays, 1},
	{"time-micros", "long", types.KindTime, 0, scalar.Day, 1},
	{"time-millis", "int", types.KindTime, 0, scalar.Day, scalar.Millisecond},
	{"timestamp-micros", "long", types.KindTimestampTZ, -mostMicros, mostMicros, 1},
	{"timestamp-millis", "long", types.KindTimestampTZ, -mostMicros, mostMicros, scalar.Millisecond},
	{"timestamp-nanos", "long", types.KindTimestampTZNS, math.MinInt64, math.MaxInt64, 1},
	{"local-timestamp-micros", "long", types.KindTimestamp, -mostMicros, mostMicros, 1},
	{"local-timestamp-millis", "long", types.KindTimestamp, -mostMicros, mostMicros, scalar.Millisecond},
	{"local-timestamp-nanos", "long", types.KindTimestampNS, math.MinInt64, math.MaxInt64, 1},
}

// logicalType returns "" for one that is unknown or misplaced, which Avro tells readers to ignore.
func logicalType(s *avro.SchemaNode) string {
	if s.OkLogicalType() {
		return s.LogicalType
	}
	return ""
}

// varint makes n an int or a long.
func (n *node) varint(s *avro.SchemaNode) {
	n.encoding, n.typ = asVarint, types.Long
	n.least, n.most = math.MinInt64, math.MaxInt64
	n.unit = 1
	if s.Type == "int" {
		n.typ = types.Int
		n.least, n.most = math.MinInt32, math.MaxInt32
	}
	for _, t := range timeTypes {
		if t.name == logicalType(s) {
			n.typ = types.Type{Kind: t.kind}
			n.least, n.most = t.least/t.unit, t.most/t.unit
			n.unit = t.unit
		}
	}
}

// binary makes n bytes or a fixed.
func (n *node) binary(s *avro.SchemaNode) {
	n.encoding, n.typ = asBytes, types.Bytes
	if s.Type == "fixed" {
		n.size = s.Size
		n.isEmpty = s.Size == 0
	}
	switch logicalType(s) {
	case "decimal":
		if s.Precision > types.MaxPrecision {
			n.refusal = fmt.Sprintf("it has decimals of %d digits, and PQL's have up to %d", s.Precision, types.MaxPrecision)
			return
		}
		n.encoding, n.typ = asDecimal, types.Decimal(s.Precision, s.Scale)
	case "uuid":
		n.encoding, n.typ = asUUID, types.String
	case "duration":
		n.encoding, n.typ = asDuration, types.Interval
	}
}
