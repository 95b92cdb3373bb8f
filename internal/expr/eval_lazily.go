package expr

import (
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// mark returns 1 for each row of a condition that has the wanted value, and else 0.
func (v *Evaluator) mark(condition *vector.Vector, wanted int64) []int64 {
	v.marks = vector.Resized(v.marks, condition.Len())
	marks := v.marks
	for i, value := range condition.Ints[:len(marks)] {
		marks[i] = (value ^ wanted ^ 1) & 1
	}
	for i := 0; i < len(marks) && condition.HasNulls(); i++ {
		marks[i] &= condition.Presence(i)
	}
	return marks
}

// markPresent returns 1 for each row that is not NULL, and else 0.
func (v *Evaluator) markPresent(value *vector.Vector) []int64 {
	v.marks = vector.Resized(v.marks, value.Len())
	for i := range v.marks {
		v.marks[i] = 1
		if value.HasNulls() {
			v.marks[i] = value.Presence(i)
		}
	}
	return v.marks
}

// openAll starts a lazy evaluation, with every row still to be decided.
func (v *Evaluator) openAll(selection []int32, n int) {
	v.out.Reset(v.expr.Type.Class(), n)
	v.open.places = vector.Resized(v.open.places, n)
	for i := range v.open.places {
		v.open.places[i] = int32(i)
	}
	if selection == nil {
		selection = v.open.places
	}
	v.open.rows = append(v.open.rows[:0], selection...)
}

// take moves the marked rows from the open ones to the taken ones, without a branch.
func (v *Evaluator) take(marks []int64) {
	n := len(marks)
	open := v.open
	taken := rowSubset{vector.Resized(v.taken.places, n+1), vector.Resized(v.taken.rows, n+1)}
	count := 0
	for i, mark := range marks {
		place, row := open.places[i], open.rows[i]
		taken.places[count], taken.rows[count] = place, row
		open.places[i-count], open.rows[i-count] = place, row
		count += int(mark)
	}
	v.taken = rowSubset{taken.places[:count], taken.rows[:count]}
	v.open = rowSubset{open.places[:n-count], open.rows[:n-count]}
}

// evalOpen evaluates an argument at the open rows.
func (v *Evaluator) evalOpen(arg *Evaluator, rows Rows) (*vector.Vector, error) {
	if len(v.open.rows) == rows.Count() {
		return arg.eval(rows, nil)
	}
	return arg.eval(rows, v.open.rows)
}

// hasCheapBranches reports whether the arguments after the first cost less to have on every row than to select, and cannot fail.
func (v *Evaluator) hasCheapBranches(rows Rows) bool {
	return !rows.CanFail() && !slices.ContainsFunc(v.args.evaluators[1:], func(arg *Evaluator) bool { return !arg.cheap })
}

func (v *Evaluator) evalCase(rows Rows, selection []int32, n int) (*vector.Vector, error) {
	const fewArgs = 9
	if len(v.args.Values) <= fewArgs && v.hasCheapBranches(rows) {
		return v.evalCaseAtOnce(rows, selection)
	}
	v.openAll(selection, n)
	args := v.args.evaluators
	for ; len(args) > 1; args = args[2:] {
		condition, err := v.evalOpen(args[0], rows)
		if err != nil {
			return nil, err
		}
		v.take(v.mark(condition, 1))
		value, err := args[1].eval(rows, v.taken.rows)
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

// evalCaseAtOnce computes every argument on every row, and chooses from the last branch to the first.
func (v *Evaluator) evalCaseAtOnce(rows Rows, selection []int32) (*vector.Vector, error) {
	if err := v.args.eval(rows, selection); err != nil {
		return nil, err
	}
	values := v.args.Values
	chosen := values[len(values)-1]
	out := &v.out
	spare := v.spare.Get()
	for i := len(values) - 3; i >= 0; i -= 2 {
		out.Choose(v.mark(values[i], 1), values[i+1], chosen)
		chosen, out, spare = out, spare, out
	}
	return chosen, nil
}

func (v *Evaluator) evalCoalesce(rows Rows, selection []int32, n int) (*vector.Vector, error) {
	value, err := v.args.evaluators[0].eval(rows, selection)
	if err != nil || !value.HasNulls() {
		return value, err
	}
	if len(v.args.evaluators) == 2 && v.hasCheapBranches(rows) {
		other, err := v.args.evaluators[1].eval(rows, selection)
		if err == nil {
			v.out.Choose(v.markPresent(value), value, other)
		}
		return &v.out, err
	}
	v.openAll(selection, n)
	for _, arg := range v.args.evaluators[1:] {
		v.out.Put(value, v.open.places)
		v.take(v.markPresent(value))
		if value, err = v.evalOpen(arg, rows); err != nil {
			return nil, err
		}
	}
	v.out.Put(value, v.open.places)
	return &v.out, nil
}

// evalLogic computes AND or OR. A row is closed by the first argument that decides it.
func (v *Evaluator) evalLogic(rows Rows, selection []int32, n int) (*vector.Vector, error) {
	decisive := simd.Bit(v.expr.Op == OpOr)
	if v.cheap && !rows.CanFail() {
		return v.evalLogicAtOnce(rows, selection, n, decisive)
	}
	v.openAll(selection, n)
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

// evalLogicAtOnce computes every argument on every row, which costs less than keeping lists of rows.
func (v *Evaluator) evalLogicAtOnce(rows Rows, selection []int32, n int, decisive int64) (*vector.Vector, error) {
	if err := v.args.eval(rows, selection); err != nil {
		return nil, err
	}
	v.out.Reset(vector.Int, n)
	decided := v.out.Ints
	clear(decided)
	for _, value := range v.args.Values {
		for i, mark := range v.mark(value, decisive)[:len(decided)] {
			decided[i] |= mark
		}
		v.out.AddNulls(value)
	}
	for i := 0; i < n && v.out.HasNulls(); i++ {
		if v.out.IsNull(i) && decided[i] == 1 {
			v.out.SetValid(i)
		}
	}
	for i := 0; i < n && decisive == 0; i++ {
		decided[i] ^= 1
	}
	return &v.out, nil
}

// evalTry computes its argument on all the rows at once, or if that fails, on each alone.
func (v *Evaluator) evalTry(rows Rows, selection []int32, n int) (*vector.Vector, error) {
	if value, err := v.args.evaluators[0].eval(rows, selection); err == nil {
		return value, nil
	}
	v.openAll(selection, n)
	alone := NewEvaluator(v.expr.Args[0])
	for i := range n {
		alone.program.run++
		value, err := alone.eval(rows, v.open.rows[i:i+1])
		if err != nil {
			value = vector.NullOf(v.expr.Type)
		}
		v.out.Set(i, value, 0)
		if value.Class() == vector.String {
			v.out.Strings[i] = v.out.Copy(value.Strings[0])
		}
		if err := v.limiter.note(v.out.Kept()); err != nil {
			return nil, err
		}
	}
	return &v.out, nil
}

// isCheap reports whether an expression only compares, and so cannot fail and takes a nanosecond or two for each part.
func (v *Evaluator) isCheap() bool {
	if e := v.expr; e.Func != nil && !e.Func.Has(Cheap) && (!e.Widens() || v.kernel != nil) {
		return false
	}
	return !slices.ContainsFunc(v.args.evaluators, func(arg *Evaluator) bool { return !arg.cheap })
}

var evalEagerly = fastpath.New("compute cheap branches on all rows")
