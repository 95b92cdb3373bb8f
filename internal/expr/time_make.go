package expr

import (
	"math"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var epochFunc = &Function{Name: "epoch", Least: 1, Most: 1, Bind: bindEpoch,
	Signature: "(time) → double | (interval) → double", Help: "the seconds since 1970, or in an interval", Example: "epoch(TIMESTAMP '1970-01-01 00:01:00.5') → 60.5"}

func init() {
	register("Time", epochFunc,
		&Function{Name: "epoch_ms", Least: 1, Most: 1, Risk: Overflows, Bind: bindEpochMs,
			Signature: "(time) → long | (interval) → long | (long) → timestamp", Help: "to or from milliseconds since 1970", Example: "epoch_ms(TIMESTAMP '1970-01-02') → 86400000"},
		&Function{Name: "to_timestamp", Least: 1, Most: 1, Risk: Fails, Bind: bindToTimestamp,
			Signature: "(double) → timestamptz", Help: "the instant so many seconds after 1970", Example: "to_timestamp(1.5) → 1970-01-01 00:00:01.5Z"},
		&Function{Name: "make_date", Least: 1, Most: 3, Risk: Fails, Bind: bindMakeDate,
			Signature: "(year, month, day) → date | (days) → date", Help: "a date from its parts, or from the days since 1970", Example: "make_date(2031, 5, 4) → 2031-05-04"},
		&Function{Name: "make_time", Least: 3, Most: 3, Risk: Fails, Bind: bindMakeTime,
			Signature: "(hour, minute, seconds) → time", Help: "a time of day from its parts", Example: "make_time(9, 5, 1.5) → 09:05:01.5"},
		&Function{Name: "make_timestamp", Least: 1, Most: 6, Risk: Fails, Bind: bindMakeTimestamp,
			Signature: "(year, month, day, hour, minute, seconds) → timestamp | (long) → timestamp", Help: "a timestamp from its parts, or from the microseconds since 1970",
			Example: "make_timestamp(2031, 5, 4, 9, 5, 0) → 2031-05-04 09:05:00"},
	)
}

func bindEpoch(e *Expr) (err error) {
	switch e.Args[0].Type.Kind {
	case types.KindInterval:
		e.returns(types.Double, map1(func(packed vector.Int128) float64 {
			const secondsInDay, yearBeyondItsMonths = scalar.Day / scalar.Second, 5.25
			i := vector.IntervalOf(packed)
			days := float64(float64(i.Months/12)*yearBeyondItsMonths) + float64(30*i.Months+i.Days)
			return float64(days*secondsInDay) + float64(i.Micros)/scalar.Second
		}))
		return nil
	case types.KindTime:
	default:
		_, err = e.timestamps(0)
	}
	e.returns(types.Double, func(out *vector.Vector, args []*vector.Vector) error {
		for i, micros := range args[0].Ints[:len(out.Floats)] {
			out.Floats[i] = float64(micros) / scalar.Second
		}
		return nil
	})
	return err
}

// bindEpochMs turns milliseconds since 1970 into a timestamp, and a time into them.
func bindEpochMs(e *Expr) (err error) {
	switch t := e.Args[0].Type; {
	case t.Kind == types.KindInterval:
		e.returns(types.Long, map1(func(interval vector.Int128) int64 { return interval.HighBits() / scalar.Millisecond }))
		e.safeIf(true)
		return nil
	case t.IsTime():
		_, err = e.timestamps(0)
	case t.Kind != types.KindTime:
		e.returns(types.Timestamp, checked1(e, func(millis int64) (int64, bool) {
			micros, ok := mulLongs(millis, scalar.Millisecond)
			return micros, ok && isDate(dayOf(micros))
		}))
		return e.want(types.Long)
	}
	e.returns(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, micros := range args[0].Ints[:len(out.Ints)] {
			out.Ints[i] = micros / scalar.Millisecond
		}
		return nil
	})
	e.safeIf(true)
	return err
}

func bindToTimestamp(e *Expr) error {
	e.returns(types.TimestampTZ, checked1(e, func(seconds float64) (int64, bool) {
		micros := math.RoundToEven(seconds * scalar.Second)
		return int64(micros), math.Abs(micros) <= vector.MaxDays*scalar.Day
	}))
	return e.want(types.Double)
}

// dateOf returns the day number that the year, month and day of a row make, if they make one.
func dateOf(parts []*vector.Vector, row int) (days int64, ok bool) {
	year := parts[0].Ints[row]
	month := parts[1].Ints[row]
	day := parts[2].Ints[row]
	if !isDate(year) || !isDate(365*year) || month < 1 || month > 12 || day < 1 || day > 28 && day > int64(scalar.DaysIn(int(year), int(month))) {
		return 0, false
	}
	days = scalar.DayNumber(int(year), int(month), int(day))
	return days, isDate(days)
}

// clockOf is dateOf for the hour, minute and seconds. It takes a leap second, and 24:00:00.
func clockOf(parts []*vector.Vector, row int) (clock int64, ok bool) {
	hour := parts[0].Ints[row]
	minute := parts[1].Ints[row]
	seconds := parts[2].Floats[row]
	clock = hour*scalar.Hour + minute*scalar.Minute + int64(float64(seconds*scalar.Second)+0.5)
	return clock, uint64(hour) <= 24 && uint64(minute) < 60 && seconds >= 0 && seconds <= 60.5 && clock <= scalar.Day
}

// fromParts sets the kernel of a function that makes a value of its arguments, if they are in range.
func (e *Expr) fromParts(t types.Type, valueOf func(parts []*vector.Vector, row int) (int64, bool)) {
	e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
		for row := range out.Ints {
			value, ok := valueOf(args, row)
			if !ok && !out.IsNull(row) {
				parts := make([]string, len(args))
				for i, arg := range args {
					parts[i] = scalar.Show(e.Args[i].Type, arg, row)
				}
				return dataError("%s(%s) is not %s", e.title(), strings.Join(parts, ", "), Article(t))
			}
			out.Ints[row] = value
		}
		return nil
	})
}

func bindMakeDate(e *Expr) error {
	switch len(e.Args) {
	case 1:
		e.returns(types.Date, checked1(e, func(days int64) (int64, bool) { return days, isDate(days) }))
	case 3:
		e.fromParts(types.Date, dateOf)
	default:
		return typeError("make_date takes 1 or 3 arguments, not %d", len(e.Args))
	}
	return e.want(types.Long)
}

func bindMakeTime(e *Expr) error {
	e.fromParts(types.Time, clockOf)
	return e.want(types.Long, types.Long, types.Double)
}

func bindMakeTimestamp(e *Expr) error {
	switch len(e.Args) {
	case 1:
		e.returns(types.Timestamp, checked1(e, func(micros int64) (int64, bool) { return micros, isDate(dayOf(micros)) }))
	case 6:
		e.fromParts(types.Timestamp, func(parts []*vector.Vector, row int) (int64, bool) {
			days, isDay := dateOf(parts, row)
			clock, isClock := clockOf(parts[3:], row)
			return days*scalar.Day + clock, isDay && isClock
		})
	default:
		return typeError("make_timestamp takes 1 or 6 arguments, not %d", len(e.Args))
	}
	return e.want(types.Long, types.Long, types.Long, types.Long, types.Long, types.Double)
}
