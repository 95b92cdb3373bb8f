// Package expr builds typed expressions and evaluates them a batch at a time.
//
// Building an expression checks its types, inserts the casts that it needs and chooses its kernel. An expression
// is a graph: a part that is used twice is held once, and computed once.
//
// A [Function] describes a function or an operator, and is registered in the file of its topic, such as text.go. Its Bind
// makes an [Expr]. An [Evaluator] computes that on batches, and a [RowProgram] on single rows: see the files named eval.
package expr

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Op is the way an expression is evaluated.
type Op uint8

// The operations. Those from OpCase on decide on which rows their arguments are evaluated.
const (
	OpColumn Op = iota
	OpConstant
	OpCell
	OpPosition
	OpLambda // is only ever passed to a function's Bind: see [Lambda]
	OpCall
	OpCase // condition, value, condition, value, …, else
	OpCoalesce
	OpAnd
	OpOr
	OpTry
)

// Expr is a typed expression. It is never changed once built, so it may be shared.
type Expr struct {
	Op   Op
	Type types.Type
	// Name is a column's, or if it is not empty, how a constant is shown.
	Name string
	// Index is a column's identity in a logical plan, and its position in a physical one.
	Index int
	Func  *Function // of all but columns, constants and cells
	Args  []*Expr
	Value *vector.Vector // of a constant, in one row
	Cell  *Cell
	Span  diag.Span // blamed if it fails

	untyped   bool           // a text literal, which takes the type that its place needs
	settled   *Expr          // what it is where no type is needed
	numeral   bool           // it is untyped, and a parameter that spells a number
	choices   *vector.Vector // of an IN with constants, but for NULL
	newKernel func() Kernel
	newReader func() partReader // or nil
	extracts  bool              // newReader only takes a part of the first argument
	// kernelUntil, if it is not nil, makes a kernel that stops between rows when a context ends. [Environment.Resolve] calls it.
	kernelUntil func(context.Context) Kernel
	// body, if it is not nil, is computed on the elements of the first argument. It has columns of its own: see [Lambda].
	body       *Expr
	parameters []string // of a lambda
	// onWords, if it is not nil, is the [RowProgram]'s kernel for one row of two 64-bit values. Where it is not ok, the kernel decides.
	onWords func(a, b int64) (_ int64, ok bool)
	limits  *Limits // or nil
	own     Risk    // of this call, without its arguments

	// These sum up the whole graph.
	risk Risk
	size int // of the arguments, written out in full
	hash uint64
}

// Kernel computes a function. out is sized, and NULL wherever an argument is. A kernel must set
// every string of out, and may not fail on a NULL row.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Risk says what may come of computing an expression on a row that the query would not have shown it.
type Risk uint8

// The risks, each worse than the one before.
const (
	Safe Risk = iota
	// Overflows fails only on a result that is too large for its type, and so equals no value of it.
	Overflows
	Fails
	// Volatile calls the user's code, or depends on where its row is.
	Volatile
)

// Risk returns the worst of e's parts.
func (e *Expr) Risk() Risk { return e.risk }

// CanFail reports whether e has any risk. If not, it may be computed on more rows than the query asks for.
func (e *Expr) CanFail() bool { return e.risk > Safe }

// IsVolatile reports whether e must be computed just where and as often as it is written.
func (e *Expr) IsVolatile() bool { return e.risk == Volatile }

// CallsGoCode reports whether any part of e is a user's function.
func (e *Expr) CallsGoCode() (calls bool) {
	e.Rewrite(func(part *Expr) *Expr {
		calls = calls || part.Op == OpCall && part.own == Volatile || part.body != nil && part.body.CallsGoCode()
		if calls || !part.IsVolatile() {
			return part
		}
		return nil
	})
	return calls
}

// Column returns a reference to a column of the rows that are evaluated.
func Column(index int, name string, t types.Type) *Expr {
	return &Expr{Op: OpColumn, Index: index, Name: name, Type: t, hash: uint64(index) + 1}
}

// Constant returns the first row of value as an expression.
func Constant(t types.Type, value *vector.Vector) *Expr {
	return &Expr{Op: OpConstant, Type: t, Value: value, hash: maphash.Bytes(seed, vector.Pack(nil, value, 0))}
}

// ConstantAt returns a copy of one row of some values.
func ConstantAt(t types.Type, values *vector.Vector, row int) *Expr {
	value := new(vector.Vector)
	value.Save(values, row)
	return Constant(t, value)
}

var seed = maphash.MakeSeed()

// Null returns the NULL of a type.
func Null(t types.Type) *Expr { return Constant(t, vector.NullOf(t)) }

