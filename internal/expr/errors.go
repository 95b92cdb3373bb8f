package expr

import (
	"errors"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

func typeError(format string, args ...any) *diag.Error {
	return diag.New(diag.ErrQuery, format, args...)
}

func dataError(format string, args ...any) *diag.Error {
	return diag.New(diag.ErrData, format, args...)
}

// blame gives a fault in the data the place of its row. Kernels do not tell which row failed, so
// the expressions are computed again a row at a time, among those of the selection vector.
func blame(err error, rows Rows, selection []int32, evaluators ...*Evaluator) error {
	batch, isBatch := rows.(*Batch)
	if !isBatch || batch.Origin == nil || unplaced(err) == nil {
		return err
	}
	exprs := make([]*Expr, len(evaluators))
	for i, evaluator := range evaluators {
		exprs[i] = evaluator.expr
	}
	if slices.ContainsFunc(exprs, (*Expr).CallsGoCode) { // which must see each row once
		return err
	}
	if selection == nil {
		selection = vector.Ascending(batch.Len)
	}
	alone := NewList(exprs)
	for i, row := range selection {
		alone.program.run++
		rowErr := alone.eval(rows, selection[i:i+1])
		if rowErr == nil {
			continue
		}
		failure := unplaced(rowErr)
		if failure == nil {
			break
		}
		placed := *failure
		placed.Place = batch.Origin(int(row))
		return &placed
	}
	return err
}

// blameScript makes the failure of a call on constants, such as 'x'::int, a fault of the query.
func blameScript(err error, call *Expr) error {
	failure := unplaced(err)
	if failure == nil || call.IsVolatile() {
		return err
	}
	readsData := false
	call.Walk(func(part *Expr) {
		readsData = readsData || part.Op == OpColumn || part.Op == OpCell
	})
	if readsData {
		return err
	}
	ofScript := *failure
	ofScript.Cause = diag.ErrQuery
	return &ofScript
}

// unplaced returns err if it is a fault in the data that names no file, and else nil.
func unplaced(err error) *diag.Error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || failure.Cause != diag.ErrData || failure.Place.File != "" {
		return nil //nolint:nilerr // it selects an error, and has none of its own
	}
	return failure
}
