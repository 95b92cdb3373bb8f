package scalar

import (
	"cmp"
	"strings"

	"github.com/pql/pql/internal/vector"
)

var intervalUnits = map[string]vector.Interval{
	"millennium": {Months: 12000}, "century": {Months: 1200}, "decade": {Months: 120},
	"year": {Months: 12}, "quarter": {Months: 3}, "month": {Months: 1}, "week": {Days: 7}, "day": {Days: 1},
	"hour": {Micros: Hour}, "minute": {Micros: Minute}, "second": {Micros: Second}, "millisecond": {Micros: Millisecond}, "microsecond": {Micros: 1},
}

var unitAliases = map[string]string{
	"millennia": "millennium", "centuries": "century", "y": "year", "yr": "year", "mon": "month", "w": "week", "d": "day", "h": "hour", "hr": "hour",
	"m": "minute", "min": "minute", "s": "second", "sec": "second", "ms": "millisecond", "msec": "millisecond", "us": "microsecond", "usec": "microsecond",
}

// UnitName returns the name of a unit of time in full, in the singular and in lower case.
func UnitName(name string) string {
	name = strings.ToLower(name)
	singular := strings.TrimSuffix(name, "s")
	return cmp.Or(unitAliases[name], unitAliases[singular], singular)
}

// TimeUnit returns the length of a unit such as "day" or "months". Only one of its parts is not zero.
func TimeUnit(name string) (unit vector.Interval, ok bool) {
	unit, ok = intervalUnits[UnitName(name)]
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

// parseInterval reads counts of units, such as "1 year 2.5 days" or "90s", perhaps followed by h:mm:ss or by "ago".
func parseInterval(text string) (sum vector.Int128, ok bool) {
	text, ago := strings.CutSuffix(text, " ago")
	for more := true; more; more = text != "" {
		var term vector.Int128
		if strings.Contains(text, ":") && !strings.Contains(text, " ") {
			term, ok = parseElapsed(text)
			text = ""
		} else {
			term, text, ok = cutTerm(text)
		}
		if ok {
			sum, ok = AddIntervals(vector.IntervalOf(sum), vector.IntervalOf(term), 1)
		}
		if !ok {
			return sum, false
		}
	}
	if ago {
		return AddIntervals(vector.Interval{}, vector.IntervalOf(sum), -1)
	}
	return sum, true
}

// cutTerm reads a count and its unit. A fraction goes to the next smaller part of the interval.
func cutTerm(text string) (term vector.Int128, rest string, ok bool) {
	unsigned, negative := strings.CutPrefix(text, "-")
	whole, rest := cutDigits(strings.TrimPrefix(unsigned, "+"))
	var fraction moment
	count, ok := Spelling{}.ParseLong(whole)
	if after, hasPoint := strings.CutPrefix(rest, "."); hasPoint && ok {
		rest, ok = fraction.readFraction(after)
	}
	name, rest := cutLetters(strings.TrimLeft(rest, " \t"))
	unit, isUnit := TimeUnit(name)
	if !ok || !isUnit {
		return term, rest, false
	}
	const million = 1_000_000
	months := unit.Months * fraction.clock // in millionths, as are the days
	days := unit.Days * fraction.clock
	if unit.Months < 12 {
		days += months % million * 30
	}
	spilled := vector.Interval{Months: months / million, Days: days / million, Micros: (days%million*Day + unit.Micros*fraction.clock) / million}
	if term, ok = AddIntervals(spilled, unit, count); ok && negative {
		term, ok = AddIntervals(vector.Interval{}, vector.IntervalOf(term), -1)
	}
	return term, strings.TrimLeft(rest, " \t"), ok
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
	interval := vector.IntervalOf(packed)
	start := len(dst)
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
		dst = append(dst, '-')
		hundreds, rest = -hundreds, -rest
	}
	if hundreds > 0 {
		dst = AppendLong(dst, hundreds)
	}
	return appendClock(dst, rest)
}
