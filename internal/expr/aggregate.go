package expr

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// AggregateNames are the functions that [BindAggregate] knows.
var AggregateNames = []string{
	"count", "sum", "min", "max", "avg", "first", "last", "prev", "arg_min", "arg_max",
	"string_agg", "stddev", "median", "bool_and", "bool_or",
}

// IsAggregate reports whether name, in lower case, is one of [AggregateNames].
func IsAggregate(name string) bool { return slices.Contains(AggregateNames, name) }

// Aggregate folds rows into a state of fixed size. The functions that users call are made of these:
// avg is a sum and a count, and a sum of integers is a wide sum, narrowed when it is read.
type Aggregate struct {
	Name string
	Args []*Expr
	Type tuple.Type

	extra  []vector.Class // the state beyond the result
	update update
	counts bool // it is a count, or merges counts under the name of sum
}

// startsAtZero reports whether a's state is never NULL.
func (a *Aggregate) startsAtZero() bool { return a.counts || a.Name == "squares" }

// Equal reports whether two aggregates are the same computation.
func (a *Aggregate) Equal(other *Aggregate) bool {
	return a.Name == other.Name && slices.EqualFunc(a.Args, other.Args, (*Expr).Equal)
}

// With returns a over other arguments of the same types.
func (a *Aggregate) With(args []*Expr) *Aggregate {
	changed := *a
	changed.Args = args
	return &changed
}

func (a *Aggregate) String() string {
	if len(a.Args) == 0 {
		return a.Name + "(*)"
	}
	return (&Expr{Op: OpCall, Name: a.Name, Args: a.Args}).String()
}

// Disagreement returns the aggregate that is true once value has differed between rows.
func Disagreement(value *Expr) *Aggregate {
	class := value.Type.Class()
	if value.Type.Kind == tuple.KindOther {
		value = Canonical(value)
	}
	updates := [...]update{disagree[int64], disagree[float64], disagree[vector.Int128], disagree[string]}
	return &Aggregate{Name: "disagree", Args: []*Expr{value}, Type: tuple.Bool, extra: []vector.Class{class}, update: updates[class]}
}

// BindAggregate checks a call of an aggregate function. count(*) has no arguments, and filter may be
// nil. It passes each aggregate that the call needs to read, which returns the column that will hold
// its result, and returns the call's value in terms of those.
func BindAggregate(name string, args []*Expr, filter *Expr, read func(*Aggregate) *Expr) (*Expr, error) {
	b := aggregateBinder{call: &Expr{Op: OpCall, Name: name, Args: slices.Clone(args)}, filter: filter, read: read}
	least, most := 1, 1
	switch name {
	case "count":
		least = 0
	case "arg_min", "arg_max":
		least, most = 2, 2
	case "string_agg":
		most = 2
	}
	if err := checkCount(name, len(args), least, most); err != nil {
		return nil, err
	}
	result, err := b.bind()
	return result, cmp.Or(err, b.Err)
}

type aggregateBinder struct {
	call   *Expr
	filter *Expr
	read   func(*Aggregate) *Expr
	Builder
}

// use reads an aggregate over args, which are NULL, and not computed, on the rows that the filter drops.
func (b *aggregateBinder) use(name string, t tuple.Type, u update, extra []vector.Class, args ...*Expr) *Expr {
	a := &Aggregate{Name: name, Type: t, update: u, extra: extra, counts: name == "count"}
	for _, arg := range args {
		a.Args = append(a.Args, Settled(b.When(b.filter, arg)))
	}
	return b.read(a)
}

