package vector

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
)

const (
	// MaxDays bounds dates on both sides of 1970, so that each is also a timestamp.
	MaxDays   = 100_000_000
	dayMicros = 24 * 60 * 60 * 1_000_000
	// A month counts as 30 days when intervals are compared.
	monthDays = 30
)

// Interval is a length of time. Its parts are kept apart, since months and days differ in length.
type Interval struct{ Months, Days, Micros int64 }

// Pack returns the interval in a form that compares by its length, if that fits 64 bits.
func (i Interval) Pack() (_ Int128, ok bool) {
	within := func(n, limit int64) bool { return n < limit && n > -limit }
	days := i.Months*monthDays + i.Days
	length := days*dayMicros + i.Micros
	wrapped := (length < i.Micros) != (days < 0)
	return decimal128.New(length, uint64(i.Months)<<32|uint64(uint32(i.Days))),
		!wrapped && within(i.Months, MaxDays/monthDays) && within(i.Days, 2*MaxDays) && within(days, math.MaxInt64/dayMicros)
}

// IntervalOf undoes [Interval.Pack].
func IntervalOf(packed Int128) Interval {
	months, days := int64(packed.LowBits())>>32, int64(int32(packed.LowBits()))
	return Interval{months, days, packed.HighBits() - (months*monthDays+days)*dayMicros}
}

// Elapsed returns so many microseconds as whole days and the rest.
func Elapsed(micros int64) Int128 {
	return decimal128.New(micros, uint64(uint32(micros/dayMicros)))
}

// IntervalOfArrow packs an interval, if it is short enough and has no digits below a microsecond.
func IntervalOfArrow(value arrow.MonthDayNanoInterval) (_ Int128, ok bool) {
	packed, ok := Interval{int64(value.Months), int64(value.Days), value.Nanoseconds / 1e3}.Pack()
	return packed, ok && value.Nanoseconds%1e3 == 0
}

// ArrowInterval undoes [IntervalOfArrow]. A time of over 292 years, which Arrow cannot hold, is counted in days.
func ArrowInterval(packed Int128) arrow.MonthDayNanoInterval {
	i := IntervalOf(packed)
	if i.Micros > math.MaxInt64/1000 || i.Micros < math.MinInt64/1000 {
		i.Days, i.Micros = i.Days+i.Micros/dayMicros, i.Micros%dayMicros
	}
	return arrow.MonthDayNanoInterval{Months: int32(i.Months), Days: int32(i.Days), Nanoseconds: i.Micros * 1e3}
}
