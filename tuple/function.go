package tuple

import "github.com/pql/pql/internal/govalue"

// Function is a scalar function that is written in Go. Its arguments and result may be of any Go types that fields may be.
// It gives NULL if any argument is, unless that is a pointer, a sql.Null or an interface.
//
// It is called by several goroutines at once, and perhaps more than once for a row.
type Function govalue.Function

// Func1 makes a function of one argument.
func Func1[A, R any](f func(A) (R, error)) Function { return Function(govalue.Func1(f)) }

// Func2 makes a function of two arguments.
func Func2[A, B, R any](f func(A, B) (R, error)) Function { return Function(govalue.Func2(f)) }

// Func3 makes a function of three arguments.
func Func3[A, B, C, R any](f func(A, B, C) (R, error)) Function { return Function(govalue.Func3(f)) }

// Signature returns the types that the function takes and gives. That of a time.Time is timestamp.
func (f Function) Signature() (params []Type, result Type) { return govalue.Function(f).Signature() }

// Aggregate is an aggregate function that is written in Go. It is made of three functions around a state:
//
//   - add takes a row into a state, which starts as the zero value;
//   - merge joins the states of two parts of a group, in any order;
//   - result gives the value of a state, and must not change it.
//
// add and merge may change and return their first argument. A state is stored as a field would be, to spill or to travel on
// Spark, so all its fields are exported. A row with a NULL is skipped, unless that argument is a pointer, a sql.Null or an
// interface, and the result of no rows is NULL. The functions are called by several goroutines at once, on different states.
type Aggregate govalue.Aggregate

// Aggregate1 makes an aggregate of one argument.
func Aggregate1[S, A, R any](add func(S, A) (S, error), merge func(S, S) (S, error), result func(S) (R, error)) Aggregate {
	return Aggregate(govalue.Aggregate1(add, merge, result))
}

// Aggregate2 makes an aggregate of two arguments.
func Aggregate2[S, A, B, R any](add func(S, A, B) (S, error), merge func(S, S) (S, error), result func(S) (R, error)) Aggregate {
	return Aggregate(govalue.Aggregate2(add, merge, result))
}