func (b *aggregateBinder) bind() (*Expr, error) {
	name, args := b.call.Name, b.call.Args
	switch name {
	case "count":
		return b.count(args...), nil
	case "sum", "avg":
		return b.sum()
	case "bool_and", "bool_or":
		err := b.call.want(tuple.Bool)
		return b.extreme(map[string]string{"bool_and": "min", "bool_or": "max"}[name], args[0]), err
	case "min", "max":
		return b.extreme(name, args[0]), CheckOrdered(args[0].Type)
	case "arg_min", "arg_max":
		sign := 1 - 2*int(bit(name == "arg_min"))
		updates := [...]func(int) update{argExtreme[int64], argExtreme[float64], argExtreme[vector.Int128], argExtreme[string]}
		return b.use(name, args[0].Type, updates[args[0].Type.Class()](sign), []vector.Class{args[1].Type.Class()}, args[0], Canonical(args[1])), CheckOrdered(args[1].Type)
	case "first", "last", "prev":
		return b.pick(), nil
	case "stddev":
		err := b.call.want(tuple.Double)
		squares := b.use("squares", tuple.Double, sumSquares, []vector.Class{vector.Int, vector.Float}, args...)
		freedom := b.Call("greatest", b.Call("-", b.count(args...), Long(1)), Long(0))
		return b.Call("sqrt", b.Call("/", b.Call("abs", squares), freedom)), err // an overflow may have either sign
	case "string_agg":
		text, err := Cast(args[0], tuple.String, false)
		if err != nil {
			return nil, err
		}
		b.call.Args = append([]*Expr{text}, append(args[1:], Text(","))[0])
		err = b.call.want(tuple.String)
		return b.use(name, tuple.String, joinTexts, nil, b.call.Args...), err
	}
	return nil, typeError("%s needs a whole group at once, which EMIT never holds", name).WithHint("use it in a SELECT")
}

func (b *aggregateBinder) count(args ...*Expr) *Expr {
	if len(args) == 0 && b.filter != nil {
		args = append(args, Bool(true))
	}
	return b.Call("coalesce", b.use("count", tuple.Long, countRows, nil, args...), Long(0))
}

func (b *aggregateBinder) extreme(name string, arg *Expr) *Expr {
	updates := [...]func(int) update{extreme[int64], extreme[float64], extreme[vector.Int128], extremeTexts}
	return b.use(name, arg.Type, updates[arg.Type.Class()](1-2*int(bit(name == "min"))), nil, arg)
}

// pick binds first, last or prev. They keep NULLs, so a filter is an argument of its own.
func (b *aggregateBinder) pick() *Expr {
	args := b.call.Args
	if b.filter != nil {
		args = append(args, Bool(true))
	}
	t := args[0].Type
	updates := [...]func(string) update{pick[int64], pick[float64], pick[vector.Int128], pick[string]}
	return b.use(b.call.Name, t, updates[t.Class()](b.call.Name), []vector.Class{t.Class(), vector.Int}, args...)
}

func (b *aggregateBinder) sum() (*Expr, error) {
	if b.call.Args[0].Type.Kind == tuple.KindBool {
		arg, err := Cast(b.call.Args[0], tuple.Long, false)
		if err != nil {
			return nil, err
		}
		b.call.Args[0] = arg
	}
	t, err := b.call.numbers()
	if err != nil {
		return nil, err
	}
	arg, wide := b.call.Args[0], tuple.Decimal(tuple.MaxPrecision, t.Scale)
	var sum *Expr
	switch {
	case t.IsFloating():
		sum = b.use("sum", tuple.Double, sumFloats, nil, arg)
	case t.IsInteger():
		sum = b.use("sum", wide, sumInts, nil, arg)
	case t.Precision <= 19: // so 2^63 rows cannot overflow
		sum = b.use("sum", wide, sumWides, nil, arg)
	default:
		low, high := halves(arg)
		sum = joinHalves(b.use("sum", wide, sumInts, nil, low), b.use("sum", wide, sumInts, nil, high))
	}
	if b.call.Name == "avg" {
		return b.Call("/", sum, b.count(arg)), nil
	}
	return narrowSum(sum, t), nil
}

// narrowSum checks that a wide sum of values of type t fits the type that it is shown in.
func narrowSum(sum *Expr, t tuple.Type) *Expr {
	e := &Expr{Op: OpCall, Args: []*Expr{sum}}
	refuse := func(out *vector.Vector, args []*vector.Vector, i int) error {
		if out.IsNull(i) {
			return nil
		}
		return dataError("overflow: the sum %s does not fit %s", scalar.Show(sum.Type, args[0], i), article(e.Type)).
			WithHint("sum a wider type: cast to decimal(38, 0) or double")
	}
	switch {
	case t.IsFloating():
		return sum
	case t.IsInteger():
		e.returns(tuple.Long, guarded(scalar.Narrow, refuse))
	default:
		e.returns(sum.Type, guarded(func(n vector.Int128) (vector.Int128, bool) { return n, scalar.Fits(n, tuple.MaxPrecision) }, refuse))
	}
	return e.measured()
}
