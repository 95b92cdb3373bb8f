package expr

import (
	"errors"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// holdsInstants reports whether a type is a timestamptz, or has one inside.
func holdsInstants(t types.Type) bool {
	if element, isList := t.Element(); isList {
		return holdsInstants(element)
	}
	members, _ := t.Members()
	return t.IsZoned() || slices.ContainsFunc(members, func(member types.Field) bool { return holdsInstants(member.Type) })
}

// dependsOnZone reports whether a conversion may give another value in another zone.
func dependsOnZone(e *Expr, to types.Type) bool {
	switch from := e.Type; {
	case e.untyped && e.settled.Type.IsZoned(): // a Go program's instant, which is spelt in UTC
		return false
	case from.Kind == types.KindNull, to.Kind == types.KindJSON, from.IsNested() && !to.IsNested():
		return false
	case from.IsZoned():
		return !to.IsZoned()
	default:
		return holdsInstants(from) || holdsInstants(to)
	}
}

// convertInZone returns a stand-in for a conversion. Whether that is possible does not depend on the zone.
func convertInZone(e *Expr, to types.Type, spelling scalar.Spelling, try bool) (*Expr, error) {
	in := func(z *zone.Zone, e *Expr) (*Expr, error) {
		spelling := spelling
		spelling.Zone = z
		return convert(e, to, spelling, try)
	}
	inUTC, err := in(zone.UTC, e)
	if err != nil {
		return nil, err
	}
	pending := standIn(castFunc.Apply(to, nil, e), func(env Environment, args []*Expr) *Expr {
		converted, err := in(env.Zone, args[0])
		if err != nil { // a text that the zone moves out of range, which is left to fail on a row
			converted, _ = in(env.Zone, Settled(args[0]))
		}
		return converted
	})
	if to.Kind == types.KindString { // it names the right instant in any zone
		pending.newKernel = inUTC.newKernel
	}
	return pending, nil
}

// acrossZone converts between an instant and a date, a time of day or a timestamp on the zone's clocks.
func (c caster) acrossZone() Kernel {
	z := c.spelling.Zone
	from, to := c.from, c.to
	switch {
	case from.Kind == types.KindTimestampTZ && to.Kind == types.KindTimestamp:
		return wallClocksIn(z)
	case from.Kind == types.KindTimestampTZ && to.Kind == types.KindDate:
		return map1(func(instant int64) int64 { return dayOf(z.WallClock(instant)) })
	case from.Kind == types.KindTimestamp && to.Kind == types.KindTimestampTZ:
		return map1(z.Instant)
	}
	return checked(c, func(value int64) (int64, bool) { return convertAcross(z, value, from, to) })
}

func wallClocksIn(z *zone.Zone) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		z.WallClocks(out.Ints, args[0].Ints)
		return nil
	}
}

// convertAcross converts one value. Just one of the two types is an instant.
func convertAcross(z *zone.Zone, value int64, from, to types.Type) (_ int64, fits bool) {
	micros := microsOf(value, from)
	var nanos int64
	if from.HasNanos() {
		nanos = value - micros*1000
	}
	if from.IsZoned() {
		micros = z.WallClock(micros)
	} else {
		micros = z.Instant(micros)
	}
	switch {
	case to.Kind == types.KindDate:
		return dayOf(micros), true
	case to.Kind == types.KindTime:
		return micros - dayOf(micros)*scalar.Day, true
	case to.HasNanos():
		return micros*1000 + nanos, scalar.FitsNanos(micros)
	}
	return micros, true
}

// bindTimezone binds AT TIME ZONE, or with one argument, the offset in seconds.
func bindTimezone(e *Expr) error {
	if len(e.Args) == 1 {
		return e.become(timeParts["timezone"].Call(e.Args...))
	}
	from := Settled(e.Args[1]).Type
	switch {
	case from.Kind == types.KindDate, from.Kind == types.KindNull:
		from = types.Timestamp
	case !from.IsTime():
		return typeError("AT TIME ZONE needs a timestamp or a timestamptz, but %s is %s", brief(e.Args[1]), Article(from)).
			WithHint("cast it to timestamptz if it is an instant, or to timestamp if it is a time in that zone")
	}
	if err := e.want(types.String, from); err != nil {
		return err
	}
	to := types.TimestampOf(!from.IsZoned(), from.HasNanos())
	if name := Fold(e.Args[0]); name.IsConstant() && !name.IsNull() {
		z, err := zone.Load(name.Value.Strings[0])
		if err != nil {
			return err
		}
		convert := caster{from: from, to: to, spelling: scalar.Spelling{Zone: z}}.acrossZone()
		e.returns(to, func(out *vector.Vector, args []*vector.Vector) error { return convert(out, args[1:]) })
		e.safeIf(!to.HasNanos())
		return nil
	}
	e.returns(to, Each(func(out *vector.Vector, args []*vector.Vector, i int) (int64, error) {
		z, err := zoneAt(args[0], i)
		if err != nil {
			return 0, err
		}
		if value, fits := convertAcross(z, args[1].Ints[i], from, to); fits {
			return value, nil
		}
		return 0, e.overflow(out, args, i)
	}))
	return nil
}

// zoneAt returns the zone that a row names.
func zoneAt(names *vector.Vector, row int) (*zone.Zone, error) {
	z, err := zone.Load(names.Strings[row])
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Cause = diag.ErrData
	}
	return z, err
}
