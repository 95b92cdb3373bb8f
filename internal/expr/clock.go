package expr

import (
	"context"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Clock is the time at which a statement began, and its session's zone.
//
// Any function may convert its arguments, and none is told the clock. So what depends on it is first built as a stand-in
// of the right type, which [Clock.Resolve] replaces. A stand-in is volatile, so it is not folded, and it fails if it is run.
type Clock struct {
	Now  int64 // microseconds since 1970
	Zone *zone.Zone
	// Context, if it is not nil, is the statement's, whose end stops the user's functions.
	Context context.Context
	// Limits is nil unless the statement is in a sandbox.
	Limits *Limits
}

// Resolve replaces the stand-ins in e, which may be nil.
func (c Clock) Resolve(e *Expr) *Expr {
	if e == nil || !e.IsVolatile() {
		return e
	}
	replace := func(part *Expr) *Expr {
		if part.kernelUntil != nil && c.Context != nil {
			stoppable := *part
			stoppable.returns(part.Type, part.kernelUntil(c.Context))
			stoppable.kernelUntil = nil
			return &stoppable
		}
		if part.Func == nil || part.Func.withClock == nil {
			return part
		}
		return part.Func.withClock(c, part.Args).At(part.Span)
	}
	return e.Transform(func(part *Expr) *Expr {
		if !part.IsVolatile() || len(part.Args) == 0 {
			return replace(part)
		}
		return nil
	}, replace)
}

// awaitClock returns a stand-in that has the type and the arguments of a call, and is shown as that is.
func awaitClock(call *Expr, build func(clock Clock, args []*Expr) *Expr) *Expr {
	standIn := *call.Func
	standIn.Risk, standIn.withClock = Volatile, build
	return standIn.Apply(call.Type, func(*vector.Vector, []*vector.Vector) error {
		return typeError("%s cannot follow the session's time zone here", standIn.Name)
	}, call.Args...)
}

// returnsInZone ends a Bind whose kernel works on times of some type. If they are instants, the kernel is made
// once the session's zone is known, and else at once, with no zone.
func (e *Expr) returnsInZone(result, times types.Type, makeKernel func(e *Expr, z *zone.Zone) Kernel) {
	e.Type = result
	if times.IsZoned() {
		e.finishInZone(func(e *Expr, z *zone.Zone) { e.returns(result, makeKernel(e, z)) })
	} else {
		e.returns(result, makeKernel(e, nil))
	}
}

// finishInZone makes e, which has its type and its arguments, a stand-in for the call that finish gives a kernel.
func (e *Expr) finishInZone(finish func(e *Expr, z *zone.Zone)) {
	call := *e
	*e = *awaitClock(&call, func(clock Clock, args []*Expr) *Expr {
		finished := call
		finished.Args = args
		finish(&finished, clock.Zone)
		return finished.sealed()
	})
}

// fromClock is the Bind of a function that is a constant of the statement.
func fromClock(t types.Type, value func(Clock) int64) func(*Expr) error {
	return func(e *Expr) error {
		e.Type = t
		return e.become(awaitClock(e, func(clock Clock, _ []*Expr) *Expr { return Constant(t, vector.Of(value(clock))) }), nil)
	}
}

// ReadBeside reads the texts among some constants as they would be in a comparison with e, if that is an instant.
// They are then constants while the comparison is bound, which lets IN look them up.
func (c Clock) ReadBeside(e *Expr, constants []*Expr) []*Expr {
	if !e.Type.IsZoned() {
		return constants
	}
	constants = slices.Clone(constants)
	for i, constant := range constants {
		if typed, err := readLike(constant, e.Type); err == nil {
			constants[i] = c.Resolve(typed)
		}
	}
	return constants
}

// WithOffset spells a value so that it means in any zone what it means in the clock's. Text that is no value is kept.
func (c Clock) WithOffset(text string, t types.Type) string {
	if c.Zone.IsUTC() || !holdsInstants(t) {
		return text
	}
	if value, ok := (scalar.Spelling{Zone: c.Zone}).ParseOne(t, text); ok {
		return scalar.Text(t, value, 0)
	}
	return text
}
