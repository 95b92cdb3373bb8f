package scalar

import (
	"strings"

	"github.com/pql/pql/tuple/vector"
)

var intervalUnits = map[string]vector.Interval{
	"year": {Months: 12}, "quarter": {Months: 3}, "month": {Months: 1}, "week": {Days: 7}, "day": {Days: 1},
	"hour": {Micros: Hour}, "minute": {Micros: Minute}, "second": {Micros: Second}, "millisecond": {Micros: Millisecond}, "microsecond": {Micros: 1},
}

// TimeUnit returns the length of a unit such as "day" or "months". Only one of its parts is not zero.
func TimeUnit(name string) (unit vector.Interval, ok bool) {
	unit, ok = intervalUnits[strings.TrimSuffix(strings.ToLower(name), "s")]
	return unit, ok
}

// AddIntervals returns a + b×factor, if that can be packed.
func AddIntervals(a, b vector.Interval, factor int64) (_ vector.Int128, ok bool) {
	ok = true
	part := func(a, b int64) int64 {
		sum, fits := Narrow(AddLong(MulWide(b, factor), a))
		ok = ok && fits
		return sum
	}
	packed, fits := vector.Interval{Months: part(a.Months, b.Months), Days: part(a.Days, b.Days), Micros: part(a.Micros, b.Micros)}.Pack()
	return packed, ok && fits
}

// parseInterval reads counts of units, such as "1 year 2 days", perhaps followed by h:mm:ss.
func parseInterval(text string) (sum vector.Int128, ok bool) {
	words := strings.Fields(text)
	if ok = len(words) > 0; len(words)%2 == 1 {
		sum, ok = parseElapsed(words[len(words)-1])
	}
	for i := 0; i+1 < len(words) && ok; i += 2 {
		count, isCount := Spelling{}.ParseLong(words[i])
		unit, isUnit := TimeUnit(words[i+1])
		sum, ok = AddIntervals(vector.IntervalOf(sum), unit, count)
		ok = ok && isCount && isUnit
	}
	return sum, ok
}

// parseElapsed reads h:mm:ss with any number of hours.
func parseElapsed(text string) (_ vector.Int128, ok bool) {
	clock, negative := strings.CutPrefix(text, "-")
	hours, rest, ok := cutNumber(clock, 1, 10)
	var m moment
	if !ok || !m.readClock(" 00"+rest) || m.zoned || m.nanos != 0 || m.tooFine {
		return vector.Int128{}, false
	}
	sign := int64(1)
	if negative {
		sign = -1
	}
	return AddIntervals(vector.Interval{Micros: sign * m.clock}, vector.Interval{Micros: sign * Hour}, int64(hours))
}

// appendInterval spells an interval such as "1 year 2 days 03:00:00".
func appendInterval(dst []byte, packed vector.Int128) []byte {
	interval, start := vector.IntervalOf(packed), len(dst)
	for i, count := range [...]int64{interval.Months / 12, interval.Months % 12, interval.Days} {
		if count != 0 {
			dst = append(AppendLong(dst, count), [...]string{" year", " month", " day"}[i]...)
			if count != 1 && count != -1 {
				dst = append(dst, 's')
			}
			dst = append(dst, ' ')
		}
	}
	if interval.Micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	hundreds, rest := interval.Micros/(100*Hour), interval.Micros%(100*Hour)
	if interval.Micros < 0 {
		dst, hundreds, rest = append(dst, '-'), -hundreds, -rest
	}
	if hundreds > 0 {
		dst = AppendLong(dst, hundreds)
	}
	return appendClock(dst, rest)
}
