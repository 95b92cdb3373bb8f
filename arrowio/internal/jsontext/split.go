package jsontext

import (
	"strings"
)

// framing is how a file holds its rows.
type framing uint8

const (
	asLines    framing = iota // each on a line
	asSequence                // one after another, over any lines
	asArray
)

// rowSpan is where a row is in a text.
type rowSpan struct{ start, end uint32 }

// splitter finds rows. It follows only brackets and strings; the scanner checks the rest.
type splitter struct {
	text  string
	rows  []rowSpan
	fault string // about what follows the rows
	size  int
}

func (s *splitter) split(of framing, text string, final bool) {
	*s = splitter{text: text, rows: s.rows[:0]}
	if of == asLines {
		s.splitLines(final)
		return
	}
	for {
		start := skipSpace(text, s.size)
		switch {
		case start == len(text):
			s.size = start
			if final && of == asArray {
				s.fault = "the array is cut short"
			}
			return
		case of == asArray && text[start] == ']':
			// The bracket belongs to the last morsel, which is how that knows that the array is whole.
			if rest := skipSpace(text, start+1); rest < len(text) {
				s.size, s.fault = rest, "there is more after the end of the array"
			} else if final {
				s.size = rest
			}
			return
		}
		end := endOfNested(text, start)
		next := skipSpace(text, end)
		switch {
		case end == start:
			s.size, s.fault = start, "expected an object, but found '"+text[start:start+1]+"'"
			return
		case end > len(text) || of == asArray && next == len(text):
			if final {
				s.size, s.fault = start, "the file is cut short"
			}
			return
		case of == asSequence:
			next = end
		case text[next] == ',':
			next++
		case text[next] != ']':
			s.size, s.fault = next, "expected ',' or ']' after a row"
			return
		}
		s.rows = append(s.rows, rowSpan{uint32(start), uint32(end)})
		s.size = next
	}
}

func (s *splitter) splitLines(final bool) {
	hasReturns := strings.Contains(s.text, "\r")
	for s.size < len(s.text) {
		line, _, whole := strings.Cut(s.text[s.size:], "\n")
		end := s.size + len(line)
		if hasReturns {
			s.splitReturns(end)
		}
		if !whole && !final {
			return
		}
		s.addLine(end - s.size)
	}
}

// splitReturns takes the rows before end that a return alone ends. It does so only between two objects:
// elsewhere it is JSON's white space.
func (s *splitter) splitReturns(end int) {
	for at := s.size; ; {
		length := strings.IndexByte(s.text[at:end], '\r')
		if length < 0 {
			return
		}
		before := s.text[s.size : at+length]
		at = skipSpace(s.text[:end], at+length)
		if at < end && s.text[at] == '{' && strings.HasSuffix(strings.TrimRight(before, " \t"), "}") {
			s.addLine(len(before))
		}
	}
}

func (s *splitter) addLine(length int) {
	end := s.size + length
	if start := skipSpace(s.text[:end], s.size); start < end {
		s.rows = append(s.rows, rowSpan{uint32(start), uint32(end)})
	}
	s.size = min(end+1, len(s.text))
}

// endOfNested returns where the object at start ends: start if there is none, and past the text if it is open.
func endOfNested(text string, start int) int {
	if text[start] != '{' {
		return start
	}
	for at, depth := start, 0; at < len(text); at++ {
		switch text[at] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return at + 1
			}
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		}
	}
	return len(text) + 1
}
