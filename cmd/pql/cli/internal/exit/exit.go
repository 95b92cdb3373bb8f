// Package exit decides how the command ends: which signals stop its work, and the status for each error.
package exit

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// Exit statuses.
const (
	statusOK          = 0
	statusFailed      = 1
	statusUsage       = 2
	statusInterrupted = 130
	statusClosedPipe  = 141
)

// Report shows an error, and returns the exit status for it.
func Report(err error) int {
	status := Status(err)
	if status == statusFailed || status == statusUsage {
		fmt.Fprint(os.Stderr, "error: ", diag.Render(err))
	}
	return status
}

// Status returns the exit status for an error, or for nil.
func Status(err error) int {
	if stopped, ok := errors.AsType[SignalError](err); ok {
		return stopped.status()
	}
	switch {
	case err == nil:
		return statusOK
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case errors.Is(err, files.ErrReaderGone):
		return statusClosedPipe
	case errors.Is(err, diag.ErrQuery):
		return statusUsage
	}
	return statusFailed
}
