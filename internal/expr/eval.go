package expr

import (
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// Rows is what an expression is evaluated on.
type Rows interface {
	Count() int
	// Column returns a column at the rows of a selection vector, or at all if that is nil. It may fill and return scratch.
	Column(index int, selection []int32, scratch *vector.Vector) (*vector.Vector, error)
	// CanFail reports whether Column may refuse a row, so that only those that are needed may be selected.
	CanFail() bool
}

// Batch is a batch as [Rows].
type Batch vector.Batch

// Count returns the number of rows.
func (b *Batch) Count() int { return b.Len }

// CanFail is false.
func (*Batch) CanFail() bool { return false }

// Column returns the selected rows of a column.
func (b *Batch) Column(index int, selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	return b.Columns[index].Select(selection, scratch)
}

// Evaluator computes one expression. It is for one goroutine, and a result is valid until its next call.
type Evaluator struct {
	program *program
	expr    *Expr
	args    List
	kernel  Kernel
	limiter *limiter   // or nil
	reader  partReader // which stands for kernel, or nil
	parts   *vector.Parts
	out     vector.Vector
	cheap   bool
	shared  *subexpr // that has its values, or nil

	// A lazy operator has rows that are still open, and those that its latest argument has taken.
	open, taken rowSubset
	marks       []int64
	spare       vector.Spare // copies of a constant, or part of a CASE

	column       int            // the only one that is read, or else noColumn or manyColumns
	onDictionary *dictionaryMap // or nil

	// As a condition, it has these.
	predicates []predicate
	bitmap     []byte
	selected   []int32
}

// rowSubset is some of the rows being evaluated.
type rowSubset struct {
	places []int32 // in the result
	rows   []int32 // in the input
}

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator { return newProgram([]*Expr{e}).newEvaluator(e) }

func (p *program) newEvaluator(e *Expr) *Evaluator {
	v := &Evaluator{program: p, expr: e, args: p.newList(e.Args)}
	v.limiter = p.newLimiter(e)
	v.kernel = v.limiter.kernelOf(e)
	if e.newReader != nil && readChildren.On() {
		v.reader, v.parts = v.limiter.readerOf(e), new(vector.Parts)
	}
	v.out.Reset(e.Type.Class(), 0)
	if v.kernel != nil && e.Type.Class() == vector.String {
		p.results = append(p.results, &v.out)
	}
	v.cheap = v.isCheap() && evalEagerly.On()
	v.planDictionary()
	return v
}

// List computes several expressions, as an [Evaluator] does one.
type List struct {
	// Values has the latest result of each.
	Values     []*vector.Vector
	evaluators []*Evaluator
	program    *program
}

// NewList returns a list of the expressions. A part that several have is computed once.
func NewList(exprs []*Expr) List { return newProgram(exprs).newList(exprs) }

func (p *program) newList(exprs []*Expr) List {
	list := List{Values: make([]*vector.Vector, len(exprs)), program: p}
	for _, e := range exprs {
		list.evaluators = append(list.evaluators, p.evaluatorOf(e))
	}
	return list
}

// Eval sets the values to those at the rows of a selection vector, or at all if that is nil.
func (l List) Eval(rows Rows, selection []int32) error {
	l.program.run++
	if err := l.eval(rows, selection); err != nil {
		return blame(err, rows, selection, l.evaluators...)
	}
	return nil
}

func (l List) eval(rows Rows, selection []int32) (err error) {
	for i, evaluator := range l.evaluators {
		if l.Values[i], err = evaluator.eval(rows, selection); err != nil {
			return err
		}
	}
	return nil
}

// EvalBatch sets the values to those at every row of a batch.
func (l List) EvalBatch(batch *vector.Batch) error { return l.Eval((*Batch)(batch), nil) }

// Project makes out the values at every row of a batch, with all that is known of those rows.
func (l List) Project(out, batch *vector.Batch) error {
	err := l.EvalBatch(batch)
	*out = *batch
	out.Columns = l.Values
	return err
}

// Eval returns the expression's value at the rows of a selection vector, or at all if that is nil.
func (v *Evaluator) Eval(rows Rows, selection []int32) (*vector.Vector, error) {
	v.program.run++
	values, err := v.eval(rows, selection)
	if err != nil {
		return nil, blame(err, rows, selection, v)
	}
	return values, nil
}

func (v *Evaluator) eval(rows Rows, selection []int32) (*vector.Vector, error) {
	switch {
	case len(selection) == 0 && (selection != nil || rows.Count() == 0):
		v.out.Reset(v.expr.Type.Class(), 0)
		return &v.out, nil
	case v.shared != nil:
		return v.evalShared(rows, selection)
	case v.onDictionary != nil:
		return v.evalDictionary(rows, selection)
	}
	return v.compute(rows, selection)
}

func (v *Evaluator) compute(rows Rows, selection []int32) (*vector.Vector, error) {
	e := v.expr
	n := len(selection)
	if selection == nil {
		n = rows.Count()
	}
	switch e.Op {
	case OpColumn:
		return rows.Column(e.Index, selection, &v.out)
	case OpConstant:
		return v.repeat(e.Value, n), nil
	case OpCell:
		return v.repeat(e.Cell.Value, n), nil
	case OpPosition:
		return v.positions(rows.(*Batch), selection, n), nil
	case OpCase:
		return v.limiter.noted(v.evalCase(rows, selection, n))
	case OpCoalesce:
		return v.limiter.noted(v.evalCoalesce(rows, selection, n))
	case OpAnd, OpOr:
		return v.evalLogic(rows, selection, n)
	case OpTry:
		return v.evalTry(rows, selection, n)
	default:
	}
	if v.reader != nil {
		part, err := v.readPart(rows, selection)
		if err != nil {
			return nil, err
		}
		return part.Select(nil, v.spare.Get())
	}
	if err := v.args.eval(rows, selection); err != nil {
		return nil, err
	}
	if v.kernel == nil { // a cast that changes no bits
		return v.args.Values[0], nil
	}
	v.out.Reset(e.Type.Class(), n)
	for _, value := range v.args.Values {
		if !e.Func.Has(SeesNulls) {
			v.out.AddNulls(value)
		}
	}
	if err := v.kernel(&v.out, v.args.Values); err != nil {
		return nil, diag.At(e.Span, blameScript(err, e))
	}
	return &v.out, nil
}

func (v *Evaluator) positions(rows *Batch, selection []int32, n int) *vector.Vector {
	v.out.Reset(vector.Wide, n)
	slice := v.expr.Args[0].Cell.Value.Ints[0]
	for i := range v.out.Wides {
		row := uint64(i)
		if selection != nil {
			row = uint64(selection[i])
		}
		v.out.Wides[i] = decimal128.New(slice, rows.Position+row)
	}
	return &v.out
}

// repeat returns n copies of a constant. They are written only when n is larger than ever before.
func (v *Evaluator) repeat(value *vector.Vector, n int) *vector.Vector {
	copies := v.spare.Get()
	if n > copies.Len() {
		copies.Repeat(value, n)
	}
	v.out.View(copies, 0, n)
	return &v.out
}
