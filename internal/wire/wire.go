// Package wire turns values into bytes for another process of the same binary. Nothing is stored this way.
package wire

import (
	"bytes"
	"encoding/gob"

	"github.com/pql/pql/internal/diag"
)

// Encode returns a value's exported fields as bytes.
func Encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(value)
	return out.Bytes(), diag.Wrap(diag.ErrInternal, err, "cannot encode a message")
}

// Decode undoes [Encode].
func Decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, diag.Wrap(diag.ErrInternal, err, "cannot decode a message")
}
