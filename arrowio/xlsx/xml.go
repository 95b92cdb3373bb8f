package xlsx

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pql/pql/internal/vector"
)

var errMalformed = errors.New("its XML is malformed")

// scanner reads the elements of some XML without a copy. It keeps its first fault, and is then at its end.
type scanner struct {
	text string
	at   int
	err  error
}

// tag is the start or the end of an element. The zero tag is the end of the text.
type tag struct {
	name           string // without its prefix
	attributes     string
	isEnd, isEmpty bool
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.text)
}

// skipPast returns what comes before a mark, and moves past that.
func (s *scanner) skipPast(mark string) string {
	before, _, found := strings.Cut(s.text[s.at:], mark)
	s.at += len(before) + len(mark)
	if !found {
		s.fail(errMalformed)
	}
	return before
}

// skipAside passes over a comment or an instruction, if one is next.
func (s *scanner) skipAside() bool {
	switch rest := s.text[s.at:]; {
	case strings.HasPrefix(rest, "<!--"):
		s.skipPast("-->")
	case strings.HasPrefix(rest, "<?"):
		s.skipPast("?>")
	default:
		return false
	}
	return true
}

func isSpace(c byte) bool { return c <= ' ' }

// next returns the next tag.
func (s *scanner) next() (t tag) {
	for {
		offset := strings.IndexByte(s.text[s.at:], '<')
		if offset < 0 {
			s.at = len(s.text)
			return t
		}
		s.at += offset
		if !s.skipAside() {
			break
		}
	}
	text, at := s.text, s.at+1
	t.isEnd = at < len(text) && text[at] == '/'
	if t.isEnd {
		at++
	}
	start := at
	for ; at < len(text) && !isSpace(text[at]) && text[at] != '>' && text[at] != '/'; at++ {
		if text[at] == ':' {
			start = at + 1
		}
	}
	t.name = text[start:at]
	start = at
	var quote byte
	for ; at < len(text) && (quote != 0 || text[at] != '>'); at++ {
		if c := text[at]; c == quote {
			quote = 0
		} else if quote == 0 && (c == '"' || c == '\'') {
			quote = c
		}
	}
	if at == len(text) || t.name == "" {
		s.fail(errMalformed)
		return tag{}
	}
	t.attributes = text[start:at]
	t.isEmpty = text[at-1] == '/'
	s.at = at + 1
	return t
}

// child returns the next element within parent, or false at its end. The caller reads or skips each.
func (s *scanner) child(parent tag) (_ tag, found bool) {
	if parent.isEmpty {
		return tag{}, false
	}
	t := s.next()
	if t.name == "" || t.isEnd && t.name != parent.name {
		s.fail(errMalformed)
	}
	return t, s.err == nil && !t.isEnd
}

// skip passes over what an element holds.
func (s *scanner) skip(element tag) {
	for depth := 1; depth > 0 && !element.isEmpty && s.err == nil; {
		switch t := s.next(); {
		case t.name == "":
			s.fail(errMalformed)
		case t.isEnd:
			depth--
		case !t.isEmpty:
			depth++
		}
	}
}

// attribute returns the value of one, or "".
func (t tag) attribute(name string) string {
	for rest := t.attributes; ; {
		key, value, _ := strings.Cut(rest, "=")
		if value = strings.TrimSpace(value); value == "" {
			return ""
		}
		value, rest, _ = strings.Cut(value[1:], value[:1])
		if strings.TrimSpace(key) == name {
			return value
		}
	}
}

// content returns the text of an element that has no others within it.
func (s *scanner) content(element tag) string {
	const dataStart = "<![CDATA["
	var room [1]string
	parts := room[:0]
	for !element.isEmpty && s.err == nil {
		part := s.skipPast("<")
		parts = append(parts, s.unescape(part))
		if s.err != nil {
			break
		}
		s.at--
		if strings.HasPrefix(s.text[s.at:], dataStart) {
			s.at += len(dataStart)
			parts = append(parts, s.skipPast("]]>"))
		} else if !s.skipAside() {
			break
		}
	}
	if _, found := s.child(element); found {
		s.fail(errMalformed)
	}
	return s.checked(strings.Join(parts, ""))
}

func (s *scanner) checked(text string) string {
	if !vector.IsASCII(text) && !utf8.ValidString(text) {
		s.fail(errors.New("its text is not valid UTF-8"))
	}
	return text
}

// unescape undoes XML's entities and its line ends.
func (s *scanner) unescape(text string) string {
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	var plain []byte
	for {
		before, rest, found := strings.Cut(text, "&")
		if !found && plain == nil {
			return text
		}
		plain = append(plain, before...)
		if !found {
			return vector.Borrow(plain)
		}
		var name string
		name, text, found = strings.Cut(rest, ";")
		character, known := entity(name)
		if !found || !known {
			s.fail(errMalformed)
			return ""
		}
		plain = utf8.AppendRune(plain, character)
	}
}

func entity(name string) (_ rune, known bool) {
	switch name {
	case "amp":
		return '&', true
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, isNumber := strings.CutPrefix(name, "#")
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 31)
	return rune(code), isNumber && err == nil && utf8.ValidRune(rune(code))
}

// richText joins the runs of a shared or inline string, without any guide to its pronunciation.
func (s *scanner) richText(element tag) string {
	var room [1]string
	runs := room[:0]
	for t, found := s.child(element); found; t, found = s.child(element) {
		switch {
		case t.name == "t":
			runs = append(runs, unescapeUnits(s.content(t)))
		case t.name == "r" && element.name != "r":
			runs = append(runs, s.richText(t))
		default:
			s.skip(t)
		}
	}
	return strings.Join(runs, "")
}

// escapeBytes is the length of _x000D_, which is how a workbook spells a unit of UTF-16 that XML cannot hold.
const escapeBytes = 7

func escapedUnit(text string) (_ rune, found bool) {
	if len(text) < escapeBytes || text[:2] != "_x" || text[escapeBytes-1] != '_' {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:escapeBytes-1], 16, 16)
	return rune(unit), err == nil
}

func unescapeUnits(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var plain []byte
	for text != "" {
		unit, found := escapedUnit(text)
		if !found {
			plain, text = append(plain, text[0]), text[1:]
			continue
		}
		text = text[escapeBytes:]
		if second, found := escapedUnit(text); found && utf16.IsSurrogate(unit) {
			unit = utf16.DecodeRune(unit, second)
			text = text[escapeBytes:]
		}
		plain = utf8.AppendRune(plain, unit)
	}
	return vector.Borrow(plain)
}
