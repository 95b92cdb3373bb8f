package expr

import (
	"context"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Environment is what the expressions of a statement depend on beside their rows: its time, zone, context and limits.
//
// Any function may convert its arguments, and none is told the environment. So what depends on it is first built as a stand-in
// of the right type, which [Environment.Resolve] replaces. A stand-in is volatile, so it is not folded, and it fails if it is run.
type Environment struct {
	Now  int64 // when the statement began, in microseconds since 1970
	Zone *zone.Zone
	// Context, if it is not nil, is the statement's, whose end stops the user's functions.
	Context context.Context
	// Limits is nil unless the statement is in a sandbox.
	Limits *Limits
}

// Resolve replaces the stand-ins in e, which may be nil.
func (env Environment) Resolve(e *Expr) *Expr {
	if e == nil || !e.IsVolatile() {
		return e
	}
	replace := func(part *Expr) *Expr {
		if part.kernelUntil != nil && env.Context != nil {
			stoppable := *part
			stoppable.returns(part.Type, part.kernelUntil(env.Context))
			stoppable.kernelUntil = nil
			return &stoppable
		}
		if part.Func == nil || part.Func.resolve == nil {
			return part
		}
		return part.Func.resolve(env, part.Args).At(part.Span)
	}
	return e.Transform(func(part *Expr) *Expr {
		if !part.IsVolatile() || len(part.Args) == 0 {
			return replace(part)
		}
		return nil
	}, replace)
}

// standIn returns a stand-in that has the type and the arguments of a call, and is shown as that is.
func standIn(call *Expr, build func(env Environment, args []*Expr) *Expr) *Expr {
	f := *call.Func
	f.Risk = Volatile
	f.resolve = build
	return f.Apply(call.Type, func(*vector.Vector, []*vector.Vector) error {
		return typeError("%s cannot follow the session's time zone here", f.Name)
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
	*e = *standIn(&call, func(env Environment, args []*Expr) *Expr {
		finished := call
		finished.Args = args
		finish(&finished, env.Zone)
		return finished.sealed()
	})
}

// statementConstant is the Bind of a function that is a constant of the statement.
func statementConstant(t types.Type, value func(Environment) int64) func(*Expr) error {
	return func(e *Expr) error {
		e.Type = t
		return e.become(standIn(e, func(env Environment, _ []*Expr) *Expr { return Constant(t, vector.Of(value(env))) }), nil)
	}
}

// ReadBeside reads the texts among some constants as they would be in a comparison with e, if that is an instant.
// They are then constants while the comparison is bound, which lets IN look them up.
func (env Environment) ReadBeside(e *Expr, constants []*Expr) []*Expr {
	if !e.Type.IsZoned() {
		return constants
	}
	constants = slices.Clone(constants)
	for i, constant := range constants {
		if typed, err := readLike(constant, e.Type); err == nil {
			constants[i] = env.Resolve(typed)
		}
	}
	return constants
}

// WithOffset spells a value so that it means in any zone what it means in the session's. Text that is no value is kept.
func (env Environment) WithOffset(text string, t types.Type) string {
	if env.Zone.IsUTC() || !holdsInstants(t) {
		return text
	}
	if value, ok := (scalar.Spelling{Zone: env.Zone}).ParseOne(t, text); ok {
		return scalar.Text(t, value, 0)
	}
	return text
}
