package tuple

import (
	"cmp"
	"context"

	"github.com/pql/pql/tuple/vector"
)

// Mapper turns each row of a table into any number of rows. Only Map is required.
type Mapper struct {
	// Setup is called before the first row.
	Setup func() error
	Map   func(row Row, out *Writer) error
	// Cleanup is called after the last row, and if Setup succeeded, after a failure too.
	Cleanup func(out *Writer) error
}

// Reducer turns each group of a co-group into any number of rows. Only Reduce is required.
type Reducer struct {
	// Setup is called before the first group.
	Setup  func() error
	Reduce func(group *Group, out *Writer) error
	// Open and Close are called as each wider group begins and ends: one for each leading part of the
	// sorted keys, short of all. The row has those keys, and stays valid. A wider group opens before
	// the narrower ones in it, and closes after them. A reducer with either runs on one thread.
	Open, Close func(keys Row, out *Writer) error
	// Cleanup is called after the last group, and if Setup succeeded, after a failure too.
	Cleanup func(out *Writer) error
}

// HasHooks reports whether the reducer is told of wider groups.
func (r Reducer) HasHooks() bool { return r.Open != nil || r.Close != nil }

// Function is a scalar function that is written in Go. It gives NULL if any argument is.
//
// It is called by several goroutines at once, and perhaps more than once for a row.
type Function struct {
	params []Type
	result Type
	call   func(args *view, out *vector.Vector, result *Field) error
}

// Func1 makes a function of one argument.
func Func1[A, R Scalar](f func(A) (R, error)) Function {
	return newFunction(func(v *view) (R, error) { return f(get[A](v, 0)) }, TypeFor[A]())
}

// Func2 makes a function of two arguments.
func Func2[A, B, R Scalar](f func(A, B) (R, error)) Function {
	return newFunction(func(v *view) (R, error) { return f(get[A](v, 0), get[B](v, 1)) }, TypeFor[A](), TypeFor[B]())
}

// Func3 makes a function of three arguments.
func Func3[A, B, C, R Scalar](f func(A, B, C) (R, error)) Function {
	return newFunction(func(v *view) (R, error) { return f(get[A](v, 0), get[B](v, 1), get[C](v, 2)) }, TypeFor[A](), TypeFor[B](), TypeFor[C]())
}

func newFunction[R Scalar](call func(*view) (R, error), params ...Type) Function {
	return Function{params, TypeFor[R](), func(args *view, out *vector.Vector, result *Field) error {
		value, err := call(args)
		if err != nil {
			return err
		}
		return setValue(result, out, args.row, value)
	}}
}

// Signature returns the types that the function takes and gives. They are those of [TypeFor].
func (f Function) Signature() (params []Type, result Type) { return f.params, f.result }

// Apply is for the engine. It sets each row of out that is not NULL from args, which have the given types.
// It stops between rows when ctx ends.
func (f Function) Apply(ctx context.Context, name string, out *vector.Vector, args []*vector.Vector, types Schema) error {
	v, result := &view{shape: &shape{name: name, schema: types}, columns: args}, Field{Name: name, Type: f.result}
	return new(Writers).Call("the function "+name, func() (err error) {
		for ; v.row < out.Len() && err == nil; v.row++ {
			if out.IsNull(v.row) {
				err = setValue(&result, out, v.row, nil)
			} else {
				err = cmp.Or(f.call(v, out, &result), ctx.Err())
			}
		}
		return err
	})
}
