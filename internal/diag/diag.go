// Package diag defines PQL's errors: each has a cause, and a place in a script or a file.
package diag

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// Cause says whose fault an error is. Test for one with [errors.Is].
type Cause string

func (c Cause) Error() string { return string(c) }

// The causes of an [Error].
const (
	ErrQuery    Cause = "fault in the query"
	ErrData     Cause = "fault in the data"
	ErrBudget   Cause = "memory budget too small"
	ErrIO       Cause = "input or output failed"
	ErrUser     Cause = "fault in user code"
	ErrInternal Cause = "fault in PQL"
)

// Error is any failure of a query but its cancellation.
type Error struct {
	Cause   Cause
	Message string
	Detail  string // lines that show the fault, such as the rows that fail an assertion
	Hint    string // the fix, if one is known
	Span    Span   // the part of the script at fault, if any
	Place   Place  // the part of the data at fault, if any
	Err     error  // the underlying error, if any

	// Provisional marks an error that rests on types inferred from a sample. Inference over the
	// whole input may remove it.
	Provisional bool
}

// Place is a position in a data file.
type Place struct {
	File string
	Line int64 // from 1; 0 if unknown
	Row  int64 // from 1, in formats that have no lines
}

func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s, line %d", p.File, p.Line)
	case p.Row > 0:
		return fmt.Sprintf("%s, row %d", p.File, p.Row)
	}
	return p.File
}

// New returns an error with the given cause and no place.
func New(cause Cause, format string, args ...any) *Error {
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// Query returns an error about a span of a script.
func Query(span Span, format string, args ...any) *Error {
	err := New(ErrQuery, format, args...)
	err.Span = span
	return err
}

// Data returns an error about a place in a file.
func Data(place Place, format string, args ...any) *Error {
	err := New(ErrData, format, args...)
	err.Place = place
	return err
}

// User returns an error about the way that a user's Go code calls PQL.
func User(format string, args ...any) *Error { return New(ErrUser, format, args...) }

// IO describes err as a failure to do something. It returns nil, a cancellation and an [Error] unchanged.
func IO(err error, format string, args ...any) error {
	return Wrap(ErrIO, err, format, args...)
}

// Wrap is [IO] for any cause.
func Wrap(cause Cause, err error, format string, args ...any) error {
	if _, known := errors.AsType[*Error](err); err == nil || known || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...) + ": " + err.Error(), Err: err}
}

// Cancelled returns err, unless the end of ctx brought it about. Then it returns an error that is both the context's and its cause.
func Cancelled(ctx context.Context, err error) error {
	ended, cause := ctx.Err(), context.Cause(ctx)
	switch {
	case ended == nil || !errors.Is(err, ended) && !errors.Is(err, cause):
		return err
	case errors.Is(cause, ended):
		return cause
	}
	return fmt.Errorf("%w: %w", ended, cause)
}

// FromUser describes an error that user code returned, which stays findable under it.
func FromUser(err error, what string) error {
	if err == nil {
		return nil
	}
	return &Error{Cause: ErrUser, Message: what + " failed: " + err.Error(), Err: err}
}

// CallUser runs a user's code, and returns its error or its panic as [FromUser] and [Recover] do.
func CallUser(what string, code func() error) (err error) {
	defer Recover(ErrUser, &err)
	return FromUser(code(), what)
}

// At gives err a span, if it is an [Error] that has neither a span nor a place.
func At(span Span, err error) error {
	if known, ok := errors.AsType[*Error](err); ok && known.Span.Script == nil && known.Place.File == "" {
		placed := *known
		placed.Span = span
		return &placed
	}
	return err
}

// IsAboutRows reports whether the contents of some row may have brought err about, if only by reaching a constant that fails.
func IsAboutRows(err error) bool {
	return errors.Is(err, ErrData) || errors.Is(err, ErrBudget) || errors.Is(err, ErrQuery)
}

// Recover turns a panic into an error that carries its stack. It must be deferred.
// A panic with an [Error] is delivered as that error.
func Recover(cause Cause, err *error) {
	switch value := recover().(type) {
	case nil:
	case *Error:
		*err = value
	default:
		failure := New(cause, "panic: %v", value)
		failure.Hint = string(debug.Stack())
		failure.Err, _ = value.(error)
		*err = failure
	}
}

// WithHint sets the fix and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	text := e.headline()
	if e.Detail != "" {
		text += ": " + strings.ReplaceAll(e.Detail, "\n", "; ")
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

// Is reports whether target is e's cause.
func (e *Error) Is(target error) bool { return target == e.Cause }

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) headline() string {
	var text strings.Builder
	if e.Span.Script != nil {
		text.WriteString(e.Span.String() + ": ")
	}
	if e.Place.File != "" {
		text.WriteString(e.Place.String() + ": ")
	}
	return text.String() + e.Message
}

// Render draws err for a terminal: the message, the script's line with its span underlined, and the fix.
func Render(err error) string {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return Printable(err.Error()) + "\n"
	}
	var text strings.Builder
	text.WriteString(Printable(e.headline()) + "\n" + e.Span.underline())
	for line := range strings.Lines(e.Detail) {
		text.WriteString("  " + Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	label := "  hint: "
	for line := range strings.Lines(e.Hint) {
		text.WriteString(label + Printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")) + "\n")
		label = "        "
	}
	return text.String()
}
