package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out every byte of text that a terminal might act on or hide.
func Printable(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// Clip shortens text to at most limit characters and an ellipsis.
func Clip(text string, limit int) string {
	for i := range text {
		limit--
		if limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Quote shows a user's value in a message.
func Quote(value string) string { return "'" + Printable(Clip(value, 80)) + "'" }

// Count spells a number of things, such as "1 row" or "12,000 rows".
func Count(n int, thing string) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if n != 1 {
		thing += "s"
	}
	return text + " " + thing
}

// List joins names for a message, leaving out the tail of a long list.
func List(names []string) string {
	const shown = 30
	clipped := make([]string, 0, shown)
	for _, name := range names[:min(len(names), shown)] {
		clipped = append(clipped, Clip(name, 60))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(clipped, ", "), len(names)-shown)
	}
	return strings.Join(clipped, ", ")
}

// Nearest returns the choice that name is most likely a misspelling of, or "" if none is near.
func Nearest(name string, choices []string) string {
	const longest = 64 // the distance is quadratic in the length
	best := ""
	least := len(name)/4 + 2
	for _, choice := range choices {
		if len(name) > longest || len(choice) > longest {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(choice)); d < least && d < len(name) {
			best, least = choice, d
		}
	}
	return best
}

// Suggest hints at the choice nearest to a misspelt name, or lists the choices after any hint that e has. It returns e.
func (e *Error) Suggest(name string, choices []string) *Error {
	if nearest := Nearest(name, choices); nearest != "" {
		return e.WithHint("did you mean %s?", nearest)
	}
	if len(choices) > 0 && e.Hint != "" {
		e.Hint += "; or choose from " + List(choices)
	} else if len(choices) > 0 {
		e.Hint = "choose from " + List(choices)
	}
	return e
}

// SuggestName is [Error.Suggest] for names in a script, which may need quotes.
func (e *Error) SuggestName(name string, choices []string) *Error {
	if nearest := Nearest(name, choices); nearest != "" {
		return e.WithHint("did you mean %s?", Name(nearest))
	}
	spelt := make([]string, len(choices))
	for i, choice := range choices {
		spelt[i] = Name(choice)
	}
	return e.Suggest("", spelt)
}

// distance is the Damerau-Levenshtein distance (optimal string alignment): the fewest insertions, deletions, changes and
// swaps that turn a into b. From gruop to group it is 1. Of its table, only the last three rows are kept.
func distance(a, b string) int {
	older := make([]int, len(b)+1)
	old := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(old[j+1]+1, row[j]+1, old[j]+change)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
