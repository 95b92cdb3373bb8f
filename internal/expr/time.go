package expr

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

func init() {
	register("Time",
		&Function{Name: "date_part", Aliases: []string{"datepart", "extract"}, Least: 2, Most: 2, Bind: bindDatePart,
			Signature: "(part, time) → long", Help: "the part that one of these functions gives", Example: "date_part('year', DATE '2031-05-04') → 2031"},
		&Function{Name: "date_trunc", Least: 2, Most: 2, Bind: bindDateTrunc,
			Signature: "(unit, time) → timestamp", Help: "the start of its year, month, week and so on", Example: "date_trunc('month', DATE '2031-05-04') → 2031-05-01 00:00:00"},
		&Function{Name: "date_diff", Least: 3, Most: 3, Risk: Overflows, Bind: bindDateDiff,
			Signature: "(unit, time, time) → long", Help: "the borders of a unit between two times", Example: "date_diff('month', DATE '2031-01-31', DATE '2031-02-01') → 1"},
		&Function{Name: "strftime", Least: 2, Most: 2, Bind: bindStrftime,
			Signature: "(time, format) → string", Help: "writes a time", Example: "strftime(DATE '2031-05-04', '%d/%m') → 04/05"},
		&Function{Name: "strptime", Least: 2, Most: 2, Risk: Fails, Bind: bindStrptime,
			Signature: "(string, format) → timestamp", Help: "reads a time", Example: "strptime('4/5/2031', '%d/%m/%Y') → 2031-05-04 00:00:00"},
		&Function{Name: "epoch_ms", Least: 1, Most: 1, Risk: Overflows, Bind: bindEpochMs,
			Signature: "(time) → long | (long) → timestamp", Help: "to or from milliseconds since 1970", Example: "epoch_ms(TIMESTAMP '1970-01-02') → 86400000"},
	)
	calendar := func(part func(year, month, day int) int) func() Kernel {
		return byDay(func(micros int64) int64 { return int64(part(scalar.Civil(dayOf(micros)))) })
	}
	clock := func(seconds, cycle uint32) func() Kernel { return func() Kernel { return clockPart(seconds, cycle) } }
	for _, part := range []struct {
		name, value string
		newKernel   func() Kernel
		ofClock     bool
	}{
		{"year", "2031", calendar(func(year, _, _ int) int { return year }), false},
		{"quarter", "2", calendar(func(_, month, _ int) int { return (month + 2) / 3 }), false},
		{"month", "5", calendar(func(_, month, _ int) int { return month }), false},
		{"day", "4", calendar(func(_, _, day int) int { return day }), false},
		{"hour", "19", clock(3600, 24), true}, {"minute", "8", clock(60, 60), true}, {"second", "9", clock(1, 60), true},
	} {
		timeParts[part.name] = &Function{Name: part.name, Least: 1, Most: 1, Signature: "(time) → long", Help: "its " + part.name,
			Example: part.name + "(TIMESTAMP '2031-05-04 19:08:09') → " + part.value, Bind: func(e *Expr) error {
				if e.Type, e.newKernel = tuple.Long, part.newKernel; e.Args[0].Type.Kind == tuple.KindTime && part.ofClock {
					return nil
				}
				_, err := e.timestamps(0)
				return err
			}}
		register("Time", timeParts[part.name])
	}
}

var timeParts = map[string]*Function{}

func bindDatePart(e *Expr) error {
	name, err := e.constantText(0, "part")
	if err != nil {
		return err
	}
	if part := timeParts[strings.TrimSuffix(strings.ToLower(name), "s")]; part != nil {
		return e.become(part.Call(e.Args[1]))
	}
	return typeError("%s is not a part of a time", diag.Quote(name)).Suggest(name, slices.Sorted(maps.Keys(timeParts)))
}

// byDay makes kernels of a function of a time, the last argument, that depends only on its day.
// Days repeat, and remembering one takes a quarter of the time that the calendar does.
//
//go:noinline
func byDay(f func(micros int64) int64) func() Kernel {
	return func() Kernel {
		var known [2048]struct{ day, value int64 } // days are stored with their top bit flipped, so that none is zero
		return func(out *vector.Vector, args []*vector.Vector) error {
			results := out.Ints
			for i, micros := range args[len(args)-1].Ints[:len(results)] {
				day := dayOf(micros) ^ math.MinInt64
				entry := &known[uint64(day)%uint64(len(known))]
				if entry.day != day {
					entry.day, entry.value = day, f(micros)
				}
				results[i] = entry.value
			}
			return nil
		}
	}
}

// clockPart counts units of so many seconds, and starts again after each cycle.
//
//go:noinline
func clockPart(seconds, cycle uint32) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, micros := range args[0].Ints[:len(results)] {
			_, inDay := scalar.FloorDiv(micros, scalar.Day)
			results[i] = int64(uint32(inDay/scalar.Second) / seconds % cycle)
		}
		return nil
	}
}

func dayOf(micros int64) int64 {
	days, _ := scalar.FloorDiv(micros, scalar.Day)
	return days
}

func isDate(days int64) bool { return days >= -vector.MaxDays && days <= vector.MaxDays }

