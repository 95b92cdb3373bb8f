// Package jsontext reads and writes rows as JSON objects: one to a line, one after another, or in an array.
//
// It has a scanner of its own, to cut a batch into columns without a call for each token. BenchmarkBesideLibrary
// shows what that gains over encoding/json/jsontext.
package jsontext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// maxDepth is how deep a value may nest.
const maxDepth = 500

// scanner checks JSON and cuts it into the text of its values. Once it has failed it reads nothing more.
type scanner struct {
	text  string
	at    int
	depth int
	fault string
}

func (s *scanner) fail(expected string) {
	if s.fault != "" {
		return
	}
	s.fault = fmt.Sprintf("expected %s, but found %s", expected, diag.Quote(diag.Clip(s.text[s.at:], 20)))
	if s.at == len(s.text) {
		s.fault = fmt.Sprintf("expected %s, but the row ends", expected)
	}
	s.text = s.text[:s.at]
}

func skipSpace(text string, at int) int {
	for at < len(text) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t') {
		at++
	}
	return at
}

// takes passes the byte c if it is next.
func (s *scanner) takes(c byte) bool {
	if s.at = skipSpace(s.text, s.at); s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}

// more reports whether the object or array that is being read has another entry. first is set for its first.
func (s *scanner) more(end byte, first bool) bool {
	if !first && s.takes(',') {
		return true
	}
	if s.takes(end) {
		return false
	}
	if !first {
		s.fail("',' or '" + string(end) + "'")
	}
	return s.fault == ""
}

// key returns the next member's name, with its quotes, and passes the colon.
func (s *scanner) key() string {
	if !s.takes('"') {
		s.fail("a name in double quotes")
		return `""`
	}
	start := s.at - 1
	s.skipString()
	name := s.text[start:s.at]
	if !s.takes(':') {
		s.fail("':'")
		return `""`
	}
	return name
}

// skipString passes a string whose opening quote has been taken.
func (s *scanner) skipString() {
	for text, at := s.text, s.at; ; {
		at = endOfRun(text, at)
		s.at = at
		switch rest := text[at:]; {
		case rest != "" && rest[0] == '"':
			s.at++
			return
		case len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(`"\/bfnrt`, rest[1]) >= 0:
			at += 2
		default:
			_, size := unicodeEscape(rest)
			at += size
			if size == 0 {
				s.fail("a closing quote, or a valid character or escape")
				return
			}
		}
	}
}

// unicodeEscape reads \uXXXX, or two of them that are a pair. Its size is 0 if text starts with neither.
func unicodeEscape(text string) (r rune, size int) {
	unit := func(text string) rune {
		if len(text) >= 6 && text[:2] == `\u` {
			if code, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
				return rune(code)
			}
		}
		return -1
	}
	if r = unit(text); r < 0 {
		return 0, 0
	} else if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if r = utf16.DecodeRune(r, unit(text[6:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

// value returns the text of the next value.
func (s *scanner) value() string {
	s.at = skipSpace(s.text, s.at)
	start, rest := s.at, s.text[s.at:]
	switch {
	case rest == "":
		s.fail("a value")
	case rest[0] == '"':
		s.at++
		s.skipString()
	case rest[0] == '{' || rest[0] == '[':
		s.skipNested(rest[0])
	case rest[0]-'0' <= 9 || rest[0] == '-' && !strings.HasPrefix(rest, "-I"):
		s.skipNumber()
	default:
		// Python writes the last three.
		for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
			if strings.HasPrefix(rest, word) {
				s.at += len(word)
				return word
			}
		}
		s.fail("a value")
	}
	if s.fault != "" {
		return "null"
	}
	return s.text[start:s.at]
}

func (s *scanner) skipNested(open byte) {
	s.depth++
	if s.depth > maxDepth {
		s.fail(fmt.Sprintf("nesting of at most %d levels", maxDepth))
		return
	}
	s.at++
	for first := true; s.more(open+2, first); first = false {
		if open == '{' {
			s.key()
		}
		s.value()
	}
	s.depth--
}

func (s *scanner) skipNumber() {
	text, at := s.text, s.at
	takes := func(a, b byte) bool {
		ok := at < len(text) && (text[at] == a || text[at] == b)
		if ok {
			at++
		}
		return ok
	}
	digits := func() bool {
		start := at
		at = endOfDigits(text, at)
		return at > start
	}
	takes('-', '-')
	ok := (takes('0', '0') || digits()) && (!takes('.', '.') || digits())
	if ok && takes('e', 'E') {
		takes('+', '-')
		ok = digits()
	}
	s.at = at
	if !ok {
		s.fail("a digit")
	}
}

// unquote returns the value of a string that has been checked. If it has escapes, that lives in room.
func unquote(quoted string, room *vector.Vector) string {
	text := quoted[1 : len(quoted)-1]
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := room.Room(len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		plain = append(plain, before...)
		if !found {
			return room.Keep(plain)
		}
		if r, size := unicodeEscape(text[len(before):]); size > 0 {
			plain = utf8.AppendRune(plain, r)
			text = after[size-1:]
		} else {
			plain = append(plain, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, after[0])])
			text = after[1:]
		}
	}
}

// eachEntry calls visit with the members of an object or, with no names, the elements of an array, that has been checked.
func eachEntry(text string, visit func(quotedName, value string)) {
	s := scanner{text: text, at: 1}
	for first := true; s.more(text[0]+2, first); first = false {
		name := ""
		if text[0] == '{' {
			name = s.key()
		}
		visit(name, s.value())
	}
}
