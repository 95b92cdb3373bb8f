package govalue

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Function is the engine's side of a tuple.Function.
type Function struct {
	params []*mapping
	result *mapping
	// newCaller binds the function to the types of its arguments and result.
	newCaller func(args types.Schema, result types.Field) caller
}

// caller calls a function for one row. It is for one goroutine.
type caller func(out *vector.Vector, args []*vector.Vector, row int) error

// Func1 makes a function of one argument.
func Func1[A, R any](f func(A) (R, error)) Function {
	return newFunction(func(args types.Schema) func([]*vector.Vector, int) (R, error) {
		a := argument[A](args, 0)
		return func(columns []*vector.Vector, row int) (R, error) { return f(a(columns, row)) }
	}, reflect.TypeFor[A]())
}

// Func2 makes a function of two arguments.
func Func2[A, B, R any](f func(A, B) (R, error)) Function {
	return newFunction(func(args types.Schema) func([]*vector.Vector, int) (R, error) {
		a, b := argument[A](args, 0), argument[B](args, 1)
		return func(columns []*vector.Vector, row int) (R, error) { return f(a(columns, row), b(columns, row)) }
	}, reflect.TypeFor[A](), reflect.TypeFor[B]())
}

// Func3 makes a function of three arguments.
func Func3[A, B, C, R any](f func(A, B, C) (R, error)) Function {
	return newFunction(func(args types.Schema) func([]*vector.Vector, int) (R, error) {
		a := argument[A](args, 0)
		b := argument[B](args, 1)
		c := argument[C](args, 2)
		return func(columns []*vector.Vector, row int) (R, error) {
			return f(a(columns, row), b(columns, row), c(columns, row))
		}
	}, reflect.TypeFor[A](), reflect.TypeFor[B](), reflect.TypeFor[C]())
}

// argument returns the reader of one argument, which fails as a getter does.
func argument[T any](args types.Schema, i int) func(columns []*vector.Vector, row int) T {
	codec := newCodec[T](args[i])
	variable := make([]T, 1)
	return func(columns []*vector.Vector, row int) T {
		if err := codec.Decode(variable, columns[i], row); err != nil {
			panic(err)
		}
		return variable[0]
	}
}

func newFunction[R any](bind func(args types.Schema) func([]*vector.Vector, int) (R, error), params ...reflect.Type) Function {
	f := Function{result: mappingOf(reflect.TypeFor[R]())}
	for _, param := range params {
		f.params = append(f.params, mappingOf(param))
	}
	f.newCaller = func(args types.Schema, result types.Field) caller {
		call := bind(args)
		codec := newCodec[R](result)
		variable := make([]R, 1)
		return func(out *vector.Vector, columns []*vector.Vector, row int) (err error) {
			if variable[0], err = call(columns, row); err != nil {
				return err
			}
			return codec.Encode(out, row, variable)
		}
	}
	return f
}

// functionType is the natural type, but a time is a timestamp with no zone.
func (m *mapping) functionType() types.Type {
	if m.natural.Kind == types.KindTimestampTZ {
		return types.Timestamp
	}
	return m.natural
}

// Signature returns the types that the function takes and gives. That of a time.Time is timestamp.
func (f Function) Signature() (params []types.Type, result types.Type) {
	if f.result == nil {
		return nil, types.Null
	}
	for _, param := range f.params {
		params = append(params, param.functionType())
	}
	return params, f.result.functionType()
}

// SeesNulls reports whether the function may be called with a NULL.
func (f Function) SeesNulls() bool {
	return slices.ContainsFunc(f.params, func(param *mapping) bool { return param.null == nullIsOptional })
}

// Reads reports whether parameter i takes an argument of type t with no cast.
func (f Function) Reads(i int, t types.Type) bool {
	param := f.params[i]
	for pointer, ok := param.form.(pointerForm); ok; pointer, ok = param.form.(pointerForm) {
		param = pointer.to
	}
	_, hasMethods := param.form.(methodForm)
	wanted := param.natural
	switch {
	case hasMethods, wanted.Kind == types.KindNull:
		return true
	case wanted.IsNested(), wanted.Kind == types.KindJSON && param.goType != rawJSONType:
		return t.IsNested() || t.Kind == types.KindJSON
	case wanted.IsInteger():
		return t.IsInteger() || t.Kind == types.KindDecimal && t.Scale == 0
	case wanted.Kind == types.KindFloat:
		return t.IsNumber()
	}
	return wanted.IsTime() && t.IsTime() || wanted.Kind == t.Kind || wanted.Kind == types.KindInterval && t.Kind == types.KindTime
}

// Kernel returns a function that sets each row of out that is not NULL from arguments of the given types.
// That stops between rows when its context ends.
func (f Function) Kernel(name string, argTypes []types.Type) (func(ctx context.Context, out *vector.Vector, args []*vector.Vector) error, error) {
	for _, m := range append([]*mapping{f.result}, f.params...) {
		if m.refusal != nil {
			return nil, diag.New(diag.ErrQuery, "the function %s: %v", name, m.refusal)
		}
	}
	if f.result.natural.Kind == types.KindNull {
		return nil, diag.New(diag.ErrQuery, "the function %s returns a Go %s, which tells no type", name, f.result.goType)
	}
	fields := make(types.Schema, len(argTypes))
	for i, t := range argTypes {
		fields[i] = types.Field{Name: "an argument of " + name, Type: t}
	}
	callers := &sync.Pool{New: func() any { return f.newCaller(fields, types.Field{Name: name, Type: f.result.functionType()}) }}
	what := "the function " + name
	return func(ctx context.Context, out *vector.Vector, args []*vector.Vector) error {
		call := callers.Get().(caller)
		defer callers.Put(call)
		return diag.CallUser(what, func() error { return f.callForRows(ctx, call, out, args) })
	}, nil
}

func (f Function) callForRows(ctx context.Context, call caller, out *vector.Vector, args []*vector.Vector) error {
	for i, param := range f.params {
		if param.null != nullIsOptional {
			out.AddNulls(args[i])
		}
	}
	for row := range out.Len() {
		if out.IsNull(row) {
			setNull(out, row)
		} else if err := cmp.Or(call(out, args, row), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
