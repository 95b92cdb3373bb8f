package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Script is the text that spans point into.
type Script struct {
	Name string
	Text string
}

// Span is a range of bytes in a script. The zero Span is nowhere.
type Span struct {
	Script     *Script
	Start, End int
}

// SpanOf returns the span of all of a text.
func SpanOf(name, text string) Span { return Span{&Script{name, text}, 0, len(text)} }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span {
	if s.Script == last.Script {
		s.End = max(s.End, last.End)
	}
	return s
}

// Text returns the part of the script that s covers.
func (s Span) Text() string {
	if s.Script == nil {
		return ""
	}
	return s.Script.Text[s.Start:s.End]
}

// Position returns the line and column of the span's start, both from 1.
func (s Span) Position() (line, column int) {
	if s.Script == nil {
		return 0, 0
	}
	before := s.Script.Text[:s.Start]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

// String returns name:line:column.
func (s Span) String() string {
	if s.Script == nil {
		return ""
	}
	line, column := s.Position()
	return fmt.Sprintf("%s:%d:%d", s.Script.Name, line, column)
}

// shownAround is how many characters of a long line are shown before, in and after a span.
const shownAround = 70

func (s Span) underline() string {
	if s.Script == nil {
		return ""
	}
	text := s.Script.Text
	before := text[strings.LastIndexByte(text[:s.Start], '\n')+1 : s.Start]
	rest, _, _ := strings.Cut(text[s.Start:], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	end := min(s.End-s.Start, len(rest))
	inside, after := Clip(rest[:end], shownAround), Clip(rest[end:], shownAround)
	if runes := []rune(before); len(runes) > shownAround {
		before = "…" + string(runes[len(runes)-shownAround:])
	}
	show := func(part string) string { return Printable(strings.ReplaceAll(part, "\t", "  ")) }
	before, inside, after = show(before), show(inside), show(after)
	return fmt.Sprintf("  %s%s%s\n  %s%s\n", before, inside, after,
		strings.Repeat(" ", columns(before)), strings.Repeat("^", max(1, columns(inside))))
}

func columns(text string) int {
	total := 0
	for _, r := range text {
		total++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			total++
		}
	}
	return total
}
