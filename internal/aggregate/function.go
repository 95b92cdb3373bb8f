package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
)

// Function describes an aggregate function. It is all that the binder and the docs know of one.
type Function struct {
	expr.Doc
	Least, Most int // arguments
	// Traits may have expr.PassesValues, which is of the first argument, and expr.TakesText.
	Traits expr.Traits
	// Holistic needs all of a group's rows at once.
	Holistic bool
	// RowByRow means something only at the rows of a co-group.
	RowByRow bool
	// RunsDistinct has a value after each row with DISTINCT too.
	RunsDistinct bool
	// IsLatest gives what the latest row has, so it carries on past the split of another input.
	IsLatest bool
	bind     func(b *binder) *expr.Expr
}

var functions = map[string]*Function{}

func register(all ...*Function) {
	for _, f := range all {
		f.Topic = "Aggregates"
		for _, name := range f.Names() {
			functions[name] = f
		}
	}
}

// Lookup returns the function that has a name in lower case, or nil.
func Lookup(name string) *Function { return functions[name] }

// Functions returns all, in the order of their names.
func Functions() (all []*Function) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if f := functions[name]; f.Name == name {
			all = append(all, f)
		}
	}
	return all
}

// Call is a call of a function. count(*) has no arguments.
type Call struct {
	Args     []*expr.Expr
	Filter   *expr.Expr // or nil
	Distinct bool
	// SortKeys and Order are its ORDER BY.
	SortKeys []*expr.Expr
	Order    []types.Order
	// Position numbers the rows. It is nil if they are sure to come in order.
	Position *expr.Expr
	// Running is set if the result is read after each row, so that doubles are added as they come.
	Running bool
	// InWindow is set if it has OVER, and Sliding if the start of its frame moves.
	InWindow, Sliding bool
}

// Bind checks a call. It passes each primitive that the call needs to read, which returns the column that will
// hold its result, and returns the call's value in terms of those.
func (f *Function) Bind(call Call, read func(*Aggregate) *expr.Expr) (*expr.Expr, error) {
	if err := expr.CheckCount(f.Name, len(call.Args), f.Least, f.Most); err != nil {
		return nil, f.WithUsage(err)
	}
	b := &binder{call: call, name: f.Name, read: read}
	for _, arg := range call.Args {
		if call.Distinct {
			arg = expr.Normalized(arg)
		}
		b.args = append(b.args, b.filtered(arg))
	}
	if call.Distinct || call.Order != nil {
		b.call.Position = nil
	}
	b.given = slices.Clone(b.args)
	result := f.bind(b)
	return result, cmp.Or(b.checkDistinct(), f.WithUsage(b.Err))
}

type binder struct {
	expr.Builder
	call Call
	name string
	// args are NULL, and not computed, on the rows that the filter drops. given has them before any cast.
	args, given []*expr.Expr
	read        func(*Aggregate) *expr.Expr
}

func (b *binder) filtered(e *expr.Expr) *expr.Expr { return expr.When(b.call.Filter, e) }

func (b *binder) checkDistinct() (err error) {
	if b.call.Distinct && len(b.args) == 0 {
		return diag.New(diag.ErrQuery, "%s takes one argument here", b.name)
	}
	for i := 0; i < len(b.call.SortKeys) && b.call.Distinct; i++ {
		b.call.SortKeys[i].Rewrite(func(part *expr.Expr) *expr.Expr {
			if slices.ContainsFunc(b.call.Args, part.Equal) {
				return part
			}
			if part.IsColumn() {
				err = diag.New(diag.ErrQuery, "with DISTINCT, %s can be ordered only by its arguments", b.name)
			}
			return nil
		})
	}
	return err
}

// want casts an argument to the type that it must have.
func (b *binder) want(i int, t types.Type) *expr.Expr { return b.Keep(expr.Want(b.name, b.args[i], t)) }

func (b *binder) ordered(arg *expr.Expr) *expr.Expr { return b.Keep(arg, expr.CheckOrdered(arg.Type)) }

// use reads a primitive over the rows that the call takes, in the call's order.
func (b *binder) use(name string, t types.Type, p *primitive, args ...*expr.Expr) *expr.Expr {
	a := newAggregate(name, t, p)
	for _, arg := range args {
		a.Args = append(a.Args, expr.Settled(arg))
	}
	a.own = len(args)
	a.Distinct = b.call.Distinct && !p.ignoresDuplicates
	if a.Distinct {
		for _, given := range b.given {
			given = expr.Settled(given)
			if !slices.ContainsFunc(a.Args, given.Equal) {
				a.Args = append(a.Args, given)
			}
		}
	}
	switch {
	case p.ranks != nil:
		a.Args = append(a.Args, expr.Canonical(a.Args[0]))
		a.Order = []types.Order{{}}
	case p.ordered:
		for i, key := range b.call.SortKeys {
			a.Args = append(a.Args, b.filtered(key))
			a.Order = append(a.Order, b.call.Order[i])
		}
	}
	differs := func(arg *expr.Expr) bool { return !arg.Equal(a.Args[0]) }
	a.single = a.Collects() && !p.ordered && !p.keepsNulls && sortkey.FitsInteger(a.Args[0].Type) && !slices.ContainsFunc(a.Args, differs)
	return b.read(a)
}

// Count returns the number of rows, from the column that read gives it.
func Count(read func(*Aggregate) *expr.Expr) *expr.Expr { return (&binder{read: read}).count() }

// Disagreement returns the aggregate that is true once value has differed between rows.
func Disagreement(value *expr.Expr) *Aggregate {
	if value.Type.Kind == types.KindOther {
		value = expr.Canonical(value)
	}
	return newAggregate("disagree", types.Bool, disagreeing(value.Type.Class()), value)
}

// Max returns the greatest value, by the order in which values of any type are stored.
func Max(value *expr.Expr) *Aggregate {
	return newAggregate("max", value.Type, extremeOf(value.Type.Class(), 1), value)
}