// timestamps converts the listed arguments to one kind of timestamp in microseconds, and returns it.
func (e *Expr) timestamps(places ...int) (t tuple.Type, err error) {
	t = tuple.Timestamp
	for _, i := range places {
		if e.Args[i].Type.IsZoned() {
			t = tuple.TimestampTZ
		}
	}
	for _, i := range places {
		if given := e.Args[i].Type; given.HasNanos() && given.IsZoned() == t.IsZoned() {
			e.Args[i], _ = Cast(e.Args[i], t, false) // one timestamp casts to another
		}
		arg, err := Coerce(e.Args[i], t)
		switch {
		case err != nil && e.Args[i].loose:
			return t, err
		case err != nil:
			return t, typeError("%s needs a date or %s, but %s is %s", e.title(), Article(t), brief(e.Args[i]), Article(e.Args[i].Type)).
				WithHint("convert it with CAST, strptime or epoch_ms")
		}
		e.Args[i] = arg
	}
	return t, nil
}

// timeUnit is a number of months or a number of microseconds.
type timeUnit struct{ months, micros int64 }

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

// timeUnits are the units of INTERVAL, date_trunc and date_diff.
var timeUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"}

const (
	week = 7 * scalar.Day
	// weekLead is how long before 1970 the week began, on a Monday.
	weekLead = 3 * scalar.Day
)

// ordinal numbers the unit that a timestamp lies in.
func (u timeUnit) ordinal(micros int64) (n int64) {
	if u.months == 0 {
		n, _ = scalar.FloorDiv(micros+weekLead*bit(u.micros == week), u.micros)
		return n
	}
	year, month, _ := scalar.Civil(dayOf(micros))
	n, _ = scalar.FloorDiv(int64(year*12+month-1), u.months)
	return n
}

func (u timeUnit) start(ordinal int64) int64 {
	if u.months == 0 {
		return ordinal*u.micros - weekLead*bit(u.micros == week)
	}
	year, month := scalar.FloorDiv(ordinal*u.months, 12)
	return scalar.DayNumber(int(year), int(month)+1, 1) * scalar.Day
}

func bindDateTrunc(e *Expr) error {
	unit, err := e.unit()
	if err != nil {
		return err
	}
	t, err := e.timestamps(1)
	truncate := func(micros int64) int64 { return unit.start(unit.ordinal(micros)) }
	if e.returns(t, map2(func(_ string, micros int64) int64 { return truncate(micros) })); unit.months > 0 {
		e.newKernel = byDay(truncate)
	}
	return err
}

// bindDateDiff counts the borders of a unit between two times, but whole weeks between their days.
func bindDateDiff(e *Expr) error {
	unit, err := e.unit()
	if err != nil {
		return err
	}
	_, err = e.timestamps(1, 2)
	e.returns(tuple.Long, Each(func(out *vector.Vector, args []*vector.Vector, i int) (int64, error) {
		from, to := args[1].Ints[i], args[2].Ints[i]
		if unit.micros == week {
			return (dayOf(to) - dayOf(from)) / 7, nil
		}
		if diff, ok := subLongs(unit.ordinal(to), unit.ordinal(from)); ok {
			return diff, nil
		}
		return 0, e.overflow(out, args, i)
	}))
	return err
}

func (e *Expr) layout() (*scalar.Layout, error) {
	pattern, err := e.constantText(1, "format")
	if err != nil {
		return nil, err
	}
	return scalar.NewLayout(pattern)
}

func bindStrftime(e *Expr) error {
	if e.Args[1].Type.IsTime() {
		e.Args[0], e.Args[1] = e.Args[1], e.Args[0]
	}
	layout, err := e.layout()
	if err != nil {
		return err
	}
	_, err = e.timestamps(0)
	e.returns(tuple.String, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		return out.Keep(layout.Append(out.Room(64), args[0].Ints[i])), nil
	}))
	return err
}

func bindStrptime(e *Expr) error {
	layout, err := e.layout()
	if err != nil {
		return err
	}
	if !layout.CanRead() {
		return typeError("strptime cannot read week numbers or weekday numbers")
	}
	t := tuple.Timestamp
	if layout.HasZone() {
		t = tuple.TimestampTZ
	}
	e.returns(t, Each(func(_ *vector.Vector, args []*vector.Vector, i int) (int64, error) {
		micros, ok := (&scalar.Spelling{Layout: layout}).ParseTime(scalar.Trim(args[0].Strings[i]), t.Kind)
		if !ok {
			return 0, dataError("%s does not match the format %s", diag.Quote(args[0].Strings[i]), diag.Quote(layout.String()))
		}
		return micros, nil
	}))
	return e.want(tuple.String)
}

// bindEpochMs turns milliseconds since 1970 into a timestamp, and a time into them.
func bindEpochMs(e *Expr) error {
	if t := e.Args[0].Type; t.IsTime() {
		_, err := e.timestamps(0)
		e.returns(tuple.Long, map1(func(micros int64) int64 { return micros / scalar.Millisecond }))
		return err
	} else if t.Kind == tuple.KindInterval {
		e.returns(tuple.Long, map1(func(interval vector.Int128) int64 { return interval.HighBits() / scalar.Millisecond }))
		return nil
	}
	e.returns(tuple.Timestamp, checked1(e, func(millis int64) (int64, bool) {
		micros, ok := mulLongs(millis, scalar.Millisecond)
		return micros, ok && isDate(dayOf(micros))
	}))
	return e.want(tuple.Long)
}
