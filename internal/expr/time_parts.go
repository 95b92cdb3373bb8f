package expr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// timePart is a number that a time has.
type timePart struct {
	name    string
	aliases []string
	// A part with no help is no function of its own. example is its value at exampleTime.
	help, example string
	// Each of these is nil if the part is not of that kind.
	ofDay      func(days int64) int64
	ofClock    Kernel
	ofOffset   func(seconds int64) int64
	ofInterval func(vector.Interval) int64
}

const exampleTime = "TIMESTAMP '2031-05-04 19:08:09'"

// timeParts has what date_part takes, by each of its names.
var timeParts = map[string]*Function{}

func init() {
	ofDate := func(part func(year, month, day int) int) func(int64) int64 {
		return func(days int64) int64 { return int64(part(scalar.Civil(days))) }
	}
	ofWeek := func(part func(year, week int) int) func(int64) int64 {
		return func(days int64) int64 { return int64(part(scalar.ISOWeek(days))) }
	}
	ofYears := func(years int64) func(vector.Interval) int64 {
		return func(i vector.Interval) int64 { return i.Months / 12 / years }
	}
	for _, part := range []timePart{
		{name: "millennium", ofDay: ofDate(func(year, _, _ int) int { return eraOf(year, 1000) }), ofInterval: ofYears(1000)},
		{name: "century", ofDay: ofDate(func(year, _, _ int) int { return eraOf(year, 100) }), ofInterval: ofYears(100)},
		{name: "decade", ofDay: ofDate(func(year, _, _ int) int { return year / 10 }), ofInterval: ofYears(10)},
		{name: "year", help: "its year", example: "2031", ofDay: ofDate(func(year, _, _ int) int { return year }), ofInterval: ofYears(1)},
		{name: "quarter", help: "its quarter", example: "2", ofDay: ofDate(func(_, month, _ int) int { return (month + 2) / 3 }),
			ofInterval: func(i vector.Interval) int64 { return i.Months%12/3 + 1 }},
		{name: "month", help: "its month", example: "5", ofDay: ofDate(func(_, month, _ int) int { return month }),
			ofInterval: func(i vector.Interval) int64 { return i.Months % 12 }},
		{name: "day", aliases: []string{"dayofmonth"}, help: "its day", example: "4", ofDay: ofDate(func(_, _, day int) int { return day }),
			ofInterval: func(i vector.Interval) int64 { return i.Days }},
		{name: "week", aliases: []string{"weekofyear"}, help: "its ISO week, which begins on a Monday", example: "18", ofDay: ofWeek(func(_, week int) int { return week })},
		{name: "isoyear", help: "the year that its ISO week belongs to", example: "2031", ofDay: ofWeek(func(year, _ int) int { return year })},
		{name: "yearweek", ofDay: ofWeek(func(year, week int) int { return 100*year + week*int(2*simd.Bit(year > 0)-1) })},
		{name: "dayofweek", aliases: []string{"weekday"}, help: "its weekday, from 0 for Sunday", example: "0", ofDay: func(days int64) int64 { return scalar.Weekday(days + 1) }},
		{name: "isodow", help: "its weekday, from 1 for Monday", example: "7", ofDay: func(days int64) int64 { return scalar.Weekday(days) + 1 }},
		{name: "dayofyear", help: "its day in the year, from 1", example: "124", ofDay: scalar.DayOfYear},
		{name: "hour", help: "its hour", example: "19", ofClock: hours,
			ofInterval: func(i vector.Interval) int64 { return i.Micros / scalar.Hour }},
		{name: "minute", help: "its minute", example: "8", ofClock: minutes,
			ofInterval: func(i vector.Interval) int64 { return i.Micros % scalar.Hour / scalar.Minute }},
		{name: "second", help: "its second", example: "9", ofClock: seconds,
			ofInterval: func(i vector.Interval) int64 { return i.Micros % scalar.Minute / scalar.Second }},
		{name: "millisecond", ofClock: map1(func(micros int64) int64 { return sinceLast(micros, scalar.Minute) / scalar.Millisecond }),
			ofInterval: func(i vector.Interval) int64 { return i.Micros % scalar.Minute / scalar.Millisecond }},
		{name: "microsecond", ofClock: map1(func(micros int64) int64 { return sinceLast(micros, scalar.Minute) }),
			ofInterval: func(i vector.Interval) int64 { return i.Micros % scalar.Minute }},
		{name: "timezone", ofOffset: func(seconds int64) int64 { return seconds }},
		{name: "timezone_hour", ofOffset: func(seconds int64) int64 { return seconds / 3600 }},
		{name: "timezone_minute", ofOffset: func(seconds int64) int64 { return seconds / 60 % 60 }},
	} {
		part.register()
	}
	timeParts["dow"] = timeParts["dayofweek"]
	timeParts["doy"] = timeParts["dayofyear"]
	timeParts["epoch"] = epochFunc
	register("Time",
		&Function{Name: "date_part", Aliases: []string{"datepart", "extract"}, Least: 2, Most: 2, Bind: bindDatePart,
			Signature: "(part, time) → long | (part, interval) → long", Example: "date_part('year', DATE '2031-05-04') → 2031",
			Help: "the part that one of these functions gives, or its decade, century, millennium, yearweek, millisecond, microsecond, timezone_hour or timezone_minute"},
		&Function{Name: "dayname", Least: 1, Most: 1, Bind: bindName(scalar.WeekdayNames, scalar.Weekday),
			Signature: "(time) → string", Help: "its weekday in English", Example: "dayname(DATE '2031-05-04') → Sunday"},
		&Function{Name: "monthname", Least: 1, Most: 1, Bind: bindName(scalar.MonthNames, ofDate(func(_, month, _ int) int { return month - 1 })),
			Signature: "(time) → string", Help: "its month in English", Example: "monthname(DATE '2031-05-04') → May"},
		&Function{Name: "last_day", Least: 1, Most: 1, Bind: bindLastDay,
			Signature: "(time) → date", Help: "the last day of its month", Example: "last_day(DATE '2032-02-04') → 2032-02-29"},
	)
}

