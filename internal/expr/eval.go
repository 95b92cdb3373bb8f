package expr

import (
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Rows is what an expression is evaluated on.
type Rows interface {
	Count() int
	// Column returns a column at the picked rows, or at all if picks is nil. It may fill and return scratch.
	Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error)
}

// Batch is a batch as [Rows].
type Batch tuple.Batch

// Count returns the number of rows.
func (b *Batch) Count() int { return b.Len }

// Column returns the picked rows of a column.
func (b *Batch) Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	if picks == nil {
		return b.Columns[index], nil
	}
	scratch.Take(b.Columns[index], picks)
	return scratch, nil
}

// Evaluator computes one expression. It is for one goroutine, and a result is valid until its next call.
type Evaluator struct {
	expr   *Expr
	args   List
	kernel Kernel
	out    vector.Vector

	open, taken selection
	marks       []int64
	copies      vector.Vector // of a constant
}

// selection is some of the rows being evaluated.
type selection struct {
	places []int32 // in the result
	picks  []int32 // in the input
}

// NewEvaluator returns an evaluator of e.
func NewEvaluator(e *Expr) *Evaluator {
	v := &Evaluator{expr: e, args: NewList(e.Args)}
	if e.newKernel != nil {
		v.kernel = e.newKernel()
	}
	v.out.Reset(e.Type.Class(), 0)
	return v
}

// List computes several expressions, as an [Evaluator] does one.
type List struct {
	// Values has the latest result of each.
	Values     []*vector.Vector
	evaluators []*Evaluator
}

// NewList returns a list of the expressions.
func NewList(exprs []*Expr) List {
	list := List{Values: make([]*vector.Vector, len(exprs))}
	for _, e := range exprs {
		list.evaluators = append(list.evaluators, NewEvaluator(e))
	}
	return list
}

// Eval sets the values to those at the picked rows, or at all if picks is nil.
func (l List) Eval(rows Rows, picks []int32) (err error) {
	for i, evaluator := range l.evaluators {
		if l.Values[i], err = evaluator.Eval(rows, picks); err != nil {
			return err
		}
	}
	return nil
}

// EvalBatch sets the values to those at every row of a batch.
func (l List) EvalBatch(batch *tuple.Batch) error { return l.Eval((*Batch)(batch), nil) }

// Eval returns the expression's value at the picked rows, or at all if picks is nil.
func (v *Evaluator) Eval(rows Rows, picks []int32) (*vector.Vector, error) {
	e, n := v.expr, len(picks)
	if picks == nil {
		n = rows.Count()
	}
	switch {
	case n == 0:
		v.out.Reset(e.Type.Class(), 0)
		return &v.out, nil
	case e.Op == OpColumn:
		return rows.Column(e.Index, picks, &v.out)
	case e.Op == OpConstant:
		return v.repeat(n), nil
	case e.Op == OpCase:
		return v.evalCase(rows, picks, n)
	case e.Op == OpCoalesce:
		return v.evalCoalesce(rows, picks, n)
	case e.Op != OpCall:
		return v.evalLogic(rows, picks, n)
	}
	if err := v.args.Eval(rows, picks); err != nil {
		return nil, err
	}
	if v.kernel == nil { // a cast that changes no bits
		return v.args.Values[0], nil
	}
	v.out.Reset(e.Type.Class(), n)
	for _, value := range v.args.Values {
		if !e.seesNulls {
			v.out.AddNulls(value)
		}
	}
	if err := v.kernel(&v.out, v.args.Values); err != nil {
		return nil, diag.At(e.Span, err)
	}
	return &v.out, nil
}

// Select returns the rows at which the expression, a condition, is true. The result is never nil.
func (v *Evaluator) Select(rows Rows) ([]int32, error) { return v.narrow(rows, nil) }

// narrow is Select among the picked rows, or all if picks is nil.
func (v *Evaluator) narrow(rows Rows, picks []int32) (_ []int32, err error) {
	if len(picks) == rows.Count() {
		picks = nil
	}
	if v.expr.Op == OpAnd {
		for i := 0; i < len(v.args.evaluators) && err == nil; i++ {
			picks, err = v.args.evaluators[i].narrow(rows, picks)
		}
		return picks, err
	}
	condition, err := v.Eval(rows, picks)
	if err != nil {
		return nil, err
	}
	kept, count, marks := vector.Resized(v.taken.picks, condition.Len()+1), 0, condition.Ints
	if condition.HasNulls() {
		marks = v.mark(condition, 1)
	}
	for i, mark := range marks {
		kept[count] = int32(i)
		count += int(mark & 1)
	}
	for i := 0; i < count && picks != nil; i++ {
		kept[i] = picks[kept[i]]
	}
	v.taken.picks = kept[:count]
	return v.taken.picks, nil
}

// repeat returns n copies of a constant. They are written only when n is larger than ever before.
func (v *Evaluator) repeat(n int) *vector.Vector {
	if n > v.copies.Len() {
		v.copies.Repeat(v.expr.Value, n)
	}
	v.out.View(&v.copies, 0, n)
	return &v.out
}