// Bool returns true or false.
func Bool(value bool) *Expr { return Constant(types.Bool, vector.Of(simd.Bit(value))) }

// Long returns a whole number.
func Long(value int64) *Expr { return Constant(types.Long, vector.Of(value)) }

// Double returns a double.
func Double(value float64) *Expr { return Constant(types.Double, vector.Of(value)) }

// Text returns a string that is read as a number, a date or the like where one is needed.
func Text(text string) *Expr {
	e := Constant(types.String, vector.Of(text))
	e.untyped = true
	e.settled = Constant(e.Type, e.Value)
	return e
}

// Value returns a Go program's value. Like a script's text, a string or an instant takes the type that
// its place needs. An instant is then read in UTC.
func Value(t types.Type, value *vector.Vector) *Expr {
	switch {
	case value.IsNull(0):
		return Null(types.Null)
	case t.Kind == types.KindString:
		e := Text(value.Strings[0])
		n, isNumber := scalar.ParseNumeral(value.Strings[0])
		e.numeral = isNumber && !n.IsCode()
		return e
	case t.Kind == types.KindTimestampTZ:
		e := Text(string(scalar.AppendTimestamp(nil, value.Ints[0])))
		e.settled = Constant(t, value)
		return e
	}
	return Constant(t, value)
}

// Number returns a numeral as the narrowest exact type that holds it, or else as a double.
func Number(text string) (*Expr, error) {
	var candidates []types.Type
	if n, ok := scalar.ParseNumeral(text); ok && !n.Scientific {
		if n.IsWhole() {
			candidates = append(candidates, types.Int, types.Long)
		}
		if digits := len(n.Whole) + len(n.Fraction); digits <= types.MaxPrecision {
			candidates = append(candidates, types.Decimal(digits, len(n.Fraction)))
		}
	}
	for _, t := range append(candidates, types.Double) {
		if value, ok := (scalar.Spelling{}).ParseOne(t, text); ok {
			return Constant(t, value), nil
		}
	}
	return nil, typeError("%s is not a number", diag.Quote(text))
}

// sealed sets the size, risk and hash of a call whose arguments are final.
func (e *Expr) sealed() *Expr {
	if e.Func == nil {
		return e
	}
	const huge = 1 << 40
	e.size = 0
	e.risk = e.own
	e.hash = maphash.String(seed, e.Func.Name)
	for _, arg := range e.Args {
		e.size = min(e.size+arg.size+1, huge)
		e.risk = max(e.risk, arg.risk)
		e.hash = maphash.Comparable(seed, [2]uint64{e.hash, arg.hash})
	}
	if e.body != nil {
		e.size = min(e.size+e.body.size, huge)
		e.risk = max(e.risk, e.body.risk)
		e.hash = maphash.Comparable(seed, [2]uint64{e.hash, e.body.hash})
	}
	if e.Op == OpTry && e.risk < Volatile {
		e.risk = Safe
	}
	return e
}

// Widens reports whether e is a cast that keeps every value of its argument, and so their order.
func (e *Expr) Widens() bool {
	if e.Func != castFunc {
		return false
	}
	from, to := asDecimal(e.Args[0].Type), asDecimal(e.Type)
	return from.Kind == types.KindDecimal && e.Type.Kind >= e.Args[0].Type.Kind && to.Kind == types.KindDecimal &&
		to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

// Unwidened returns e without the casts around it that [Expr.Widens].
func (e *Expr) Unwidened() *Expr {
	for e.Widens() {
		e = e.Args[0]
	}
	return e
}

// IsNumeralParameter reports whether e is a parameter that spells a number, and has been given no type.
func (e *Expr) IsNumeralParameter() bool { return e.numeral }

// IsColumn reports whether e only reads a column.
func (e *Expr) IsColumn() bool { return e.Op == OpColumn }

// IsConstant reports whether e is a constant.
func (e *Expr) IsConstant() bool { return e.Op == OpConstant }

// IsNull reports whether e is the constant NULL.
func (e *Expr) IsNull() bool { return e.Op == OpConstant && e.Value.IsNull(0) }

// IsTrue reports whether e is the constant true.
func (e *Expr) IsTrue() bool {
	return e.Op == OpConstant && e.Type.Kind == types.KindBool && !e.IsNull() && e.Value.Ints[0] == 1
}

// Classes returns the way that the values of each expression are stored.
func Classes(exprs []*Expr) (classes []vector.Class) {
	for _, e := range exprs {
		classes = append(classes, e.Type.Class())
	}
	return classes
}

// AnyCanFail reports whether any of some expressions can.
func AnyCanFail(exprs []*Expr) bool { return slices.ContainsFunc(exprs, (*Expr).CanFail) }
