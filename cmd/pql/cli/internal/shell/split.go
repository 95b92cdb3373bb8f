package shell

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/dsl"
)

// segment is a range of a script's bytes: one dot command, or the statements between two.
type segment struct {
	start, end int
	isCommand  bool
	// These are of statements.
	count    int
	isOpen   bool // the last has no ; yet
	hasInto  bool
	hasMarks bool // ? parameters
}

// segments cuts a script at its dot commands. One starts only where a statement could, and ends with its line.
func segments(text string) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		for at := 0; at < len(text); {
			statements := statementsAt(text, at)
			if statements.count > 0 && !yield(statements) || statements.end == len(text) {
				return
			}
			at = len(text)
			if size := strings.IndexAny(text[statements.end:], "\r\n"); size >= 0 {
				at = statements.end + size
			}
			if !yield(segment{start: statements.end, end: at, isCommand: true}) {
				return
			}
		}
	}
}

// statementsAt returns the segment from start up to the next dot command.
func statementsAt(text string, start int) segment {
	p := segment{start: start, end: len(text)}
	for token := range dsl.TokensSeq(text[start:]) {
		switch offset := start + token.Offset; {
		case token.Kind == dsl.TokenComment:
		case token.Text == ";":
			p.isOpen = false
		case p.isOpen:
			p.hasInto = p.hasInto || strings.EqualFold(token.Text, "INTO")
			p.hasMarks = p.hasMarks || token.Text == "?"
		case token.Text == "." && startsWithLetter(text[offset+1:]):
			p.end = offset
			return p
		default:
			p.isOpen = true
			p.count++
		}
	}
	return p
}

func startsWithLetter(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first)
}

// codeTokens leaves out comments.
func codeTokens(text string) []dsl.Token {
	return slices.DeleteFunc(dsl.Tokens(text), func(t dsl.Token) bool { return t.Kind == dsl.TokenComment })
}

// unquoted returns the value of a string or a quoted name, and the text of any other token.
func unquoted(token dsl.Token) string {
	if token.Kind != dsl.TokenString && token.Kind != dsl.TokenQuoted {
		return token.Text
	}
	quote := token.Text[:1]
	return strings.ReplaceAll(token.Text[1:len(token.Text)-1], quote+quote, quote)
}
