package xlsx

import (
	"math"

	"github.com/pql/pql/internal/scalar"
)

// A workbook counts days from 1900 or from 1904. These are such counts from 1900.
const (
	serialOf1970  = 25569
	serialOf1904  = 1462
	serialOf10000 = 2958466
	// missingLeapDay is 29 February 1900, which spreadsheets count though it never was.
	missingLeapDay = 60
	// mostHoursAsDays tells a sum of hours from a date, if a format shows only the time of day.
	mostHoursAsDays = 1000
)

// calendar is a workbook's date system.
type calendar struct{ from1904 bool }

// value returns what a number of days stands for under a format. It is false for a date that does not exist.
func (c calendar) value(days float64, shown shownAs) (_ kind, micros int64, ok bool) {
	if !(math.Abs(days) < serialOf10000) {
		return 0, 0, false
	}
	// Spreadsheets keep milliseconds. What is finer is the error of a double.
	micros = int64(math.Round(days*(scalar.Day/scalar.Millisecond))) * scalar.Millisecond
	withinDay := 0 <= micros && micros < scalar.Day
	switch {
	case shown == asElapsed, shown == asClock && !withinDay && days < mostHoursAsDays:
		return intervalCell, micros, true
	case withinDay && (shown == asClock || !c.from1904 && micros > 0):
		return clockCell, micros, true
	case c.from1904:
		micros += serialOf1904 * scalar.Day
	case withinDay, micros/scalar.Day == missingLeapDay:
		return 0, 0, false
	case 0 < micros && micros < missingLeapDay*scalar.Day:
		micros += scalar.Day
	}
	micros -= serialOf1970 * scalar.Day
	if shown == asDate && micros%scalar.Day == 0 {
		return dateCell, micros, true
	}
	return timestampCell, micros, true
}

// serialOf returns a time as days from 1900, if all spreadsheets agree on that number.
func serialOf(micros int64) (days float64, ok bool) {
	days, exact := daysOf(micros + serialOf1970*scalar.Day)
	return days, exact && days >= missingLeapDay+1
}

// daysOf returns a length of time in days, if a spreadsheet can show that with no loss.
func daysOf(micros int64) (days float64, ok bool) {
	days = float64(micros/scalar.Millisecond) / (scalar.Day / scalar.Millisecond)
	return days, micros%scalar.Millisecond == 0 && 0 <= micros && days < serialOf10000
}
