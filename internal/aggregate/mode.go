package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
)

var (
	mode       = &primitive{ordered: true, growing: true, newHolding: newValueCounts}
	slideModes = fastpath.New("slide a mode on a heap")
)

// bindMode passes a second argument where equal values can be shown differently, as 1 month and 30 days are.
func bindMode(b *binder) *expr.Expr {
	value := expr.Settled(b.args[0])
	key := expr.Normalized(value)
	if key == value || value.Type.IsFloating() {
		return b.use("mode", value.Type, mode, key)
	}
	return b.use("mode", value.Type, mode, value, key)
}

// IsPlainMode reports whether a is the commonest value of its one argument, and of several, the one that came first.
func (a *Aggregate) IsPlainMode() bool {
	return a.primitive == mode && len(a.Args) == 1 && !a.Collects()
}

// Tally returns the number of rows and the position of the first, from the columns that read gives them.
func Tally(position *expr.Expr, read func(*Aggregate) *expr.Expr) (count, first *expr.Expr) {
	b := &binder{read: read}
	return b.count(), b.extreme(-1, position)
}

// ModeOfTallies returns the mode from a row for each value, which has its [Tally].
func ModeOfTallies(value, count, first *expr.Expr, read func(*Aggregate) *expr.Expr) *expr.Expr {
	b := &binder{call: Call{Position: first}, read: read}
	return b.best("mode", choice{sign: 1}, value, count)
}
