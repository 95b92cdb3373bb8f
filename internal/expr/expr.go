// Package expr builds typed expressions and evaluates them a batch at a time.
//
// Building an expression checks its types, inserts the casts that it needs and picks its kernel. Each
// function's type rule stands beside its kernel.
package expr

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Op is the way an expression is evaluated.
type Op uint8

// The last four evaluate each argument only on the rows that need it.
const (
	OpColumn Op = iota
	OpConstant
	OpCall
	OpCase // condition, value, condition, value, …, else
	OpCoalesce
	OpAnd
	OpOr
)

// MaxSize bounds the nodes of an expression written out in full. Aliases and BETWEEN repeat what
// they are given, so a short script can describe an enormous tree.
const MaxSize = 200_000

// Expr is a typed expression. It is never changed once built, so it may be shared.
type Expr struct {
	Op    Op
	Type  tuple.Type
	Name  string // of the column or function; a call with none is shown as its argument
	Index int    // of the column
	Args  []*Expr
	Value *vector.Vector // of the constant, in one row
	Span  diag.Span      // blamed if it fails

	loose     bool           // a text constant, which takes the type that its place needs
	settled   *Expr          // what it is where no type is needed
	numeral   bool           // it is loose, and a parameter that spells a number
	seesNulls bool           // a NULL argument need not make the result NULL
	identity  *byte          // tells apart calls of Go functions and cells, which are never folded
	choices   *vector.Vector // of an IN with constants, but for NULL
	newKernel func() Kernel
	size      int
}

// Kernel computes a function. out is sized, and NULL wherever an argument is. A kernel must set
// every string of out, and may not fail on a NULL row.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Column returns a reference to a column of the rows that are evaluated.
func Column(index int, name string, t tuple.Type) *Expr {
	return &Expr{Op: OpColumn, Index: index, Name: name, Type: t}
}

// Constant returns the first row of value as an expression.
func Constant(t tuple.Type, value *vector.Vector) *Expr {
	return &Expr{Op: OpConstant, Type: t, Value: value}
}

// Null returns the NULL of a type.
func Null(t tuple.Type) *Expr { return Constant(t, tuple.NullOf(t)) }

// Bool returns true or false.
func Bool(value bool) *Expr { return Constant(tuple.Bool, vector.Of(bit(value))) }

// Long returns a whole number.
func Long(value int64) *Expr { return Constant(tuple.Long, vector.Of(value)) }

// Text returns a string that is read as a number, a date or the like where one is needed.
func Text(text string) *Expr {
	e := Constant(tuple.String, vector.Of(text))
	e.loose, e.settled = true, Constant(e.Type, e.Value)
	return e
}

// Value returns a Go program's value. Like a script's text, a string or an instant takes the type that
// its place needs. An instant is then read in UTC.
func Value(t tuple.Type, value *vector.Vector) *Expr {
	switch {
	case value.IsNull(0):
		return Null(tuple.Null)
	case t.Kind == tuple.KindString:
		e := Text(value.Strings[0])
		n, isNumber := scalar.ParseNumeral(value.Strings[0])
		e.numeral = isNumber && !n.IsCode()
		return e
	case t.Kind == tuple.KindTimestampTZ:
		e := Text(string(scalar.AppendTimestamp(nil, value.Ints[0])))
		e.settled = Constant(t, value)
		return e
	}
	return Constant(t, value)
}

// Number returns a numeral as the narrowest exact type that holds it, or else as a double.
func Number(text string) (*Expr, error) {
	var types []tuple.Type
	if n, ok := scalar.ParseNumeral(text); ok && !n.Scientific {
		if n.IsWhole() {
			types = append(types, tuple.Int, tuple.Long)
		}
		if digits := len(n.Whole) + len(n.Fraction); digits <= tuple.MaxPrecision {
			types = append(types, tuple.Decimal(digits, len(n.Fraction)))
		}
	}
	for _, t := range append(types, tuple.Double) {
		if value, ok := (scalar.Spelling{}).ParseOne(t, text); ok {
			return Constant(t, value), nil
		}
	}
	return nil, typeError("%s is not a number", diag.Quote(text))
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func typeError(format string, args ...any) *diag.Error {
	return diag.New(diag.ErrQuery, format, args...)
}

func dataError(format string, args ...any) *diag.Error {
	return diag.New(diag.ErrData, format, args...)
}

// At returns e, blaming span for its failures and for those of the parts that have no span yet.
func (e *Expr) At(span diag.Span) *Expr {
	if e.Span.Script != nil || len(e.Args) == 0 || span.Script == nil {
		return e
	}
	placed := e.mapArgs(func(arg *Expr) *Expr { return arg.At(span) })
	placed.Span = span
	return placed
}

func (e *Expr) mapArgs(f func(*Expr) *Expr) *Expr {
	changed := *e
	changed.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		changed.Args[i] = f(arg)
	}
	return changed.measured()
}

func (e *Expr) measured() *Expr {
	e.size = 0
	for _, arg := range e.Args {
		e.size = min(e.size+arg.size+1, MaxSize+1)
	}
	return e
}

// Size returns the number of nodes under e written out in full, or any number above [MaxSize].
func (e *Expr) Size() int { return e.size }

