package cli

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/dsl"
)

// piece is a range of a script's bytes: one dot command, or the statements between two.
type piece struct {
	start, end int
	isCommand  bool
	// These are of statements.
	count    int
	isOpen   bool // the last has no ; yet
	hasInto  bool
	hasMarks bool // ? parameters
}

// pieces cuts a script at its dot commands. One starts only where a statement could, and ends with its line.
func pieces(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for at := 0; at < len(text); {
			statements := statementsAt(text, at)
			if statements.count > 0 && !yield(statements) || statements.end == len(text) {
				return
			}
			at = len(text)
			if size := strings.IndexAny(text[statements.end:], "\r\n"); size >= 0 {
				at = statements.end + size
			}
			if !yield(piece{start: statements.end, end: at, isCommand: true}) {
				return
			}
		}
	}
}

// statementsAt returns the piece from start up to the next dot command.
func statementsAt(text string, start int) piece {
	p := piece{start: start, end: len(text)}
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

// isFinished reports whether entered text lacks nothing, so that Enter runs it.
func isFinished(text string) bool {
	finished := true
	for p := range pieces(spellOut(text)) {
		finished = !p.isOpen
	}
	return finished
}

// bareWords are what people type at the prompt who have not read the help.
var bareWords = map[string]string{"help": ".help", "?": ".help", `\?`: ".help", "quit": ".quit", "exit": ".quit", `\q`: ".quit"}

// spellOut returns the dot command that entered text stands for, or else the text.
func spellOut(text string) string {
	if command, ok := bareWords[strings.ToLower(strings.Trim(text, "; \t\r\n"))]; ok {
		return command
	}
	return text
}
