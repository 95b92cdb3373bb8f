package expr

import (
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Some makers of kernels are marked noinline, since Go does not inline the calls in a closure of an inlined function.

// Each makes a kernel of a function that is called on every row that is not NULL.
//
//go:noinline
func Each[R vector.Element](f func(out *vector.Vector, args []*vector.Vector, i int) (R, error)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		results := vector.Values[R](out)
		for i := range results {
			if out.IsNull(i) {
				var zero R
				results[i] = zero
			} else if results[i], err = f(out, args, i); err != nil {
				return err
			}
		}
		return nil
	}
}

// map1 makes a kernel of a function that cannot fail on any value.
func map1[A, R vector.Element](f func(A) R) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := vector.Values[R](out)
		for i, a := range vector.Values[A](args[0])[:len(results)] {
			results[i] = f(a)
		}
		return nil
	}
}

// map2 is map1 for two arguments.
func map2[A, B, R vector.Element](f func(A, B) R) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := vector.Values[R](out)
		as, bs := vector.Values[A](args[0]), vector.Values[B](args[1])
		for i := range results {
			results[i] = f(as[i], bs[i])
		}
		return nil
	}
}

// Guarded makes a kernel of a function that may refuse a value, and leaves such rows to refused.
func Guarded[A, R vector.Element](f func(A) (R, bool), refused func(out *vector.Vector, args []*vector.Vector, i int) error) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := vector.Values[R](out)
		var ok bool
		for i, a := range vector.Values[A](args[0])[:len(results)] {
			if results[i], ok = f(a); !ok {
				if err := refused(out, args, i); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// eachString is [Each] for a function that makes one text of another, and may keep it in out.
//
//go:noinline
func eachString(f func(out *vector.Vector, text string) (string, error)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		results := out.Strings
		for i, text := range args[0].Strings[:len(results)] {
			if out.IsNull(i) {
				results[i] = ""
			} else if results[i], err = f(out, text); err != nil {
				return err
			}
		}
		return nil
	}
}

// stateful is [fixed] for a kernel that has working memory.
func stateful(result types.Type, newKernel func() Kernel, params ...types.Type) func(*Expr) error {
	return func(e *Expr) error {
		e.returnsStateful(result, newKernel)
		return e.want(params...)
	}
}

// fixed is the Bind of a function with one list of parameters.
func fixed(result types.Type, kernel Kernel, params ...types.Type) func(*Expr) error {
	return func(e *Expr) error {
		e.returns(result, kernel)
		return e.want(params...)
	}
}
