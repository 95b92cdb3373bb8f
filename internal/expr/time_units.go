package expr

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

func init() {
	register("Time",
		&Function{Name: "date_trunc", Aliases: []string{"datetrunc"}, Least: 2, Most: 2, Bind: bindDateTrunc,
			Signature: "(unit, time) → timestamp", Help: "the start of its year, month, week and so on; of a timestamptz, in the session's zone",
			Example: "date_trunc('month', DATE '2031-05-04') → 2031-05-01 00:00:00",
			Differs: "Where clocks are put back, an hour that is repeated is two hours, and a day starts at its first midnight. DuckDB takes the second, which may be after the time itself."},
		&Function{Name: "date_diff", Aliases: []string{"datediff"}, Least: 3, Most: 3, Risk: Overflows, Bind: bindDateDiff,
			Signature: "(unit, time, time) → long", Help: "the borders of a unit between two times", Example: "date_diff('month', DATE '2031-01-31', DATE '2031-02-01') → 1",
			Differs: "An hour that is repeated is two hours, as in date_trunc, and a day counts in full though the clocks skip its midnight."},
	)
}

// timeUnit is a number of months or a number of microseconds.
type timeUnit struct{ months, micros int64 }

// timeUnits are the units of INTERVAL, date_trunc and date_diff.
var timeUnits = []string{"millennium", "century", "decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"}

const week = 7 * scalar.Day

func (e *Expr) unit() (unit timeUnit, err error) {
	name, err := e.constantText(0, "unit")
	if err != nil {
		return unit, err
	}
	length, ok := scalar.TimeUnit(name)
	if !ok {
		return unit, typeError("%s is not a unit of time", diag.Quote(name)).Suggest(name, timeUnits)
	}
	return timeUnit{length.Months, length.Days*scalar.Day + length.Micros}, nil
}

// isCalendar reports whether the unit is a day or longer.
func (u timeUnit) isCalendar() bool { return u.months > 0 || u.micros >= scalar.Day }

// monthOf counts the months from the start of the year 0 to a day's.
func monthOf(days int64) int64 {
	year, month, _ := scalar.Civil(days)
	return int64(year*12 + month - 1)
}

// firstOfMonth undoes monthOf.
func firstOfMonth(months int64) int64 {
	year, month := scalar.FloorDiv(months, 12)
	return scalar.DayNumber(int(year), int(month)+1, 1)
}

// firstDay returns that of the calendar's unit that a day lies in.
func (u timeUnit) firstDay(days int64) int64 {
	switch {
	case u.months > 0:
		return firstOfMonth(floorOf(monthOf(days), u.months) * u.months)
	case u.micros == week:
		return days - scalar.Weekday(days)
	}
	return days
}

// startIn returns when the hour, or the shorter unit, began that an instant lies in.
func (u timeUnit) startIn(z *zone.Zone, instant int64) int64 {
	offset := z.Offset(instant)
	start := instant - sinceLast(instant+offset, u.micros)
	if z.Offset(start) != offset { // the clocks changed in between
		return z.Earliest(start + offset)
	}
	return start
}

func bindDateTrunc(e *Expr) error {
	unit, err := e.unit()
	if err != nil {
		return err
	}
	midnight := func(days int64) int64 { return unit.firstDay(days) * scalar.Day }
	if e.Args[1].Type.Kind == types.KindDate {
		e.byDay(types.Timestamp, midnight)
		return nil
	}
	t, err := e.timestamps(1)
	switch {
	case err != nil:
		return err
	case !unit.isCalendar():
		e.returnsInZone(t, t, func(_ *Expr, z *zone.Zone) Kernel {
			if z.IsUTC() {
				return map2(func(_ string, micros int64) int64 { return micros - sinceLast(micros, unit.micros) })
			}
			return map2(func(_ string, instant int64) int64 { return unit.startIn(z, instant) })
		})
		return nil
	case !t.IsZoned():
		e.byDay(t, midnight)
		return nil
	}
	e.Type = t
	err = e.wallClocks(1)
	e.finishInZone(func(e *Expr, z *zone.Zone) {
		e.byDay(t, func(days int64) int64 { return z.Earliest(midnight(days)) })
	})
	return err
}

// bindDateDiff counts the borders of a unit between two times, but whole weeks between their days.
func bindDateDiff(e *Expr) (err error) {
	unit, err := e.unit()
	if err != nil {
		return err
	}
	if unit.isCalendar() {
		return bindCalendarDiff(e, unit)
	}
	t := types.Time
	if e.Args[1].Type.Kind != types.KindTime || e.Args[2].Type.Kind != types.KindTime {
		t, err = e.timestamps(1, 2)
	}
	e.returnsInZone(types.Long, t, func(e *Expr, z *zone.Zone) Kernel {
		return Each(func(out *vector.Vector, args []*vector.Vector, i int) (int64, error) {
			from, to := args[1].Ints[i], args[2].Ints[i]
			if z.IsUTC() {
				if count, ok := subLongs(floorOf(to, unit.micros), floorOf(from, unit.micros)); ok {
					return count, nil
				}
			} else if elapsed, ok := subLongs(unit.startIn(z, to), unit.startIn(z, from)); ok {
				return elapsed / unit.micros, nil
			}
			return 0, e.overflow(out, args, i)
		})
	})
	return err
}

// ordinalFunc numbers the months, or the days, of the unit that is its first argument.
var ordinalFunc = &Function{Name: "ordinal", Spell: func(_ *Expr, args []string) string { return args[1] }}

func bindCalendarDiff(e *Expr, unit timeUnit) error {
	if err := e.wallClocks(1, 2); err != nil {
		return err
	}
	for i := 1; i <= 2; i++ {
		e.Args[i] = ordinalFunc.Apply(types.Long, nil, e.Args[0], e.Args[i])
		e.Args[i].byDay(types.Long, func(days int64) int64 {
			if unit.months > 0 {
				return floorOf(monthOf(days), unit.months)
			}
			return days
		})
	}
	e.returns(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, to := range args[2].Ints[:len(out.Ints)] {
			out.Ints[i] = to - args[1].Ints[i]
			if unit.micros == week {
				out.Ints[i] /= 7
			}
		}
		return nil
	})
	e.safeIf(true)
	return nil
}
