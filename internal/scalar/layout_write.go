package scalar

import (
	"encoding/binary"
	"math/bits"
)

// localTime is a time on a wall clock, ready to be spelt.
type localTime struct {
	micros, nanos int64
	offset        int64  // ahead of UTC
	zoneName      string // or "" if it has no zone
}

func (l *Layout) append(dst []byte, t *localTime) []byte {
	days, clock := FloorDiv(t.micros, Day)
	year, month, day := Civil(days)
	for _, step := range l.steps {
		value, width := 0, 2
		switch step.verb {
		case 0:
			dst = append(dst, step.literal)
			continue
		case 'p', 'b', 'B', 'a', 'A', 'z', 'Z':
			dst = t.appendWord(dst, step.verb, month)
			continue
		case 'Y':
			value, width = year, yearWidth(year)
		case 'y':
			value = max(year, -year) % 100
		case 'm':
			value = month
		case 'd':
			value = day
		case 'e':
			value, width = day, 1
		case 'j':
			value, width = int(DayOfYear(days)), 3
		case 'H':
			value = int(clock / Hour)
		case 'I':
			value = int(clock/Hour+11)%12 + 1
		case 'M':
			value = int(clock / Minute % 60)
		case 'S':
			value = int(clock / Second % 60)
		case 'g':
			value, width = int(clock%Second/Millisecond), 3
		case 'f':
			value, width = int(clock%Second), 6
		case 'n':
			dst = appendPadded(dst, int(clock%Second), 6)
			value, width = int(t.nanos), 3
		case 'w':
			value, width = int(daysSince(sunday, days)), 1
		case 'u':
			value, width = int(Weekday(days))+1, 1
		case 'U':
			value = int(DayOfYear(days)+6-daysSince(sunday, days)) / 7
		case 'W':
			value = int(DayOfYear(days)+6-daysSince(monday, days)) / 7
		case 'G':
			value, _ = ISOWeek(days)
			width = yearWidth(value)
		case 'V':
			_, value = ISOWeek(days)
		}
		if step.unpadded && step.verb != 'n' {
			width = 1
		}
		if width == 2 {
			dst = append(dst, '0'+uint8(value)/10, '0'+uint8(value)%10)
		} else {
			dst = appendPadded(dst, value, width)
		}
	}
	return dst
}

func yearWidth(year int) int {
	if year < 0 {
		return 1
	}
	return 4
}

// appendWord spells a code that is not a number.
func (t *localTime) appendWord(dst []byte, verb byte, month int) []byte {
	days, clock := FloorDiv(t.micros, Day)
	switch verb {
	case 'p':
		return append(dst, "AP"[clock/(12*Hour)], 'M')
	case 'b':
		return append(dst, MonthNames[month-1][:3]...)
	case 'B':
		return append(dst, MonthNames[month-1]...)
	case 'a':
		return append(dst, WeekdayNames[Weekday(days)][:3]...)
	case 'A':
		return append(dst, WeekdayNames[Weekday(days)]...)
	case 'z':
		return appendOffset(dst, t.offset)
	}
	return append(dst, t.zoneName...)
}

// appendOffset spells +hh, with minutes and seconds only as far as they are needed.
func appendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendClock(append(dst, sign), offset)
	switch {
	case offset%Hour == 0:
		return dst[:len(dst)-len(":00:00")]
	case offset%Minute == 0:
		return dst[:len(dst)-len(":00")]
	}
	return dst
}

// appendPadded spells a number of up to eight digits, with zeros after any sign to fill the width.
func appendPadded(dst []byte, value, width int) []byte {
	if value < 0 {
		dst = append(dst, '-')
		value = -value
		width--
	}
	digits := eightDigits(uint32(value))
	dropped := min(bits.TrailingZeros64(digits|1<<56)/8, 8-width)
	dst = binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(8*dropped))
	return dst[:len(dst)-dropped]
}
