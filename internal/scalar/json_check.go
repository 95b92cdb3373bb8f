package scalar

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/pql/pql/internal/vector"
)

// JSON stays text. It is checked once, and from then on cut into the texts of its parts, with no tree and no copy.

var withDuplicates = jsontext.AllowDuplicateNames(true)

// IsJSON reports whether text, which is UTF-8, is one JSON value.
func IsJSON(text string) bool {
	if !gjson.Valid(text) {
		return false
	}
	// gjson is the quicker, but passes half of a surrogate pair.
	hasSurrogates := strings.IndexByte(text, '\\') >= 0 && (strings.Contains(text, `\ud`) || strings.Contains(text, `\uD`))
	return !hasSurrogates || jsontext.Value(vector.BorrowBytes(text)).IsValid(withDuplicates)
}

// JSONFault tells where text that is not JSON goes wrong.
func JSONFault(text string) string {
	decoder := jsontext.NewDecoder(strings.NewReader(text), withDuplicates)
	_, err := decoder.ReadValue()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return "it is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "it ends too soon"
	case isSyntax:
		return fmt.Sprintf("at byte %d, %v", syntax.ByteOffset, syntax.Err)
	}
	return fmt.Sprintf("more follows the value that ends at byte %d", decoder.InputOffset())
}

// parseJSON returns valid JSON on one line, so that it can be written among JSON lines as it is.
func parseJSON(text string) (string, bool) {
	if !IsJSON(text) || !utf8.ValidString(text) {
		return "", false
	}
	return onOneLine(text), true
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// onOneLine returns valid JSON with spaces for its line breaks, of which none is within a string.
func onOneLine(text string) string {
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return lineBreaks.Replace(text)
}