func (p timePart) register() {
	f := &Function{Name: p.name, Aliases: p.aliases, Least: 1, Most: 1, Bind: p.bind,
		Signature: "(time) → long", Help: p.help, Example: p.name + "(" + exampleTime + ") → " + p.example}
	if p.ofInterval != nil {
		f.Signature += " | (interval) → long"
	}
	for _, name := range f.Names() {
		timeParts[name] = f
	}
	if p.help != "" {
		register("Time", f)
	}
}

func (p timePart) bind(e *Expr) error {
	switch kind := e.Args[0].Type.Kind; {
	case kind == types.KindInterval && p.ofInterval != nil:
		e.returns(types.Long, map1(func(packed vector.Int128) int64 { return p.ofInterval(vector.IntervalOf(packed)) }))
		return nil
	case kind == types.KindTime && p.name == "hour": // which is 24 at the end of the day
		e.returns(types.Long, map1(func(clock int64) int64 { return clock / scalar.Hour }))
		return nil
	case kind == types.KindTime && p.ofClock != nil:
		e.returns(types.Long, p.ofClock)
		return nil
	case p.ofClock != nil:
		e.returns(types.Long, p.ofClock)
		return e.wallClocks(0)
	case p.ofDay != nil:
		err := e.calendarDay(0)
		e.byDay(types.Long, p.ofDay)
		return err
	case kind == types.KindDate:
		return typeError("a date has no %s", p.name).WithHint("cast it to timestamptz")
	}
	t, err := e.timestamps(0)
	e.returnsInZone(types.Long, t, func(_ *Expr, z *zone.Zone) Kernel {
		z = cmp.Or(z, zone.UTC)
		return map1(func(instant int64) int64 { return p.ofOffset(z.Offset(instant) / scalar.Second) })
	})
	return err
}

// eraOf numbers centuries or millennia, which begin with the year 1. None has the number 0.
func eraOf(year, years int) int {
	if year > 0 {
		return (year-1)/years + 1
	}
	return year/years - 1
}

// sinceLast returns how far a time is into a day, an hour or the like.
func sinceLast(micros, length int64) int64 {
	rest := micros % length
	return rest + length&(rest>>63)
}

// These have a loop each, so that they divide by constants.

func hours(out *vector.Vector, args []*vector.Vector) error {
	for i, micros := range args[0].Ints[:len(out.Ints)] {
		out.Ints[i] = int64(uint64(sinceLast(micros, scalar.Day)) / scalar.Hour)
	}
	return nil
}

func minutes(out *vector.Vector, args []*vector.Vector) error {
	for i, micros := range args[0].Ints[:len(out.Ints)] {
		out.Ints[i] = int64(uint64(sinceLast(micros, scalar.Hour)) / scalar.Minute)
	}
	return nil
}

func seconds(out *vector.Vector, args []*vector.Vector) error {
	for i, micros := range args[0].Ints[:len(out.Ints)] {
		out.Ints[i] = int64(uint64(sinceLast(micros, scalar.Minute)) / scalar.Second)
	}
	return nil
}

func bindDatePart(e *Expr) error {
	name, err := e.constantText(0, "part")
	if err != nil {
		return err
	}
	if part := timeParts[scalar.UnitName(name)]; part != nil {
		return e.become(part.Call(e.Args[1]))
	}
	return typeError("%s is not a part of a time", diag.Quote(name)).Suggest(name, slices.Sorted(maps.Keys(timeParts)))
}

// bindName binds a function that gives the name at the place that a day has.
func bindName(names []string, place func(days int64) int64) func(*Expr) error {
	return func(e *Expr) error {
		if err := e.calendarDay(0); err != nil {
			return err
		}
		isDays := e.Args[0].Type.Kind == types.KindDate
		e.returnsStateful(types.String, func() Kernel {
			findPlaces := memoizeDays(isDays, place)
			places := new(vector.Vector)
			return func(out *vector.Vector, args []*vector.Vector) error {
				places.Reset(vector.Int, out.Len())
				err := findPlaces(places, args)
				for i, at := range places.Ints {
					out.Strings[i] = names[min(uint64(at), uint64(len(names)-1))] // a NULL's day may be out of range
				}
				return err
			}
		})
		return nil
	}
}

func bindLastDay(e *Expr) error {
	err := e.calendarDay(0)
	e.byDay(types.Date, func(days int64) int64 {
		year, month, day := scalar.Civil(days)
		return days + int64(scalar.DaysIn(year, month)-day)
	})
	return err
}
