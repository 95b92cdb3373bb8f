package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
)

// whichRow is the row whose value an aggregate takes.
type whichRow string

const (
	first    whichRow = "first"
	last     whichRow = "last"
	previous whichRow = "prev"
)

func bindValueAt(at whichRow) func(*binder) *expr.Expr {
	return func(b *binder) *expr.Expr { return b.valueAt(at, b.filtered(expr.Bool(true))) }
}

func bindAnyValue(b *binder) *expr.Expr {
	if b.call.Position != nil { // all rows tie, and those with NULL are skipped
		return b.best(b.name, choice{sign: 1}, expr.Settled(b.args[0]), expr.Bool(true))
	}
	return b.valueAt(first, expr.When(expr.IsNotNull(b.args[0]), expr.Bool(true)))
}

// valueAt keeps NULLs, and so skips the rows where another argument is NULL.
func (b *binder) valueAt(at whichRow, taken *expr.Expr) *expr.Expr {
	value := expr.Settled(b.args[0])
	if b.call.Position != nil {
		return b.best(string(at), choice{sign: 1, latest: at == last, keepsNulls: true}, value, taken)
	}
	args := []*expr.Expr{value}
	class := value.Type.Class()
	if b.call.Distinct {
		taken = expr.When(expr.IsNotNull(value), expr.Bool(true))
	}
	if !taken.IsConstant() {
		args = append(args, taken)
	}
	updates := [...]func(whichRow) update{keepValueAt[int64], keepValueAt[float64], keepValueAt[vector.Int128], keepValueAt[string]}
	return b.use(string(at), value.Type, &primitive{newState: inColumns(updates[class](at), class, vector.Int), ordered: true, keepsNulls: true}, args...)
}

func keepValueAt[T vector.Element](at whichRow) update {
	onlyFirst, prev := at == first, at == previous
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f := newTyped[T](s, running)
		in := args[0]
		latest := &s.vectors[1]
		seen := s.vectors[2].Ints
		values, latestValues := vector.Values[T](in), vector.Values[T](latest)
		if len(args) == 1 && !in.HasNulls() && (running == nil) != prev && skipNullChecks.On() {
			valueAtWithoutNulls(at, &f, slots, values, latest, seen)
			return nil
		}
		for i, slot := range slots {
			if (len(args) == 1 || !args[1].IsNull(i)) && (!onlyFirst || seen[slot] == 0) {
				value, null := values[i], in.IsNull(i)
				if prev {
					value, latestValues[slot] = latestValues[slot], value
					wasNull := latest.IsNull(int(slot))
					latest.SetNullIf(int(slot), null)
					null = wasNull
				}
				f.values[slot] = value
				seen[slot] = 1
				f.result.SetNullIf(int(slot), null)
			}
			f.record(i, slot)
		}
		return nil
	}
}

var skipNullChecks = fastpath.New("take first and last values where none is NULL")

// valueAtWithoutNulls is keepValueAt where no row is NULL or skipped. It looks at a slot's validity once for each run of its rows.
func valueAtWithoutNulls[T vector.Element](at whichRow, f *typed[T], slots []int32, values []T, latest *vector.Vector, seen []int64) {
	latestValues := vector.Values[T](latest)
	for from, to := 0, 0; from < len(slots); from = to {
		slot := slots[from]
		for to++; to < len(slots) && slots[to] == slot; {
			to++
		}
		switch {
		case at == previous:
			f.values[slot] = latestValues[slot]
			f.result.SetNullIf(int(slot), latest.IsNull(int(slot)))
			f.record(from, slot)
			if to-from > 1 {
				copy(f.trace[from+1:to], values[from:])
				f.set(slot, values[to-2])
			}
			latestValues[slot] = values[to-1]
			latest.SetValid(int(slot))
		case at == last:
			f.set(slot, values[to-1])
		case seen[slot] == 0:
			f.set(slot, values[from])
		}
		seen[slot] = 1
	}
}
