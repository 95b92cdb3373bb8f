package expr

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Function describes a scalar function or an operator. It is all that the binder, the optimizer and the docs know of one.
type Function struct {
	Doc
	Least, Most int // arguments
	Traits      Traits
	// Risk is the worst for any arguments. Bind may lower a call's.
	Risk Risk
	// Comparison, for those of two values, says when it holds.
	Comparison *Comparison
	// Bind checks and casts e.Args, and sets e's type and kernel.
	Bind func(e *Expr) error
	// Spell, if it is not nil, writes a call whose arguments are written already.
	Spell func(e *Expr, args []string) string

	// resolve, if it is not nil, makes the call that this one stands in for: see [Environment].
	resolve func(env Environment, args []*Expr) *Expr
}

// Doc is what users are told of a function or an aggregate.
type Doc struct {
	Name    string
	Aliases []string
	Topic   string
	// Signature is its arguments and result, with " | " between several forms.
	Signature string
	Help      string
	// Example is an expression, " → " and its value.
	Example string
	// Differs says, in whole sentences, where it does not mean what it does in DuckDB, and why.
	Differs string
}

// WithUsage adds the signatures to an error about a call's arguments.
func (d *Doc) WithUsage(err error) error {
	known, ok := errors.AsType[*diag.Error](err)
	if !ok || known.Cause != diag.ErrQuery || d.Signature == "" {
		return err
	}
	usage := *known
	if usage.Hint != "" {
		usage.Hint += "; "
	}
	usage.Hint += "it is called as " + d.Name + strings.ReplaceAll(d.Signature, " | ", ", or "+d.Name)
	return &usage
}

// Names returns the name and the aliases.
func (d *Doc) Names() []string { return append([]string{d.Name}, d.Aliases...) }

// Traits is a set of the following.
type Traits uint16

// The traits.
const (
	// Operator is written with symbols or keywords, and not called by name.
	Operator Traits = 1 << iota
	// SeesNulls need not give NULL where an argument is NULL.
	SeesNulls
	// Cheap takes a nanosecond or two, which is less than selecting the rows that need it.
	Cheap
	// PassesValues gives one of its arguments as it is.
	PassesValues
	// TakesText treats a column of near numbers as the text that it is.
	TakesText
	// Grows may give a result that is far larger than its arguments.
	Grows
	// Quadratic may take time in proportion to the product of the lengths of its first two arguments.
	Quadratic
	// TakesRegexp has a regular expression as its second argument.
	TakesRegexp
	// TakesLambda has a list and a lambda as its arguments.
	TakesLambda
	// Bare is also called by its name alone, where no field has that name.
	Bare
)

// Has reports whether f has a trait.
func (f *Function) Has(trait Traits) bool { return f.Traits&trait != 0 }

// Many is the Most of a function with no limit.
const Many = 1 << 30

var functions = map[string]*Function{}

// registerText is [register] for functions of text.
func registerText(topic string, all ...*Function) {
	for _, f := range all {
		f.Traits |= TakesText
	}
	register(topic, all...)
}

// register makes functions known by their names. The topic is their heading in the docs.
func register(topic string, all ...*Function) {
	for _, f := range all {
		f.Topic = topic
		for _, name := range f.Names() {
			functions[name] = f
		}
	}
}

// Lookup returns the function or operator that has a name in lower case, or nil.
func Lookup(name string) *Function { return functions[name] }

// Functions returns those that are called by name, in the order of their names.
func Functions() (all []*Function) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if f := functions[name]; f.Name == name && f.Help != "" {
			all = append(all, f)
		}
	}
	return all
}

// Call applies a function or operator, named in lower case.
func Call(name string, args ...*Expr) (*Expr, error) {
	if f := functions[name]; f != nil {
		return f.Call(args...)
	}
	return nil, typeError("there is no function %s", name)
}

// Call checks the arguments, and applies f to them.
func (f *Function) Call(args ...*Expr) (*Expr, error) {
	if err := CheckCount(f.Name, len(args), f.Least, f.Most); err != nil {
		return nil, err
	}
	e := &Expr{Op: OpCall, Func: f, Args: slices.Clone(args), own: f.Risk}
	if err := f.Bind(e); err != nil {
		return nil, err
	}
	if e.Func == nil {
		return e, nil
	}
	return e.sealed(), nil
}

