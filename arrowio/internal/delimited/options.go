// Package delimited reads and writes text with one row to a line: CSV, TSV and their kin, fixed-width
// text, and plain lines.
package delimited

import (
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/option"
)

// Style is a way to cut a line into fields.
type Style uint8

// The styles. The first three differ only in the delimiter that they expect.
const (
	CSV Style = iota
	TSV
	Text
	Fixed
	Lines
)

// none is a quote, escape or delimiter that is not there. It is a line feed, which is searched for anyway.
const none = '\n'

// dialect is what it takes to find the fields.
type dialect struct {
	delimiter     string // one character, or "" if a line is one field
	quote, escape byte
	skipSpaces    bool   // those after a delimiter
	comment       string // what a line that is no row starts with, or ""
}

// options are those that reading and writing share.
type options struct {
	dialect
	style        Style
	header       bool
	nulls        []string
	strictQuotes bool
	given        infer.Given
	positions    []int // first and last character of each field
}

func readShared(style Style, r *option.Reader) options {
	o := options{style: style, quote: none, escape: none}
	if style == Lines {
		return o
	}
	o.header = r.Bool("header", true)
	o.nulls = r.Strings("null", "")
	o.given = infer.ReadLayouts(r)
	o.given.Decimal = r.Choice("decimal", "", ".", ",")
	o.given.Nulls = o.nulls
	if style == Fixed {
		o.positions = readPositions(r)
		return o
	}
	o.quote = readCharacter(r, "quote", `"`)
	o.escape = readCharacter(r, "escape", "")
	o.strictQuotes = r.Bool("strict_quotes", false)
	if !r.Has("escape") || o.quote == none {
		o.escape = o.quote
	}
	o.delimiter = strings.ReplaceAll(r.String("delimiter", ""), `\t`, "\t")
	if r.Has("delimiter") {
		if utf8.RuneCountInString(o.delimiter) != 1 || strings.ContainsAny(o.delimiter, "\r\n") {
			err := r.Fail("delimiter", "the delimiter is one character, and no line break")
			if strings.ContainsAny(o.delimiter, "tT") {
				err.Hint = `a tab is '\t'`
			}
		} else if o.delimiter[0] == o.quote || o.delimiter[0] == o.escape {
			r.Fail("delimiter", "the delimiter must differ from the quote and the escape")
		}
	}
	if o.strictQuotes && o.quote == none {
		r.Fail("strict_quotes", "strict_quotes needs a quote")
	}
	return o
}

func readCharacter(r *option.Reader, name, fallback string) byte {
	switch text := r.String(name, fallback); {
	case text == "":
	case len(text) > 1 || text[0] <= ' ':
		r.Fail(name, "the %s is one visible ASCII character, or '' for none", name)
	default:
		return text[0]
	}
	return none
}

func readPositions(r *option.Reader) []int {
	positions := r.Counts("positions")
	valid := len(positions) > 0 && len(positions)%2 == 0
	for i := 0; valid && i < len(positions); i += 2 {
		valid = positions[i] <= positions[i+1]
	}
	if !valid {
		r.Fail("positions", "fixed width needs positions: the first and last character of each field, from 0").
			Hint = "two fields of four and two characters are positions = (0, 3, 4, 5)"
	}
	return positions
}

// usualDelimiter returns the delimiter that a style's name suggests.
func (s Style) usualDelimiter() string {
	if s == CSV {
		return ","
	}
	return "\t"
}
