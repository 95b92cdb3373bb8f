package scalar

import (
	"slices"
	"strconv"
	"strings"
)

// JSONPath leads to parts of a JSON value. It is written in one of three ways:
//
//	$.a."b c"[0][#-1]   steps from the root, with the wildcards .* and [*], and .. or .** for any depth
//	/a/0                a JSON pointer (RFC 6901)
//	a                   one key
type JSONPath struct {
	steps       []pathStep
	found, next []string // working memory
}

type pathStep struct {
	kind  stepKind
	key   string
	index int64 // from the end if it is negative
}

type stepKind uint8

const (
	byKey stepKind = iota
	byIndex
	byKeyOrIndex
	nowhere
	everyMember
	everyElement
	anyDepth
)

// SetIndex makes p the path to an array's element.
func (p *JSONPath) SetIndex(index int64) {
	p.steps = append(p.steps[:0], pathStep{kind: byIndex, index: index})
}

// Parse makes p the path that text spells. If it spells none, it returns the rest from where it goes wrong.
func (p *JSONPath) Parse(text string) (rest string, ok bool) {
	p.steps = p.steps[:0]
	switch {
	case text == "":
	case text == "*":
		p.steps = append(p.steps, pathStep{kind: everyMember})
	case text[0] == '/':
		for token := range strings.SplitSeq(text[1:], "/") {
			p.steps = append(p.steps, pointerStep(token))
		}
	case text[0] == '$':
		return p.parseSteps(text[1:])
	default:
		p.steps = append(p.steps, pathStep{key: text})
	}
	return "", true
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func pointerStep(token string) pathStep {
	if index, ok := parseIndex(token); ok && (token[0] != '0' || token == "0") {
		return pathStep{kind: byKeyOrIndex, key: token, index: index}
	}
	if strings.Contains(token, "~") {
		token = pointerEscapes.Replace(token)
	}
	return pathStep{key: token}
}

func parseIndex(digits string) (index int64, ok bool) {
	if digits == "" || digits[0]-'0' > 9 {
		return 0, false
	}
	index, err := strconv.ParseInt(digits, 10, 64)
	return index, err == nil
}

func (p *JSONPath) parseSteps(text string) (rest string, ok bool) {
	for text != "" {
		var step pathStep
		switch text[0] {
		case '.':
			step, rest, ok = cutKeyStep(text[1:])
		case '[':
			step, rest, ok = cutIndexStep(text[1:])
		default:
			return text, false
		}
		// Each further descent would multiply the matches by the depth.
		if !ok || step.kind == anyDepth && slices.Contains(p.steps, step) {
			return text, false
		}
		p.steps = append(p.steps, step)
		text = rest
	}
	return "", true
}

// cutKeyStep reads what follows a dot.
func cutKeyStep(text string) (step pathStep, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, ".["):
		return pathStep{kind: anyDepth}, text[1:], true
	case strings.HasPrefix(text, "."):
		return pathStep{kind: anyDepth}, text, true
	case strings.HasPrefix(text, "**"):
		return pathStep{kind: anyDepth}, text[2:], true
	case strings.HasPrefix(text, "*"):
		return pathStep{kind: everyMember}, text[1:], true
	case strings.HasPrefix(text, `"`):
		return cutQuotedKey(text[1:])
	}
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	return pathStep{key: text[:end]}, text[end:], end > 0
}

var keyEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

func cutQuotedKey(text string) (step pathStep, rest string, ok bool) {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			if step.key = text[:at]; strings.Contains(step.key, `\`) {
				step.key = keyEscapes.Replace(step.key)
			}
			return step, text[at+1:], at > 0
		}
	}
	return step, "", false
}

// cutIndexStep reads what follows an opening bracket.
func cutIndexStep(text string) (step pathStep, rest string, ok bool) {
	inner, rest, closed := strings.Cut(text, "]")
	switch inner {
	case "*":
		return pathStep{kind: everyElement}, rest, closed
	case "#": // the place after the last
		return pathStep{kind: nowhere}, rest, closed
	}
	digits, fromEnd := strings.CutPrefix(inner, "#-")
	if !fromEnd {
		digits, fromEnd = strings.CutPrefix(inner, "-")
	}
	index, ok := parseIndex(digits)
	if fromEnd {
		index = -index
	}
	return pathStep{kind: byIndex, index: index}, rest, ok && closed
}

// HasWildcard reports whether p may lead to several values.
func (p *JSONPath) HasWildcard() bool {
	return slices.ContainsFunc(p.steps, func(step pathStep) bool { return step.kind >= everyMember })
}

// Find returns the part of a value that a path with no wildcard leads to, or "".
func (p *JSONPath) Find(value string) string {
	if len(p.steps) == 0 {
		return value
	}
	tail := value
	for i := 0; i < len(p.steps) && tail != ""; i++ {
		tail = p.steps[i].seek(tail)
	}
	return valueAt(tail)
}

// seek goes from the tail of a value to that of its part, or "".
func (s *pathStep) seek(tail string) string {
	switch {
	case tail[0] == '{' && (s.kind == byKey || s.kind == byKeyOrIndex):
		return seekMember(tail, s.key)
	case tail[0] == '[' && (s.kind == byIndex || s.kind == byKeyOrIndex):
		return seekElement(tail, s.index)
	}
	return ""
}

// FindAll returns all the parts of a value that p leads to. They are valid until the next call.
func (p *JSONPath) FindAll(value string) []string {
	p.found = append(p.found[:0], value)
	for i := range p.steps {
		p.next = p.next[:0]
		for _, value := range p.found {
			p.next = p.steps[i].appendMatches(p.next, value, i == len(p.steps)-1)
		}
		p.found, p.next = p.next, p.found
	}
	return p.found
}

func (s *pathStep) appendMatches(matches []string, value string, isLast bool) []string {
	switch {
	case s.kind == anyDepth: // breadth first
		start := len(matches)
		matches = append(matches, value)
		for i := start; i < len(matches); i++ {
			matches = appendEntries(matches, matches[i])
		}
		if isLast {
			return slices.Delete(matches, start, start+1)
		}
	case s.kind == everyMember && value[0] == '{', s.kind == everyElement && value[0] == '[':
		return appendEntries(matches, value)
	default:
		if part := valueAt(s.seek(value)); part != "" {
			return append(matches, part)
		}
	}
	return matches
}

func appendEntries(values []string, container string) []string {
	for _, value := range JSONEntries(container) {
		values = append(values, value)
	}
	return values
}
