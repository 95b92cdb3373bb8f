package records

import (
	"errors"
	"runtime"

	"github.com/pql/pql/internal/diag"
)

// Guard runs code that decodes a file, and blames the file for its failure. Libraries panic on some damage.
func Guard(file string, decode func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if _, inside := cause.(runtime.Error); inside {
			cause = "its sizes do not agree with its contents"
		}
		err, _ = cause.(error)
		if _, isOwn := errors.AsType[*diag.Error](err); !isOwn {
			err = diag.Data(diag.Place{File: file}, "it is damaged: %v", cause)
		}
	}()
	if err := decode(); err != nil {
		return diag.Wrap(diag.ErrData, err, "cannot read %s", file)
	}
	return nil
}

// rowError is a value of an Arrow array that its type in PQL cannot hold.
type rowError struct {
	Row    int
	Reason string
}

func (e *rowError) Error() string { return e.Reason }

// valueError describes a failure to convert the named field, in rows that start at firstRow.
func valueError(err error, file, field string, firstRow int64) error {
	inRow, ok := errors.AsType[*rowError](err)
	if !ok {
		return err
	}
	return diag.Data(diag.Place{File: file, Row: firstRow + int64(inRow.Row) + 1}, "in the field %s, %s", field, inRow.Reason)
}
