package scalar

import (
	"strings"

	"github.com/pql/pql/tuple/vector"
)

var intervalUnits = map[string]struct{ months, micros int64 }{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1}, "week": {micros: 7 * Day}, "day": {micros: Day},
	"hour": {micros: Hour}, "minute": {micros: Minute}, "second": {micros: Second},
	"millisecond": {micros: Millisecond}, "microsecond": {micros: 1},
}

// TimeUnit returns the length of a unit such as "day" or "months". One of the two results is zero.
func TimeUnit(name string) (months, micros int64, ok bool) {
	unit, ok := intervalUnits[strings.TrimSuffix(strings.ToLower(name), "s")]
	return unit.months, unit.micros, ok
}

// parseInterval reads counts of units, such as "1 year 2 days", perhaps followed by hh:mm:ss.
func parseInterval(text string) (vector.Int128, bool) {
	var months, micros vector.Int128
	words := strings.Fields(text)
	if len(words)%2 == 1 {
		clock, negative := strings.CutPrefix(words[len(words)-1], "-")
		var m moment
		if !m.readClock(" "+clock) || m.zoned {
			return micros, false
		}
		if micros = Widen(m.clock); negative {
			micros = micros.Negate()
		}
	}
	for i := 0; i+1 < len(words); i += 2 {
		count, isCount := Spelling{}.ParseLong(words[i])
		unitMonths, unitMicros, isUnit := TimeUnit(words[i+1])
		if !isCount || !isUnit {
			return micros, false
		}
		months, micros = months.Add(Widen(count).Mul(Widen(unitMonths))), micros.Add(Widen(count).Mul(Widen(unitMicros)))
	}
	shortMonths, monthsFit := Narrow(months)
	shortMicros, microsFit := Narrow(micros)
	interval, ok := vector.MakeInterval(shortMonths, shortMicros)
	return interval, ok && monthsFit && microsFit && len(words) > 0
}

// appendInterval spells an interval such as "1 year 2 days 03:00:00".
func appendInterval(dst []byte, interval vector.Int128) []byte {
	months, micros := vector.IntervalParts(interval)
	start := len(dst)
	for i, count := range [...]int64{months / 12, months % 12, micros / Day} {
		if count != 0 {
			dst = append(AppendLong(dst, count), [...]string{" year", " month", " day"}[i]...)
			if count != 1 && count != -1 {
				dst = append(dst, 's')
			}
			dst = append(dst, ' ')
		}
	}
	switch clock := micros % Day; {
	case clock < 0:
		return appendClock(append(dst, '-'), -clock)
	case clock > 0 || len(dst) == start:
		return appendClock(dst, clock)
	}
	return dst[:len(dst)-1]
}