// Apply makes a call of a function that has no Bind, since only PQL's own code calls it.
func (f *Function) Apply(result types.Type, kernel Kernel, args ...*Expr) *Expr {
	e := &Expr{Op: OpCall, Func: f, Args: args, own: f.Risk}
	e.returns(result, kernel)
	return e.sealed()
}

// Implicit returns the descriptor of a function that users do not write, and that is shown as its argument.
func Implicit(name string, risk Risk) *Function {
	return &Function{Name: name, Risk: risk, Spell: func(_ *Expr, args []string) string { return args[0] }}
}

// CheckCount refuses a call with too few or too many arguments.
func CheckCount(name string, count, least, most int) error {
	switch {
	case count >= least && count <= most:
		return nil
	case least == 1 && most == 1:
		return typeError("%s takes 1 argument, not %d", name, count)
	case least == most:
		return typeError("%s takes %d arguments, not %d", name, least, count)
	case most == Many:
		return typeError("%s takes %d or more arguments, not %d", name, least, count)
	}
	return typeError("%s takes %d to %d arguments, not %d", name, least, most, count)
}

// Custom describes a function that a user wrote.
func Custom(name string, f govalue.Function) *Function {
	params, result := f.Signature()
	custom := &Function{Name: name, Least: len(params), Most: len(params), Risk: Volatile, Bind: func(e *Expr) error {
		wanted := slices.Clone(params)
		for i, arg := range e.Args {
			if f.Reads(i, arg.Type) {
				wanted[i] = arg.Type
			}
		}
		kernel, err := f.Kernel(name, wanted)
		if err != nil {
			return err
		}
		e.kernelUntil = func(ctx context.Context) Kernel {
			return func(out *vector.Vector, args []*vector.Vector) error { return kernel(ctx, out, args) }
		}
		e.returns(result, e.kernelUntil(context.Background()))
		return e.want(wanted...)
	}}
	if f.SeesNulls() {
		custom.Traits = SeesNulls
	}
	return custom
}

// become makes e another expression, which a function is defined in terms of.
func (e *Expr) become(other *Expr, err error) error {
	if err == nil {
		*e = *other
	}
	return err
}

// returns sets e's type, and a kernel that has no state.
func (e *Expr) returns(t types.Type, kernel Kernel) {
	e.returnsStateful(t, func() Kernel { return kernel })
}

// returnsStateful is [Expr.returns] for a kernel that has working memory, and so is made for each worker.
func (e *Expr) returnsStateful(t types.Type, newKernel func() Kernel) {
	e.Type = t
	e.newKernel = newKernel
}

// Want casts an argument of the named function to the type that it needs.
func Want(function string, arg *Expr, t types.Type) (*Expr, error) {
	converted, err := Coerce(arg, t)
	if err != nil && !arg.untyped {
		mismatch := typeError("%s needs %s, but %s is %s", function, Article(t), brief(arg), Article(arg.Type))
		if _, err := Cast(arg, t, false); err != nil {
			return nil, mismatch
		}
		return nil, mismatch.WithHint("cast it: CAST(%s AS %s)", brief(arg), t)
	}
	return converted, err
}

// want casts each argument to the type at its place. The last type serves for any further ones.
func (e *Expr) want(argTypes ...types.Type) error {
	for i, arg := range e.Args {
		converted, err := Want(e.title(), arg, argTypes[min(i, len(argTypes)-1)])
		if err != nil {
			return err
		}
		e.Args[i] = converted
	}
	return nil
}

// typeMismatch returns the error for arguments whose types the named function does not take.
func typeMismatch(function string, args []*Expr) *diag.Error {
	argTypes := make([]string, len(args))
	for i, arg := range args {
		argTypes[i] = arg.Type.String()
	}
	return typeError("%s does not take %s", function, strings.Join(argTypes, " and ")).
		WithHint("cast a value to the type that you mean, as in CAST(x AS double)")
}

func (e *Expr) mismatch() *diag.Error { return typeMismatch(e.title(), e.Args) }

// Article returns a type's name after a or an.
func Article(t types.Type) string {
	switch t.Kind {
	case types.KindInt, types.KindInterval:
		return "an " + t.String()
	case types.KindBytes, types.KindJSON:
		return t.String()
	default:
		return "a " + t.String()
	}
}