// mark returns 1 for each row of a condition that has the wanted value, and else 0.
func (v *Evaluator) mark(condition *vector.Vector, wanted int64) []int64 {
	v.marks = vector.Resized(v.marks, condition.Len())
	marks := v.marks
	for i, value := range condition.Ints[:len(marks)] {
		marks[i] = (value ^ wanted ^ 1) & 1
	}
	for i := 0; i < len(marks) && condition.HasNulls(); i++ {
		marks[i] &= bit(!condition.IsNull(i))
	}
	return marks
}

// openAll starts a lazy evaluation, with every row still to be decided.
func (v *Evaluator) openAll(picks []int32, n int) {
	v.out.Reset(v.expr.Type.Class(), n)
	v.open.places = vector.Resized(v.open.places, n)
	for i := range v.open.places {
		v.open.places[i] = int32(i)
	}
	if picks == nil {
		picks = v.open.places
	}
	v.open.picks = append(v.open.picks[:0], picks...)
}

// take moves the marked rows from the open ones to the taken ones, without a branch.
func (v *Evaluator) take(marks []int64) {
	n := len(marks)
	open := v.open
	taken := selection{vector.Resized(v.taken.places, n+1), vector.Resized(v.taken.picks, n+1)}
	count := 0
	for i, mark := range marks {
		place, pick := open.places[i], open.picks[i]
		taken.places[count], taken.picks[count] = place, pick
		open.places[i-count], open.picks[i-count] = place, pick
		count += int(mark)
	}
	v.taken = selection{taken.places[:count], taken.picks[:count]}
	v.open = selection{open.places[:n-count], open.picks[:n-count]}
}

// evalOpen evaluates an argument at the open rows.
func (v *Evaluator) evalOpen(arg *Evaluator, rows Rows) (*vector.Vector, error) {
	if len(v.open.picks) == rows.Count() {
		return arg.Eval(rows, nil)
	}
	return arg.Eval(rows, v.open.picks)
}

func (v *Evaluator) evalCase(rows Rows, picks []int32, n int) (*vector.Vector, error) {
	v.openAll(picks, n)
	args := v.args.evaluators
	for ; len(args) > 1; args = args[2:] {
		condition, err := v.evalOpen(args[0], rows)
		if err != nil {
			return nil, err
		}
		v.take(v.mark(condition, 1))
		value, err := args[1].Eval(rows, v.taken.picks)
		if err != nil {
			return nil, err
		}
		v.out.Put(value, v.taken.places)
	}
	value, err := v.evalOpen(args[0], rows)
	if err == nil {
		v.out.Put(value, v.open.places)
	}
	return &v.out, err
}

func (v *Evaluator) evalCoalesce(rows Rows, picks []int32, n int) (*vector.Vector, error) {
	value, err := v.args.evaluators[0].Eval(rows, picks)
	if err != nil || !value.HasNulls() {
		return value, err
	}
	v.openAll(picks, n)
	for _, arg := range v.args.evaluators[1:] {
		v.out.Put(value, v.open.places)
		v.marks = vector.Resized(v.marks, value.Len())
		for i := range v.marks {
			v.marks[i] = bit(!value.IsNull(i))
		}
		v.take(v.marks)
		if value, err = v.evalOpen(arg, rows); err != nil {
			return nil, err
		}
	}
	v.out.Put(value, v.open.places)
	return &v.out, nil
}

// evalLogic computes AND or OR. A row is closed by the first argument that decides it.
func (v *Evaluator) evalLogic(rows Rows, picks []int32, n int) (*vector.Vector, error) {
	v.openAll(picks, n)
	decisive := bit(v.expr.Op == OpOr)
	for i := range v.out.Ints {
		v.out.Ints[i] = decisive
	}
	for _, arg := range v.args.evaluators {
		value, err := v.evalOpen(arg, rows)
		if err != nil {
			return nil, err
		}
		for i := 0; i < value.Len() && value.HasNulls(); i++ {
			if value.IsNull(i) {
				v.out.SetNull(int(v.open.places[i]))
			}
		}
		v.take(v.mark(value, decisive))
		for i := 0; i < len(v.taken.places) && v.out.HasNulls(); i++ {
			v.out.SetValid(int(v.taken.places[i]))
		}
	}
	for _, place := range v.open.places {
		v.out.Ints[place] = 1 - decisive
	}
	return &v.out, nil
}

// Fold computes the parts of e that read no column. A part that fails is left to fail on a row.
func Fold(e *Expr) *Expr {
	if len(e.Args) == 0 {
		return e
	}
	e = e.mapArgs(Fold)
	for _, arg := range e.Args {
		if arg.Op != OpConstant || e.identity != nil {
			return e
		}
	}
	value, err := NewEvaluator(e).Eval(&Batch{Len: 1}, nil)
	if err != nil {
		return e
	}
	folded := Constant(e.Type, new(vector.Vector))
	folded.Value.Save(value, 0)
	return folded
}
