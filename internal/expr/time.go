package expr

import (
	"math"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

func init() {
	now := statementConstant(types.TimestampTZ, func(env Environment) int64 { return env.Now })
	register("Time",
		&Function{Name: "now", Aliases: []string{"get_current_timestamp"}, Bind: now,
			Signature: "() → timestamptz", Help: "the instant at which the statement began", Example: "now() > TIMESTAMPTZ '2020-01-01' → true"},
		&Function{Name: "current_timestamp", Traits: Bare, Bind: now,
			Signature: "() → timestamptz", Help: "now(), which needs no parentheses", Example: "current_timestamp = now() → true"},
		&Function{Name: "current_date", Aliases: []string{"today"}, Traits: Bare,
			Bind:      statementConstant(types.Date, func(env Environment) int64 { return dayOf(env.Zone.WallClock(env.Now)) }),
			Signature: "() → date", Help: "the date of now() in the session's zone, which needs no parentheses", Example: "current_date = now()::date → true"},
		&Function{Name: "timezone", Least: 1, Most: 2, Risk: Fails, Bind: bindTimezone,
			Signature: "(zone, timestamptz) → timestamp | (zone, timestamp) → timestamptz | (timestamptz) → long",
			Help:      "x AT TIME ZONE zone: what the zone's clocks show at an instant, or when they show a time. Alone, the seconds that the session's zone is ahead of UTC",
			Example:   "TIMESTAMPTZ '2031-05-04 12:00:00Z' AT TIME ZONE 'Asia/Tokyo' → 2031-05-04 21:00:00"},
	)
}

func dayOf(micros int64) int64 { return floorOf(micros, scalar.Day) }

// floorOf divides and rounds down, with no branch.
func floorOf(a, b int64) int64 { return a/b + (a%b)>>63 }

func isDate(days int64) bool { return days >= -vector.MaxDays && days <= vector.MaxDays }

// timestamps converts the listed arguments to one kind of timestamp in microseconds, and returns it.
func (e *Expr) timestamps(places ...int) (t types.Type, err error) {
	t = types.Timestamp
	for _, i := range places {
		if e.Args[i].Type.IsZoned() {
			t = types.TimestampTZ
		}
	}
	for _, i := range places {
		if given := e.Args[i].Type; given.HasNanos() && given.IsZoned() == t.IsZoned() {
			e.Args[i], _ = Cast(e.Args[i], t, false) // one timestamp casts to another
		}
		arg, err := Coerce(e.Args[i], t)
		switch {
		case err != nil && e.Args[i].untyped:
			return t, err
		case err != nil && e.Args[i].Type.IsTime():
			return t, typeError("%s cannot mix a timestamptz with %s, %s", e.title(), brief(e.Args[i]), Article(e.Args[i].Type)).
				WithHint("cast one of them, as in CAST(%s AS timestamptz)", brief(e.Args[i]))
		case err != nil:
			return t, typeError("%s needs a date or %s, but %s is %s", e.title(), Article(t), brief(e.Args[i]), Article(e.Args[i].Type)).
				WithHint("convert it with CAST, strptime or epoch_ms")
		}
		e.Args[i] = arg
	}
	return t, nil
}

var wallClockFunc = Implicit("wall clock", Safe)

// wallClocks is [Expr.timestamps], and then turns instants into what the session's clocks show.
func (e *Expr) wallClocks(places ...int) error {
	t, err := e.timestamps(places...)
	if err != nil || !t.IsZoned() {
		return err
	}
	for _, i := range places {
		shown := wallClockFunc.Apply(types.Timestamp, nil, e.Args[i])
		shown.returnsInZone(types.Timestamp, t, func(_ *Expr, z *zone.Zone) Kernel {
			if z.IsUTC() {
				return nil
			}
			return wallClocksIn(z)
		})
		e.Args[i] = shown
	}
	return nil
}

// byDay makes e a function of the day of its last argument, which is a date or a timestamp.
// Days repeat, and remembering one takes a quarter of the time that the calendar does.
func (e *Expr) byDay(result types.Type, f func(days int64) int64) {
	isDays := e.Args[len(e.Args)-1].Type.Kind == types.KindDate
	e.returnsStateful(result, func() Kernel { return memoizeDays(isDays, f) })
}

//go:noinline
func memoizeDays(isDays bool, f func(days int64) int64) Kernel {
	var known [4096]struct{ day, value int64 } // days are stored with their top bit flipped, so that none is zero
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, day := range args[len(args)-1].Ints[:len(results)] {
			if !isDays {
				day = dayOf(day)
			}
			entry := &known[uint64(day)%uint64(len(known))]
			if entry.day != day^math.MinInt64 {
				entry.day, entry.value = day^math.MinInt64, f(day)
			}
			results[i] = entry.value
		}
		return nil
	}
}

// calendarDay leaves an argument that is a date as it is, and makes any other time a timestamp on the session's clocks.
func (e *Expr) calendarDay(place int) error {
	if e.Args[place].Type.Kind == types.KindDate {
		return nil
	}
	return e.wallClocks(place)
}
