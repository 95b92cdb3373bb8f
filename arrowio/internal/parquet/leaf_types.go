package parquet

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/types"
)

// leafType is how a leaf's stored values are read.
type leafType struct {
	typ      types.Type
	unit     int64 // nanoseconds, of a timestamp
	unsigned bool
	isUUID   bool
	refusal  string // the reason, if it cannot be read
}

func nanoseconds(unit meta.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return 1e6
	case *meta.MicroSeconds:
		return 1e3
	}
	return 1
}

// logicalType returns an element's annotation, spelling an old one the new way.
func logicalType(e *meta.SchemaElement) meta.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := meta.TimeUnit{Value: &meta.MilliSeconds{}}, meta.TimeUnit{Value: &meta.MicroSeconds{}}
	return map[deprecated.ConvertedType]meta.LogicalTypeValue{
		deprecated.UTF8: &meta.StringType{}, deprecated.Enum: &meta.StringType{}, deprecated.Json: &meta.JsonType{},
		deprecated.Decimal: &meta.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}, deprecated.Date: &meta.DateType{},
		deprecated.TimeMillis: &meta.TimeType{Unit: millis}, deprecated.TimeMicros: &meta.TimeType{Unit: micros},
		deprecated.TimestampMillis: &meta.TimestampType{IsAdjustedToUTC: true, Unit: millis},
		deprecated.TimestampMicros: &meta.TimestampType{IsAdjustedToUTC: true, Unit: micros},
		deprecated.Uint32:          &meta.IntType{BitWidth: 32}, deprecated.Uint64: &meta.IntType{BitWidth: 64},
	}[e.ConvertedType.V]
}

func leafTypeOf(e *meta.SchemaElement) leafType {
	switch logical := logicalType(e).(type) {
	case *meta.JsonType:
		return leafType{typ: types.JSON}
	case *meta.StringType, *meta.EnumType:
		return leafType{typ: types.String}
	case *meta.UUIDType:
		return leafType{typ: types.String, isUUID: true}
	case *meta.Float16Type:
		return leafType{typ: types.Float}
	case *meta.DateType:
		return leafType{typ: types.Date}
	case *meta.DecimalType:
		if precision, scale := int(logical.Precision), int(logical.Scale); types.IsValidDecimal(precision, scale) {
			return leafType{typ: types.Decimal(precision, scale)}
		}
		return leafType{typ: types.Bytes, refusal: fmt.Sprintf("decimal(%d, %d) has more digits than PQL holds", logical.Precision, logical.Scale)}
	case *meta.TimeType:
		return leafType{typ: types.Time, unit: nanoseconds(logical.Unit)}
	case *meta.TimestampType:
		unit := nanoseconds(logical.Unit)
		return leafType{typ: types.TimestampOf(logical.IsAdjustedToUTC, unit == 1), unit: unit}
	case *meta.IntType:
		if !logical.IsSigned && logical.BitWidth == 32 {
			return leafType{typ: types.Long, unsigned: true}
		} else if !logical.IsSigned && logical.BitWidth == 64 {
			return leafType{typ: types.Decimal(20, 0), unsigned: true}
		}
	case *meta.NullType:
		return leafType{typ: types.Null}
	}
	switch {
	case e.Type.V != meta.FixedLenByteArray:
		return leafType{typ: unannotatedTypes[e.Type.V]}
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		return leafType{typ: types.Interval}
	}
	return leafType{typ: types.Type{Kind: types.KindOther, Other: &arrow.FixedSizeBinaryType{ByteWidth: int(e.TypeLength.V)}}}
}

var unannotatedTypes = map[meta.Type]types.Type{
	meta.Boolean: types.Bool, meta.Int32: types.Int, meta.Int64: types.Long, meta.Int96: types.Timestamp,
	meta.Float: types.Float, meta.Double: types.Double, meta.ByteArray: types.Bytes,
}
