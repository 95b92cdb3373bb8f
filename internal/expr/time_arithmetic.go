package expr

import (
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Interval returns count times a unit of time.
func Interval(count *Expr, unit string) (*Expr, error) {
	length, ok := scalar.TimeUnit(unit)
	if !ok {
		return nil, typeError("%s is not a unit of time", unit).Suggest(unit, timeUnits)
	}
	count, err := Coerce(count, tuple.Long)
	if err != nil {
		return nil, err
	}
	one, _ := length.Pack() // a single unit fits
	return Call("*", Constant(tuple.Interval, vector.Of(one)), count)
}

// shiftTime adds an interval to a timestamp. A day past the end of its new month becomes that month's last.
func shiftTime(micros int64, by vector.Interval) (int64, bool) {
	days, clock := scalar.FloorDiv(micros, scalar.Day)
	if by.Months != 0 {
		year, month, day := scalar.Civil(days)
		newYear, newMonth := scalar.FloorDiv(int64(year*12+month-1)+by.Months, 12)
		if newYear > vector.MaxDays/366 || newYear < -vector.MaxDays/366 {
			return 0, false
		}
		year, month = int(newYear), int(newMonth)+1
		days = scalar.DayNumber(year, month, min(day, scalar.DaysIn(year, month)))
	}
	micros, ok := addLongs((days+by.Days)*scalar.Day+clock, by.Micros)
	return micros, ok && isDate(days+by.Days) && isDate(dayOf(micros))
}

// signed unpacks an interval, and with a sign of -1 negates it.
func signed(packed vector.Int128, sign int64) vector.Interval {
	i := vector.IntervalOf(packed)
	return vector.Interval{Months: sign * i.Months, Days: sign * i.Days, Micros: sign * i.Micros}
}

func bindTimeArithmetic(e *Expr) error {
	sign := 1 - 2*bit(e.Func.Name == "-")
	scaled := func(a vector.Int128, n int64) (vector.Int128, bool) {
		return scalar.AddIntervals(vector.Interval{}, vector.IntervalOf(a), n)
	}
	if len(e.Args) == 1 {
		e.returns(tuple.Interval, checked1(e, func(a vector.Int128) (vector.Int128, bool) { return scaled(a, sign) }))
		return e.want(tuple.Interval)
	}
	// A sum or product is turned so that a timestamp, or else a time of day, or else an interval, is on the left.
	rank := func(t tuple.Type) int64 {
		return 3*bit(t.IsTime()) + 2*bit(t.Kind == tuple.KindTime) + bit(t.Kind == tuple.KindInterval)
	}
	if (e.Func.Name == "+" || e.Func.Name == "*") && rank(e.Args[1].Type) > rank(e.Args[0].Type) {
		e.Args[0], e.Args[1] = e.Args[1], e.Args[0]
	}
	switch left, additive := e.Args[0].Type, e.Func.Name == "+" || e.Func.Name == "-"; {
	case left.Kind == tuple.KindInterval && e.Func.Name == "*":
		e.returns(tuple.Interval, checked2(e, scaled))
		return e.want(tuple.Interval, tuple.Long)
	case left.Kind == tuple.KindInterval && additive:
		e.returns(tuple.Interval, checked2(e, func(a, b vector.Int128) (vector.Int128, bool) {
			return scalar.AddIntervals(vector.IntervalOf(a), vector.IntervalOf(b), sign)
		}))
		return e.want(tuple.Interval)
	case left.Kind == tuple.KindTime && additive: // it goes round the clock
		e.returns(tuple.Time, map2(func(clock int64, by vector.Int128) int64 {
			_, clock = scalar.FloorDiv(clock+signed(by, sign).Micros%scalar.Day, scalar.Day)
			return clock
		}))
		return e.want(tuple.Time, tuple.Interval)
	case additive:
		return bindTimeSum(e, sign)
	}
	return e.mismatch()
}

// bindTimeSum binds a time plus or minus something.
func bindTimeSum(e *Expr, sign int64) error {
	left := e.Args[0].Type
	if right := e.Args[1]; right.loose {
		// Text beside a time may be a count of days, an interval or another time.
		for _, t := range []tuple.Type{tuple.Long, tuple.Interval, left} {
			if typed, err := Coerce(right, t); err == nil {
				e.Args[1] = typed
				break
			}
		}
	}
	switch right := e.Args[1].Type; {
	case left.Kind == tuple.KindDate && right.IsInteger():
		e.returns(tuple.Date, checked2(e, func(days, n int64) (int64, bool) { return days + sign*n, isDate(n/2) && isDate(days+sign*n) }))
		return nil
	case left.Kind == tuple.KindDate && right.Kind == tuple.KindTime && sign > 0:
		e.returns(tuple.Timestamp, checked2(e, func(days, clock int64) (int64, bool) { return days*scalar.Day + clock, isDate(days + clock/scalar.Day) }))
		return nil
	case right.Kind == tuple.KindInterval || right.Kind == tuple.KindNull && sign > 0:
		return bindShift(e, sign)
	case sign > 0 || right.IsNumber():
		return e.mismatch().WithHint("add or subtract an interval, such as INTERVAL 1 DAY")
	}
	t, err := unify(e.Args)
	if e.returns(tuple.Long, checked2(e, subLongs)); t.Kind != tuple.KindDate {
		perMicro := 1 + 999*bit(t.HasNanos())
		e.returns(tuple.Interval, checked2(e, func(a, b int64) (vector.Int128, bool) {
			elapsed, ok := subLongs(a, b)
			return vector.Elapsed(elapsed / perMicro), ok
		}))
	}
	return err
}

func bindShift(e *Expr, sign int64) error {
	if t := e.Args[0].Type; t.HasNanos() {
		e.returns(t, checked2(e, func(nanos int64, by vector.Int128) (int64, bool) {
			micros, rest := scalar.FloorDiv(nanos, 1000)
			micros, ok := shiftTime(micros, signed(by, sign))
			return micros*1000 + rest, ok && scalar.FitsNanos(micros)
		}))
		return e.want(t, tuple.Interval)
	}
	t, err := e.timestamps(0)
	if err != nil {
		return err
	}
	e.returns(t, checked2(e, func(micros int64, by vector.Int128) (int64, bool) { return shiftTime(micros, signed(by, sign)) }))
	return e.want(t, tuple.Interval)
}
