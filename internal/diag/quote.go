package diag

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reserved are the words that a script can use as names only in quotes.
var Reserved = strings.Fields(`AND AS CASE DISTINCT ELSE EXCEPT FALSE FOR FROM GROUP HAVING IN INTERSECT INTO IS NOT NULL ON OR
	ORDER SELECT THEN TRUE UNION USING WHEN WHERE WITH`)

// Name spells a field's or a source's name as a script must.
func Name(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	isOdd := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	if (first == '_' || unicode.IsLetter(first)) && !strings.ContainsFunc(name, isOdd) && !slices.Contains(Reserved, strings.ToUpper(name)) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Literal spells a text as a script must, for a hint.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Unquote undoes [Name] and [Literal].
func Unquote(token string) string {
	if len(token) < 2 || token[0] != '"' && token[0] != '\'' {
		return token
	}
	quote := token[:1]
	return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
}
