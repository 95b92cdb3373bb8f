package scalar

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strconv"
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
	return OnOneLine(text), true
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// OnOneLine returns valid JSON with spaces for its line breaks, of which none is within a string.
func OnOneLine(text string) string {
	if strings.IndexByte(text, '\n') < 0 && strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return lineBreaks.Replace(text)
}

// TrimJSON returns valid JSON without the white space around it, as the functions that walk it take it. It is never empty.
func TrimJSON(text string) string {
	if text != "" && min(text[0], text[len(text)-1]) > ' ' {
		return text
	}
	if text = strings.Trim(text, " \t\r\n"); text == "" {
		return "null"
	}
	return text
}

// CompactJSON returns a value with no white space, no needless escapes, and each number in its shortest form, so that equal
// values are equal text. If that differs, it lives in room.
func CompactJSON(value string, room *vector.Vector) string {
	var compact []byte
	copied := 0
	for at, end := 0, 0; at < len(value); at = end {
		c := value[at]
		end = at + 1
		switch {
		case c == '"':
			if end = endOfString(value, at); strings.IndexByte(value[at:end], '\\') < 0 {
				continue
			}
		case c == '-' || c-'0' <= 9:
			if end = endOfWord(value, at); isShortest(value[at:end]) {
				continue
			}
		case c > ' ':
			continue
		}
		if compact == nil {
			compact = room.Room(len(value))
		}
		compact = appendRespelt(append(compact, value[copied:at]...), value[at:end])
		copied = end
	}
	if copied == 0 {
		return value
	}
	return room.Keep(append(compact, value[copied:]...))
}

// isShortest reports whether a number is whole, or has so few digits that a double gives them back.
func isShortest(number string) bool {
	hasPoint := false
	for i := range len(number) {
		if number[i] > '9' {
			return false
		}
		hasPoint = hasPoint || number[i] == '.'
	}
	if !hasPoint {
		return number != "-0"
	}
	const exactDigits = 15
	isPadded := strings.HasSuffix(number, "0") && !strings.HasSuffix(number, ".0")
	return len(number) <= exactDigits+1 && !isPadded && !strings.Contains(number, ".000000")
}

// appendRespelt appends a string or a number as DuckDB writes it, and nothing for white space.
func appendRespelt(dst []byte, token string) []byte {
	switch {
	case token[0] <= ' ':
		return dst
	case token[0] == '"':
		var room [256]byte
		plain, _ := jsontext.AppendUnquote(room[:0], token) // it has been checked
		return AppendJSONString(dst, vector.Borrow(plain))
	case token == "-0":
		return append(dst, '0')
	}
	number, err := strconv.ParseFloat(token, 64)
	if err != nil || number-number != 0 {
		return append(dst, token...)
	}
	var room [32]byte
	text := jsontext.AppendFloat(room[:0], number, 64)
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, ".0"...)
	}
	digits, exponent, _ := bytes.Cut(text, []byte("+"))
	return append(append(dst, digits...), exponent...)
}