// Rewrite returns e with parts replaced by expressions of the same type. replace is given the largest
// parts first, and returns nil for one that is to be looked into.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if replaced := replace(e); replaced != nil {
		return replaced
	} else if len(e.Args) == 0 {
		return e
	}
	return e.mapArgs(func(arg *Expr) *Expr { return arg.Rewrite(replace) })
}

// Replace is [Expr.Rewrite] for the columns alone.
func (e *Expr) Replace(column func(*Expr) *Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op != OpColumn {
			return nil
		}
		return column(part)
	})
}

// Columns calls visit with the index of each column that e reads.
func (e *Expr) Columns(visit func(index int)) {
	if e.Op == OpColumn {
		visit(e.Index)
	}
	for _, arg := range e.Args {
		arg.Columns(visit)
	}
}

// Equal reports whether two expressions are the same computation.
func (e *Expr) Equal(other *Expr) bool {
	if e == other {
		return true
	}
	if e.Op != other.Op || e.size != other.size || !e.Type.Equal(other.Type) {
		return false
	}
	switch e.Op {
	case OpColumn:
		return e.Index == other.Index
	case OpConstant:
		return string(vector.Pack(nil, e.Value, 0)) == string(vector.Pack(nil, other.Value, 0))
	default:
		return e.Name == other.Name && e.identity == other.identity && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
	}
}

// CanFail reports whether e might raise an error on some row. If not, it may be computed on more
// rows than the query asks for.
func (e *Expr) CanFail() bool {
	if e.Op == OpColumn || e.Op == OpConstant {
		return false
	}
	switch e.Name {
	case "=", "<>", "<", "<=", ">", ">=", "in", "is null", "is distinct from", "not", "and", "or", "case", "coalesce", "try_cast",
		"subquery", "like", "lower", "upper", "length", "starts_with", "ends_with", "contains", "year", "month", "day", "hour", "minute":
	case "cast":
		if from := e.Args[0].Type; !e.Widens() && from.Kind != tuple.KindDate && (!from.IsNumber() || e.Type.Kind != tuple.KindDouble) {
			return true
		}
	default:
		return true
	}
	return slices.ContainsFunc(e.Args, (*Expr).CanFail)
}

// CallsUser reports whether e calls a Go function, which should see each row once.
func (e *Expr) CallsUser() bool {
	return e.identity != nil && e.Name != "subquery" || slices.ContainsFunc(e.Args, (*Expr).CallsUser)
}

// Widens reports whether e is a cast that keeps every value of its argument, and so their order.
func (e *Expr) Widens() bool {
	if e.Op != OpCall || e.Name != "cast" {
		return false
	}
	from, to := asDecimal(e.Args[0].Type), asDecimal(e.Type)
	return from.Kind == tuple.KindDecimal && e.Type.Kind >= e.Args[0].Type.Kind && to.Kind == tuple.KindDecimal &&
		to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

// IsNumeralParameter reports whether e is a parameter that spells a number, and has been given no type.
func (e *Expr) IsNumeralParameter() bool { return e.numeral }

// IsNull reports whether e is the constant NULL.
func (e *Expr) IsNull() bool { return e.Op == OpConstant && e.Value.IsNull(0) }

// IsTrue reports whether e is the constant true.
func (e *Expr) IsTrue() bool {
	return e.Op == OpConstant && e.Type.Kind == tuple.KindBool && !e.IsNull() && e.Value.Ints[0] == 1
}

// Classes returns the way that the values of each expression are stored.
func Classes(exprs []*Expr) (classes []vector.Class) {
	for _, e := range exprs {
		classes = append(classes, e.Type.Class())
	}
	return classes
}

// Conjuncts returns the conditions that must all hold for e to. A nil e has none.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == nil:
		return nil
	case e.Op != OpAnd:
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// All returns the condition that holds when all the given ones do, or nil if there are none.
func All(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return (&Expr{Op: OpAnd, Name: "and", Type: tuple.Bool, Args: conditions}).measured()
}

func (e *Expr) String() string {
	switch {
	case e.Op == OpColumn, e.Op == OpConstant && e.Name != "":
		return e.Name
	case e.Op == OpConstant:
		return scalar.Show(e.Type, e.Value, 0)
	case e.Op == OpCase:
		var text strings.Builder
		text.WriteString("CASE")
		for i := 0; i+1 < len(e.Args); i += 2 {
			text.WriteString(" WHEN " + e.Args[i].String() + " THEN " + e.Args[i+1].String())
		}
		return text.String() + " ELSE " + e.Args[len(e.Args)-1].String() + " END"
	case e.Name == "cast" || e.Name == "try_cast":
		return strings.ToUpper(e.Name) + "(" + e.Args[0].String() + " AS " + e.Type.String() + ")"
	case e.Name == "" || e.Name == "canonical":
		return e.Args[0].String()
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = arg.String(); e.isOperator() && arg.isOperator() {
			args[i] = "(" + args[i] + ")"
		}
	}
	name := strings.ToUpper(e.Name)
	switch {
	case !e.isOperator():
		return e.Name + "(" + strings.Join(args, ", ") + ")"
	case e.Name == "in":
		return args[0] + " IN (" + diag.Clip(args[1], 200) + ")"
	case e.Name == "is null":
		return args[0] + " " + name
	case len(args) == 1:
		return name + " " + args[0]
	}
	return strings.Join(args, " "+name+" ")
}

func (e *Expr) isOperator() bool { return len(e.Args) > 0 && functions[e.Name].operator }
