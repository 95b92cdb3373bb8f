package scalar

import (
	"bytes"
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/vector"
)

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
