package expr

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

func init() {
	register("Time", &Function{Name: "time_bucket", Least: 2, Most: 3, Risk: Overflows, Bind: bindTimeBucket,
		Signature: "(width, time [, origin]) → time | (width, time, offset) → time | (width, timestamptz, zone) → timestamptz",
		Help:      "the start of the bucket that a time lies in. Buckets count from Monday, 3 January 2000, or months from the 1st, and in UTC unless a zone is given",
		Example:   "time_bucket(INTERVAL 15 MINUTE, TIMESTAMP '2031-05-04 07:44:59') → 2031-05-04 07:30:00",
		Differs:   "In a zone, buckets of days always start at midnight and weeks on a Monday. DuckDB's drift where a zone has skipped a day, or changed by seconds."})
}

// buckets are stretches of time of one width.
type buckets struct {
	timeUnit
	ofDays bool // the width is given in days
}

// origin is where a bucket starts, if none is given.
func (b buckets) origin() int64 {
	if b.months > 0 {
		return scalar.DayNumber(2000, 1, 1) * scalar.Day
	}
	return scalar.DayNumber(2000, 1, 3) * scalar.Day
}

// start returns that of a time's bucket. Of the origin of months, only the month counts.
func (b buckets) start(micros, origin int64) (int64, bool) {
	if b.months > 0 {
		month := monthOf(dayOf(micros))
		days := firstOfMonth(month - sinceLast(month-monthOf(dayOf(origin)), b.months))
		return days * scalar.Day, isDate(days)
	}
	elapsed, ok := subLongs(micros, origin)
	start, fits := addTime(micros, -sinceLast(elapsed, b.micros))
	return start, ok && fits
}

// startIn cuts days and months at the midnights of a zone. Shorter buckets are all equally long.
func (b buckets) startIn(z *zone.Zone) func(instant int64) (int64, bool) {
	origin := b.origin()
	if b.months == 0 && !b.ofDays {
		origin = z.Instant(origin)
		return func(instant int64) (int64, bool) { return b.start(instant, origin) }
	}
	return func(instant int64) (int64, bool) {
		midnight, ok := b.start(z.WallClock(instant), origin)
		return z.Earliest(midnight), ok
	}
}

func (e *Expr) buckets() (b buckets, err error) {
	constant, err := e.constant(0, types.Interval, "width")
	if err != nil {
		return b, err
	}
	width := vector.IntervalOf(constant.Value.Wides[0])
	b = buckets{timeUnit{width.Months, width.Days*scalar.Day + width.Micros}, width.Days != 0}
	switch {
	case b.months != 0 && (width.Days != 0 || width.Micros != 0):
		return b, typeError("the width of a bucket cannot have both months and days or a time")
	case b.months <= 0 && b.micros <= 0:
		return b, typeError("the width of a bucket must be more than zero")
	}
	return b, nil
}

func bindTimeBucket(e *Expr) error {
	b, err := e.buckets()
	if err != nil {
		return err
	}
	times := []int{1}
	if len(e.Args) == 3 {
		last := e.Args[2]
		_, notInterval := Coerce(last, types.Interval)
		_, notTime := Coerce(last, types.TimestampTZ)
		switch {
		case notInterval == nil:
			return bindBucketOffset(e)
		case last.Type.Kind == types.KindString && notTime != nil:
			return bindBucketInZone(e, b)
		}
		times = append(times, 2)
	}
	ofDates := !slices.ContainsFunc(e.Args[1:], func(arg *Expr) bool { return arg.Type.Kind != types.KindDate && !arg.untyped }) && !e.Args[1].untyped
	t, err := e.timestamps(times...)
	if err != nil {
		return err
	}
	if len(e.Args) == 2 {
		origin := b.origin()
		e.returns(t, checked2(e, func(_ vector.Int128, micros int64) (int64, bool) { return b.start(micros, origin) }))
	} else {
		e.returns(t, Each(func(out *vector.Vector, args []*vector.Vector, i int) (int64, error) {
			if start, ok := b.start(args[1].Ints[i], args[2].Ints[i]); ok {
				return start, nil
			}
			return 0, e.overflow(out, args, i)
		}))
	}
	if ofDates {
		return e.become(Cast(new(*e).sealed(), types.Date, false))
	}
	return nil
}

var inUTCFunc = Implicit("in UTC", Safe)

// bindBucketOffset moves the time back by the offset, and its bucket forward again.
func bindBucketOffset(e *Expr) error {
	isDate := e.Args[1].Type.Kind == types.KindDate
	t, err := e.timestamps(1)
	var b Builder
	time := inUTCFunc.Apply(types.Timestamp, nil, e.Args[1])
	offset := b.Keep(Coerce(e.Args[2], types.Interval))
	start := b.Call("+", b.Keep(e.Func.Call(e.Args[0], b.Call("-", time, offset))), offset)
	if err := cmp.Or(err, b.Err); err != nil {
		return err
	}
	if isDate {
		return e.become(Cast(start, types.Date, false))
	}
	return e.become(inUTCFunc.Apply(t, nil, start), nil)
}

func bindBucketInZone(e *Expr, b buckets) error {
	if b.ofDays && vector.IntervalOf(e.Args[0].Value.Wides[0]).Micros != 0 {
		return typeError("in a time zone, the width of a bucket cannot have both days and a time")
	}
	if Fold(e.Args[2]).IsNull() {
		return e.become(Null(types.TimestampTZ), nil)
	}
	name, err := e.constantText(2, "zone")
	if err != nil {
		return err
	}
	z, err := zone.Load(name)
	if err != nil {
		return err
	}
	if e.Args[1].Type.HasNanos() && e.Args[1].Type.IsZoned() {
		e.Args[1], _ = Cast(e.Args[1], types.TimestampTZ, false) // one timestamp casts to another
	}
	start := b.startIn(z)
	e.returns(types.TimestampTZ, checked2(e, func(_ vector.Int128, instant int64) (int64, bool) { return start(instant) }))
	return e.want(types.Interval, types.TimestampTZ, types.String)
}
