package expr

import (
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// Rows is what an expression is evaluated on.
type Rows interface {
	Count() int
	// Column returns a column at the picked rows, or at all if picks is nil. It may fill and return scratch.
	Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error)
	// CanFail reports whether Column may refuse a row, so that only those that are needed may be picked.
	CanFail() bool
}

// Batch is a batch as [Rows].
type Batch vector.Batch

// Count returns the number of rows.
func (b *Batch) Count() int { return b.Len }

// CanFail is false.
func (*Batch) CanFail() bool { return false }

// Column returns the picked rows of a column.
func (b *Batch) Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	return b.Columns[index].Select(picks, scratch)
}

// Evaluator computes one expression. It is for one goroutine, and a result is valid until its next call.
type Evaluator struct {
	program *program
	expr    *Expr
	args    List
	kernel  Kernel
	guard   *guard     // or nil
	reader  partReader // which stands for kernel, or nil
	parts   *vector.Parts
	out     vector.Vector
	cheap   bool
	shared  *sharedPart // that has its values, or nil

	open, taken selection
	marks       []int64
	spare       vector.Spare // copies of a constant, or part of a CASE

	column int            // the only one that is read, or else noColumn or manyColumns
	byCode *dictionaryMap // or nil

	// As a condition, it has these.
	tests    []test
	bitmap   []byte
	selected []int32
}

// selection is some of the rows being evaluated.
type selection struct {
	places []int32 // in the result
	picks  []int32 // in the input
}

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator { return newProgram([]*Expr{e}).newEvaluator(e) }

func (p *program) newEvaluator(e *Expr) *Evaluator {
	v := &Evaluator{program: p, expr: e, args: p.newList(e.Args)}
	v.guard = p.newGuard(e)
	v.kernel = v.guard.kernelOf(e)
	if e.newReader != nil && readChildren.On() {
		v.reader, v.parts = v.guard.readerOf(e), new(vector.Parts)
	}
	v.out.Reset(e.Type.Class(), 0)
	if v.kernel != nil && e.Type.Class() == vector.String {
		p.results = append(p.results, &v.out)
	}
	v.cheap = v.isCheap() && evalEagerly.On()
	v.planByCode()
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

// Eval sets the values to those at the picked rows, or at all if picks is nil.
func (l List) Eval(rows Rows, picks []int32) error {
	l.program.run++
	if err := l.eval(rows, picks); err != nil {
		return blame(err, rows, picks, l.evaluators...)
	}
	return nil
}

func (l List) eval(rows Rows, picks []int32) (err error) {
	for i, evaluator := range l.evaluators {
		if l.Values[i], err = evaluator.eval(rows, picks); err != nil {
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
	out.Columns = l.Values
	out.Len = batch.Len
	out.Position = batch.Position
	out.Origin = batch.Origin
	return err
}

// Eval returns the expression's value at the picked rows, or at all if picks is nil.
func (v *Evaluator) Eval(rows Rows, picks []int32) (*vector.Vector, error) {
	v.program.run++
	values, err := v.eval(rows, picks)
	if err != nil {
		return nil, blame(err, rows, picks, v)
	}
	return values, nil
}

func (v *Evaluator) eval(rows Rows, picks []int32) (*vector.Vector, error) {
	switch {
	case len(picks) == 0 && (picks != nil || rows.Count() == 0):
		v.out.Reset(v.expr.Type.Class(), 0)
		return &v.out, nil
	case v.shared != nil:
		return v.evalShared(rows, picks)
	case v.byCode != nil:
		return v.evalByCode(rows, picks)
	}
	return v.compute(rows, picks)
}

func (v *Evaluator) compute(rows Rows, picks []int32) (*vector.Vector, error) {
	e, n := v.expr, len(picks)
	if picks == nil {
		n = rows.Count()
	}
	switch e.Op {
	case OpColumn:
		return rows.Column(e.Index, picks, &v.out)
	case OpConstant:
		return v.repeat(e.Value, n), nil
	case OpCell:
		return v.repeat(e.Cell.Value, n), nil
	case OpPosition:
		return v.positions(rows.(*Batch), picks, n), nil
	case OpCase:
		return v.guard.noted(v.evalCase(rows, picks, n))
	case OpCoalesce:
		return v.guard.noted(v.evalCoalesce(rows, picks, n))
	case OpAnd, OpOr:
		return v.evalLogic(rows, picks, n)
	case OpTry:
		return v.evalTry(rows, picks, n)
	default:
	}
	if v.reader != nil {
		part, err := v.readPart(rows, picks)
		if err != nil {
			return nil, err
		}
		return part.Select(nil, v.spare.Get())
	}
	if err := v.args.eval(rows, picks); err != nil {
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

func (v *Evaluator) positions(rows *Batch, picks []int32, n int) *vector.Vector {
	v.out.Reset(vector.Wide, n)
	slice := v.expr.Args[0].Cell.Value.Ints[0]
	for i := range v.out.Wides {
		row := uint64(i)
		if picks != nil {
			row = uint64(picks[i])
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
