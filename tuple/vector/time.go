package vector

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
)

const (
	// MaxDays bounds dates on both sides of 1970, so that each is also a timestamp.
	MaxDays = 100_000_000

	dayMicros = 24 * 60 * 60 * 1_000_000
	// A month counts as 30 days when intervals are compared.
	monthDays   = 30
	monthMicros = monthDays * dayMicros
)

// MakeInterval packs an interval so that it compares by its length, if that fits 64 bits.
func MakeInterval(months, micros int64) (_ Int128, ok bool) {
	length := months*monthMicros + micros
	wrapped := (length < micros) != (months < 0)
	return decimal128.New(length, uint64(months)), !wrapped && months < MaxDays/monthDays && months > -MaxDays/monthDays
}

// IntervalParts undoes [MakeInterval].
func IntervalParts(interval Int128) (months, micros int64) {
	months = int64(interval.LowBits())
	return months, interval.HighBits() - months*monthMicros
}

// IntervalOfArrow packs an interval, if it is short enough and has no digits below a microsecond.
func IntervalOfArrow(value arrow.MonthDayNanoInterval) (_ Int128, ok bool) {
	days := int64(value.Days)
	interval, ok := MakeInterval(int64(value.Months), days*dayMicros+value.Nanoseconds/1e3)
	return interval, ok && value.Nanoseconds%1e3 == 0 && max(days, -days) < MaxDays
}

// ArrowInterval undoes [IntervalOfArrow].
func ArrowInterval(interval Int128) arrow.MonthDayNanoInterval {
	months, micros := IntervalParts(interval)
	return arrow.MonthDayNanoInterval{Months: int32(months), Days: int32(micros / dayMicros), Nanoseconds: micros % dayMicros * 1e3}
}
