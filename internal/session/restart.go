package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// holdBack keeps the first rows from standard output, if the statement may have to start again.
func (a *attempt) holdBack() {
	const patience = time.Second
	if a.targets.Printer != nil || !a.hasGuessedTypes() || !a.canRepeat() {
		return
	}
	a.holdback = files.NewHoldback(a.Stdout, a.bytesTaken, a.env.Scratch)
	a.targets.Printer = a.holdback
	if slices.ContainsFunc(a.opened, func(t *arrowio.Table) bool { return t.Info().Bytes < 0 }) {
		a.holdback.ReleaseAfter(a.ctx, patience)
	}
}

// bytesTaken counts those from files and from pipes.
func (a *attempt) bytesTaken() (total int64) {
	for _, opened := range a.opened {
		fromFiles, fromStreams := opened.BytesRead()
		total += fromFiles + fromStreams
	}
	return total
}

// conclude follows a statement's first attempt, which ended in err. It starts again if types from all the rows may help.
func (a *attempt) conclude(statement dsl.Statement, err error) error {
	misfit, ok := errors.AsType[*diag.Error](err)
	if !ok || !misfit.Provisional || !a.canRepeat() || !a.mayLearn(misfit) {
		if a.holdback != nil { // the rows before a fault are printed
			err = cmp.Or(err, a.holdback.EndRows(a.ctx))
		}
		return err
	}
	if a.holdback != nil {
		printed, err := a.holdback.TakeBack()
		if err != nil {
			return err
		}
		if printed > 0 {
			return a.resume(a.ctx, statement, printed, misfit)
		}
	}
	return a.newAttempt(a.ctx, true).run(statement)
}

// resume starts again after so many bytes were printed for good.
//
// Say that a column holds 1, 2, 3 and, far on, 4.5, and that "1\n2\n" has been printed when that misfit is met. What was
// printed is not kept, so one attempt with the old types makes those 4 bytes again. The last attempt, in which the column
// is a double, is compared with them and prints only what follows. If its rows differ, the statement fails.
func (c *Call) resume(ctx context.Context, statement dsl.Statement, printed int64, misfit *diag.Error) error {
	replay := files.NewReplay(printed)
	again := c.newAttempt(ctx, false)
	again.targets.Printer = replay
	again.env.Notice = func(string) {}
	err := again.run(statement)
	if errors.Is(err, files.ErrReplayed) {
		resumption := replay.Resume(c.Stdout)
		last := c.newAttempt(ctx, true)
		last.targets.Printer = resumption
		err = last.run(statement)
		if err == nil && resumption.IsRespelt() {
			last.env.Notice(misfit.Place.String() + " changed a type, so whole numbers are printed both as 1 and as 1.0")
		}
	}
	if !errors.Is(err, files.ErrPrintedOtherwise) {
		return err
	}
	failure := *misfit
	failure.Message += ", and that changes rows which have been printed"
	return &failure
}
