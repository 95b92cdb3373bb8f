package pql

import (
	"errors"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// hideSecrets masks the passwords and queries of web addresses in an error, and in the script that it quotes.
func hideSecrets(err error) {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return
	}
	// Nothing is set that would stay the same, since some errors are shared.
	if script := failure.Span.Script; script != nil {
		if masked := files.Masked(script.Text); masked != script.Text {
			failure.Span.Script = &diag.Script{Name: script.Name, Text: masked}
		}
	}
	// An error about rows quotes cells, which are shown as they are.
	if masked := files.Masked(failure.Message); masked != failure.Message && failure.Cause != diag.ErrData {
		failure.Message = masked
	}
}
