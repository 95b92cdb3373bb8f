package expr

import (
	"cmp"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Interval returns count times a unit of time.
func Interval(count *Expr, unit string) (*Expr, error) {
	length, ok := scalar.TimeUnit(unit)
	if !ok {
		return nil, typeError("%s is not a unit of time", unit).Suggest(unit, timeUnits)
	}
	one, _ := length.Pack() // a single unit fits
	if count.Type.IsNumber() && !count.Type.IsInteger() && (length.Micros == scalar.Second || length.Micros == scalar.Millisecond) {
		var b Builder
		micros := b.Call("*", b.Keep(Coerce(count, types.Double)), Long(length.Micros))
		count = b.Keep(Cast(micros, types.Long, false))
		if b.Err != nil {
			return nil, b.Err
		}
		return Interval(count, "microsecond")
	}
	count, err := Coerce(count, types.Long)
	if err != nil {
		return nil, err
	}
	return Call("*", Constant(types.Interval, vector.Of(one)), count)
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

// shiftIn adds an interval to an instant in a zone, or if that is nil, to a timestamp. Months and days keep the time on
// the zone's clocks. The rest is time that passes, and is added last, or if any part is negative, first.
func shiftIn(z *zone.Zone, micros int64, by vector.Interval) (_ int64, ok bool) {
	if z == nil {
		return shiftTime(micros, by)
	}
	if by.Months|by.Days|by.Micros < 0 {
		if micros, ok = addTime(micros, by.Micros); !ok {
			return 0, false
		}
		by.Micros = 0
	}
	if by.Months != 0 {
		if micros, ok = shiftTime(z.WallClock(micros), vector.Interval{Months: by.Months}); !ok {
			return 0, false
		}
		micros = z.Instant(micros)
	}
	if by.Days != 0 {
		if !isDate(dayOf(micros) + by.Days) {
			return 0, false
		}
		offset := z.Offset(micros)
		micros += by.Days * scalar.Day
		if z.Offset(micros) != offset { // else it keeps its side of an hour that is repeated
			micros = z.Instant(micros + offset)
		}
	}
	return addTime(micros, by.Micros)
}

func addTime(micros, elapsed int64) (int64, bool) {
	micros, ok := addLongs(micros, elapsed)
	return micros, ok && isDate(dayOf(micros))
}

// intervalBetween returns the whole days of a zone's calendar from one instant to another, and the time that is left.
func intervalBetween(z *zone.Zone, from, to int64) (vector.Int128, bool) {
	sign := int64(1)
	if to < from {
		from, to = to, from
		sign = -1
	}
	for days := dayOf(z.WallClock(to)) - dayOf(z.WallClock(from)); ; days-- {
		if reached, ok := shiftIn(z, from, vector.Interval{Days: max(days, 0)}); !ok || reached <= to {
			between, fits := vector.Interval{Days: sign * max(days, 0), Micros: sign * (to - reached)}.Pack()
			return between, ok && fits
		}
	}
}

// signed unpacks an interval, and with a sign of -1 negates it.
func signed(packed vector.Int128, sign int64) vector.Interval {
	i := vector.IntervalOf(packed)
	return vector.Interval{Months: sign * i.Months, Days: sign * i.Days, Micros: sign * i.Micros}
}

func bindTimeArithmetic(e *Expr) error {
	sign := 1 - 2*simd.Bit(e.Func.Name == "-")
	scaled := func(a vector.Int128, n int64) (vector.Int128, bool) {
		return scalar.AddIntervals(vector.Interval{}, vector.IntervalOf(a), n)
	}
	if len(e.Args) == 1 {
		e.returns(types.Interval, checked1(e, func(a vector.Int128) (vector.Int128, bool) { return scaled(a, sign) }))
		return e.want(types.Interval)
	}
	// A sum or product is turned so that a timestamp, or else a time of day, or else an interval, is on the left.
	rank := func(t types.Type) int64 {
		return 3*simd.Bit(t.IsTime()) + 2*simd.Bit(t.Kind == types.KindTime) + simd.Bit(t.Kind == types.KindInterval)
	}
	if (e.Func.Name == "+" || e.Func.Name == "*") && rank(e.Args[1].Type) > rank(e.Args[0].Type) {
		e.Args[0], e.Args[1] = e.Args[1], e.Args[0]
	}
	additive := e.Func.Name == "+" || e.Func.Name == "-"
	switch left := e.Args[0].Type; {
	case left.Kind == types.KindInterval && e.Func.Name == "*":
		e.returns(types.Interval, checked2(e, scaled))
		return e.want(types.Interval, types.Long)
	case left.Kind == types.KindInterval && additive:
		e.returns(types.Interval, checked2(e, func(a, b vector.Int128) (vector.Int128, bool) {
			return scalar.AddIntervals(vector.IntervalOf(a), vector.IntervalOf(b), sign)
		}))
		return e.want(types.Interval)
	case left.Kind == types.KindTime && additive: // it goes round the clock
		e.returns(types.Time, map2(func(clock int64, by vector.Int128) int64 {
			_, clock = scalar.FloorDiv(clock+signed(by, sign).Micros%scalar.Day, scalar.Day)
			return clock
		}))
		return e.want(types.Time, types.Interval)
	case additive:
		return bindTimeSum(e, sign)
	}
	return e.mismatch()
}

// bindTimeSum binds a time plus or minus something.
func bindTimeSum(e *Expr, sign int64) error {
	left := e.Args[0].Type
	if right := e.Args[1]; right.untyped {
		// Text beside a time may be a count of days, an interval or another time.
		for _, t := range []types.Type{types.Long, types.Interval, left} {
			if typed, err := Coerce(right, t); err == nil {
				e.Args[1] = typed
				break
			}
		}
	}
	switch right := e.Args[1].Type; {
	case left.Kind == types.KindDate && right.IsInteger():
		e.returns(types.Date, checked2(e, func(days, n int64) (int64, bool) { return days + sign*n, isDate(n/2) && isDate(days+sign*n) }))
		return nil
	case left.Kind == types.KindDate && right.Kind == types.KindTime && sign > 0:
		e.returns(types.Timestamp, checked2(e, func(days, clock int64) (int64, bool) { return days*scalar.Day + clock, isDate(days + clock/scalar.Day) }))
		return nil
	case right.Kind == types.KindInterval || right.Kind == types.KindNull && sign > 0:
		return bindShift(e, sign)
	case sign > 0 || right.IsNumber():
		return e.mismatch().WithHint("add or subtract an interval, such as INTERVAL 1 DAY")
	}
	return bindTimeDifference(e)
}

func bindTimeDifference(e *Expr) error {
	t, err := unify(e.Args)
	if err != nil {
		return err
	}
	if t.Kind == types.KindDate {
		e.returns(types.Long, checked2(e, subLongs))
		return nil
	}
	e.returnsInZone(types.Interval, t, func(e *Expr, z *zone.Zone) Kernel {
		return checked2(e, func(to, from int64) (vector.Int128, bool) {
			elapsed, ok := subLongs(to, from)
			if t.HasNanos() {
				elapsed /= 1000
			}
			if z == nil || z.IsFixed() || !ok {
				return vector.Elapsed(elapsed), ok
			}
			from = microsOf(from, t)
			return intervalBetween(z, from, from+elapsed)
		})
	})
	return nil
}

func bindShift(e *Expr, sign int64) (err error) {
	t := e.Args[0].Type
	if !t.HasNanos() {
		t, err = e.timestamps(0)
	}
	if err := cmp.Or(err, e.want(t, types.Interval)); err != nil {
		return err
	}
	e.returnsInZone(t, t, func(e *Expr, z *zone.Zone) Kernel {
		if !t.HasNanos() {
			return checked2(e, func(micros int64, by vector.Int128) (int64, bool) { return shiftIn(z, micros, signed(by, sign)) })
		}
		return checked2(e, func(nanos int64, by vector.Int128) (int64, bool) {
			micros, rest := scalar.FloorDiv(nanos, 1000)
			micros, ok := shiftIn(z, micros, signed(by, sign))
			return micros*1000 + rest, ok && scalar.FitsNanos(micros)
		})
	})
	return nil
}
