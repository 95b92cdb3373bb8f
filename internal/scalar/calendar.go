package scalar

import "math"

// Lengths of time, in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

// FloorDiv returns a/b rounded down, and the remainder. b is positive.
func FloorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// Years start in March, so that the leap day comes last, and are shifted by so many times 400 to be positive.
const shift, daysIn400Years, daysTo1970 = 1000, 146097, 719468

// Civil returns the calendar date of a day number, by Neri and Schneider's algorithm. Day 0, 1 January 1970, is day 306 of
// the year that began in March 1969. Five months from March on have 153 days, so its month is (5×306 + 2)/153 = 10 after March.
func Civil(days int64) (year, month, day int) {
	quarters := 4*uint64(days+daysTo1970+shift*daysIn400Years) + 3 // of a day
	century, inCentury := quarters/daysIn400Years, quarters%daysIn400Years|3
	y, inYear := inCentury/1461, inCentury%1461/4
	m := (5*inYear + 2) / 153
	late := (m + 6) >> 4 // January or February
	return int(100*century+y+late) - 400*shift, int(m + 3 - 12*late), int(inYear - (153*m+2)/5 + 1)
}

// DayNumber returns the days from 1970 to a date. Its month is from 1 to 12.
func DayNumber(year, month, day int) int64 {
	early := uint64(month-3) >> 63 // a branch would often be mispredicted
	y, m := uint64(year+400*shift)-early, uint64(month-3)+12*early
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5) + int64(day) - 1 - daysTo1970 - shift*daysIn400Years
}

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int(commonDays[month])
}

// commonDays is the length of each month in a year that is no leap year.
var commonDays = [...]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// Weekday returns the day of the week of a day number, from 0 for Monday.
func Weekday(days int64) int64 {
	_, weekday := FloorDiv(days+3, 7) // 1970 began on a Thursday
	return weekday
}

// DayOfYear counts from 1.
func DayOfYear(days int64) int64 {
	year, _, _ := Civil(days)
	return days - DayNumber(year, 1, 1) + 1
}

// ISOWeek returns the year and the week, as ISO 8601 has them: a week belongs to the year of its Thursday.
func ISOWeek(days int64) (year, week int) {
	thursday := days - Weekday(days) + 3
	year, _, _ = Civil(thursday)
	return year, int(thursday-DayNumber(year, 1, 1))/7 + 1
}

// isoYearStart returns the Monday on which a year's first ISO week begins.
func isoYearStart(year int) int64 {
	fourth := DayNumber(year, 1, 4)
	return fourth - Weekday(fourth)
}

// The English names. Those of weekdays are in the order of [Weekday].
var (
	MonthNames   = []string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	WeekdayNames = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
)

// Two results of Weekday.
const monday, sunday = 0, 6

// daysSince returns how long ago a weekday last was, from 0 to 6.
func daysSince(weekday, days int64) int64 { return Weekday(days - weekday) }

// FitsNanos reports whether all the nanoseconds of a microsecond since 1970 can be counted in 64 bits.
func FitsNanos(micros int64) bool { return micros < math.MaxInt64/1000 && micros > math.MinInt64/1000 }
