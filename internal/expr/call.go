package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// function is a name that can be called.
type function struct {
	least, most int // arguments; most is many if there is no limit
	operator    bool
	// bind checks and casts e.Args, and sets e.Type and the kernel.
	bind func(e *Expr) error
}

// byName is the identity of every registered function.
var byName byte

const many = 1 << 30

var functions = map[string]function{}

func init() {
	for _, group := range []map[string]function{arithmetic(), comparisons(), logic(), mathematics(), texts(), patterns(), times()} {
		maps.Copy(functions, group)
	}
}

// Names returns the functions that are called by name, in order.
func Names() []string {
	names := slices.Clone(AggregateNames)
	for name, f := range functions {
		if !f.operator && name != "case" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Exists reports whether name, in lower case, is a scalar function or an operator.
func Exists(name string) bool { return functions[name].bind != nil }

// Call applies a function or operator, named in lower case.
func Call(name string, args ...*Expr) (*Expr, error) {
	f, ok := functions[name]
	if !ok {
		return nil, typeError("there is no function %s", name)
	}
	return f.call(name, args)
}

func (f function) call(name string, args []*Expr) (*Expr, error) {
	if err := checkCount(name, len(args), f.least, f.most); err != nil {
		return nil, err
	}
	e := &Expr{Op: OpCall, Name: name, Args: slices.Clone(args)}
	if e.measured().size > MaxSize {
		return nil, typeError("the expression is too large: written out in full it has over %d parts", MaxSize)
	}
	if err := f.bind(e); err != nil {
		return nil, err
	}
	return e.measured(), nil
}

func checkCount(name string, count, least, most int) error {
	switch {
	case count >= least && count <= most:
		return nil
	case least == 1 && most == 1:
		return typeError("%s takes 1 argument, not %d", name, count)
	case least == most:
		return typeError("%s takes %d arguments, not %d", name, least, count)
	case most == many:
		return typeError("%s takes %d or more arguments, not %d", name, least, count)
	}
	return typeError("%s takes %d to %d arguments, not %d", name, least, most, count)
}

// Custom applies a function that a user wrote. One that is registered is known by its name.
func Custom(name string, registered bool, f tuple.Function, args ...*Expr) (*Expr, error) {
	identity := new(byte)
	if registered {
		identity = &byName
	}
	params, result := f.Signature()
	return function{least: len(params), most: len(params), bind: func(e *Expr) error {
		wanted, fields := slices.Clone(params), make(tuple.Schema, len(params))
		for i, arg := range e.Args {
			// These are read as the same Go type as the parameter's, with no cast.
			if t := arg.Type; t.IsTime() && params[i].IsTime() || t.Kind == tuple.KindDecimal && params[i].Kind == t.Kind {
				wanted[i] = t
			}
			fields[i] = tuple.Field{Name: name, Type: wanted[i]}
		}
		e.identity = identity
		e.returns(result, func(out *vector.Vector, args []*vector.Vector) error { return f.Apply(name, out, args, fields) })
		return e.want(wanted...)
	}}.call(name, args)
}

// become makes e another expression, which a function is defined in terms of.
func (e *Expr) become(other *Expr, err error) error {
	if err == nil {
		*e = *other
	}
	return err
}

// returns sets e's type, and a kernel that has no state.
func (e *Expr) returns(t tuple.Type, kernel Kernel) {
	e.Type, e.newKernel = t, func() Kernel { return kernel }
}

// want casts each argument to the type at its place. The last type serves for any further ones.
func (e *Expr) want(types ...tuple.Type) error {
	for i, arg := range e.Args {
		t := types[min(i, len(types)-1)]
		converted, err := Coerce(arg, t)
		if err != nil && !arg.loose {
			return typeError("%s needs %s, but %s is %s", e.title(), article(t), brief(arg), article(arg.Type)).
				WithHint("cast it: CAST(%s AS %s)", brief(arg), t)
		} else if err != nil {
			return err
		}
		e.Args[i] = converted
	}
	return nil
}

// mismatch returns the error for arguments whose types the function does not take.
func (e *Expr) mismatch() *diag.Error {
	types := make([]string, len(e.Args))
	for i, arg := range e.Args {
		types[i] = arg.Type.String()
	}
	return typeError("%s does not take %s", e.title(), strings.Join(types, " and ")).
		WithHint("cast a value to the type that you mean, as in CAST(x AS double)")
}

func (e *Expr) title() string {
	if e.isOperator() || e.Name == "case" {
		return strings.ToUpper(e.Name)
	}
	return e.Name
}

func brief(e *Expr) string { return diag.Clip(e.String(), 60) }

func article(t tuple.Type) string {
	switch t.Kind {
	case tuple.KindInt, tuple.KindInterval:
		return "an " + t.String()
	case tuple.KindBytes:
		return t.String()
	default:
		return "a " + t.String()
	}
}

// fixed is a function with one list of parameters, of which the first least are required.
func fixed(result tuple.Type, kernel Kernel, least int, params ...tuple.Type) function {
	return function{least: least, most: len(params), bind: func(e *Expr) error {
		e.returns(result, kernel)
		return e.want(params...)
	}}
}

// Some makers of kernels are marked noinline, since Go does not inline the calls in a closure of an inlined function.

// each makes a kernel of a function that is called on every row that is not NULL.
func each[R vector.Element](f func(out *vector.Vector, args []*vector.Vector, i int) (R, error)) Kernel {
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
		results, as, bs := vector.Values[R](out), vector.Values[A](args[0]), vector.Values[B](args[1])
		for i := range results {
			results[i] = f(as[i], bs[i])
		}
		return nil
	}
}
