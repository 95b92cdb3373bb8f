package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
)

// shape is what a cell looks like by itself, whether or not a reading fits it.
type shape uint8

const (
	word      shape = iota
	number          // 12, -1,234.5 or 1e9
	code            // 007, +4412, 09:05 or too many digits for a long: at one width, these sort rightly as text
	decorated       // 45%, <0.5, 12 kg or $3
	moment          // a date or a time, in any spelling
	shapeKinds
)

// shapeCounts counts the shapes of a column's cells, so that text which is nearly numbers or times is known as such.
type shapeCounts struct {
	counts [shapeKinds]int
	first  [shapeKinds]cell
	// width is that of all cells, or -1 if they differ.
	width int
	// hasCode and hasMarks are set if a cell looks like a code, and if one has what no code does.
	hasCode, hasMarks bool
}

func (c *shapeCounts) add(text string) shape {
	s := shapeOfCell(text)
	c.counts[s]++
	if c.width == 0 {
		c.width = len(text)
	} else if c.width != len(text) {
		c.width = -1
	}
	if c.width > 0 {
		c.hasCode = c.hasCode || s == code || s != number && strings.ContainsAny(text, digits)
		c.hasMarks = c.hasMarks || s != code && s != word && strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	return s
}

// areCodes reports whether all cells are codes of one width, which are just text.
func (c *shapeCounts) areCodes() bool { return c.width > 0 && c.hasCode && !c.hasMarks }

// isWords reports whether the cells so far are so plainly text that no more are worth a look.
func (c *shapeCounts) isWords() bool {
	const enough = 1000
	return c.counts[word] > enough+4*(c.counts[number]+c.counts[code]+c.counts[decorated]+c.counts[moment])
}

// isNear reports whether most cells are numbers or times, or decorate one.
func (c *shapeCounts) isNear() bool {
	return c.counts[number]+c.counts[code]+c.counts[decorated]+c.counts[moment] > c.counts[word]
}

const digits = "0123456789"

func shapeOfCell(text string) shape {
	const longest = 80
	if len(text) > longest {
		return word
	}
	first := strings.IndexAny(text, digits)
	if first < 0 {
		return word
	}
	end := first + len(text[first:]) - len(strings.TrimLeft(text[first:], digits+".,'’\u00a0\u202f"))
	before := text[:first]
	body := text[first:end]
	after := text[end:]
	for len(after) >= 4 && after[0] == ' ' && isDigits(after[1:4]) { // 1 234 567
		after = strings.TrimLeft(after[4:], digits+".,")
	}
	isPlain := isDigits(body) && after == ""
	switch {
	case isPlain && (before == "+" || before == "" && (len(body) > 1 && body[0] == '0' || len(body) > 18)):
		return code
	case len(text) == len("hh:mm") && text[2] == ':' && isDigits(text[:2]) && isDigits(text[3:]):
		return code
	case isMoment(text):
		return moment
	case !isGrouped(body):
		return word
	case strings.Trim(before, "+-.") == "" && (after == "" || isExponent(after)):
		return number
	case isPrefix(before) && isSuffix(after):
		return decorated
	}
	return word
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return text != ""
}

func isExponent(text string) bool {
	return text[0]|0x20 == 'e' && isDigits(strings.TrimLeft(text[1:], "+-"))
}

// isGrouped tells a number from a version, an address or a list: all marks but its last set off two or three digits.
func isGrouped(body string) bool {
	groups := strings.FieldsFunc(body, func(r rune) bool { return r < '0' || r > '9' })
	if len(groups) <= 2 {
		return true
	}
	// 10.200.100.250 is an address, and in 1.200.5 the last mark would differ from the others.
	inner, last := groups[1:len(groups)-1], groups[len(groups)-1]
	sameMarks := strings.Trim(body, digits+".") == "" || strings.Trim(body, digits+",") == ""
	return len(inner[len(inner)-1]) >= 2 && !slices.ContainsFunc(inner, func(group string) bool { return len(group) < 2 || len(group) > 3 }) &&
		(!sameMarks || len(last) == 3 && (len(groups) != 4 || strings.Contains(body, ",")))
}

var currencyCodes = strings.Fields("USD EUR GBP JPY CHF CAD AUD CNY INR SEK NOK DKK PLN BRL MXN US R A C kr Rs")

func isPrefix(text string) bool {
	rest := strings.TrimFunc(text, func(r rune) bool {
		return strings.ContainsRune("<>=≤≥~≈±+-−(. \u00a0", r) || unicode.Is(unicode.Sc, r)
	})
	return rest == "" || slices.Contains(currencyCodes, rest) && (len(rest) == 3 || len(rest) < len(text) && !strings.HasSuffix(text, "-"))
}

// isSuffix reports whether text is a unit, such as % or km/h, or a mark.
func isSuffix(text string) bool {
	const longestUnit = 8
	unit := strings.Trim(text, "+*) \u00a0")
	return unit == "-" || utf8.RuneCountInString(unit) <= longestUnit && !strings.ContainsFunc(unit, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) && !strings.ContainsRune(`%‰°/²³."`, r)
	})
}

var (
	numericMoment = sync.OnceValue(func() *regexp.Regexp {
		const clock = `\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([AaPp]\.?[Mm]\.?)? ?([A-Z]{1,5}|[+-]\d\d:?(\d\d)?)?`
		const date = `\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d?/\d{4}`
		return regexp.MustCompile(`^((` + date + `)(,?[ T]` + clock + `)?|` + clock + `)$`)
	})
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dateWords  = strings.Fields("monday tuesday wednesday thursday friday saturday sunday st nd rd th of at the am pm utc gmt t z")
)

func isMoment(text string) bool {
	hasMonth := false
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		starts := func(whole string) bool {
			return len(name) >= min(3, len(whole)) && len(name) <= len(whole) && strings.EqualFold(whole[:len(name)], name)
		}
		switch {
		case slices.ContainsFunc(monthNames, starts):
			hasMonth = true
		case !slices.ContainsFunc(dateWords, starts) && (!hasMonth || len(name) > 4 || name != strings.ToUpper(name)): // a zone
			return text[0]-'0' <= 9 && strings.Contains(text, ":") && numericMoment().MatchString(text)
		}
	}
	if hasMonth || text[0]-'0' > 9 {
		return hasMonth
	}
	isTimeLike := strings.ContainsAny(text, ":/") || strings.Count(text, "-") >= 2 || strings.Count(text, ".") == 2
	return isTimeLike && numericMoment().MatchString(text)
}

// textError returns the error for ordering, comparing or computing with a column that stays text, or nil if it is plain text.
func (c *Column) textError(name string, evidence *Evidence) *diag.Error {
	const keep = "to use the text, cast it to string"
	counts, first := &c.shapes.counts, &c.shapes.first
	odd := first[word]
	if c.placeholder.seen && (!odd.seen || c.placeholder.position < odd.position) {
		odd = c.placeholder
	}
	var hint string
	switch {
	case c.shapes.areCodes():
		return nil
	case c.placeholder.seen && (c.hasReading() || c.values == 0 && evidence.Sampled), c.shapes.isNear() && odd.seen:
		hint = fmt.Sprintf("to read that as NULL, use WITH (null = (%s)); %s", c.nullsWith(odd.text), keep)
	case !c.shapes.isNear():
		return nil
	case counts[decorated] > 0:
		odd = first[decorated]
		hint = fmt.Sprintf("take off what is no part of the number, as in replace(%s, %s, '')::double; %s", diag.Name(name), diag.Literal(decorationOf(odd.text)), keep)
	case counts[code] > 0:
		odd = first[code]
		hint = fmt.Sprintf("to use the numbers, write CAST(%s AS double); %s", diag.Name(name), keep)
	case counts[moment] > 0:
		odd = cmp.Or(c.conflict, first[moment])
		hint = "name its spelling with date_format or timestamp_format, or if it has several, read each, as in coalesce(try_strptime(x, '%d.%m.%Y'), strptime(x, '%Y-%m-%d')); " + keep
	default:
		odd = cmp.Or(c.inexact, c.conflict, first[number])
		hint = fmt.Sprintf("to use the nearest numbers, write CAST(%s AS double); %s", diag.Name(name), keep)
	}
	err := diag.New(diag.ErrQuery, "%s is text, and would not sort, compare or compute as its values should, because %s has %s in it", name, odd.place, diag.Quote(odd.text))
	err.Hint = hint
	err.Provisional = evidence.Sampled
	return err
}

// decorationOf returns what follows a number, or else what precedes it and its sign. With only that taken off, a cell
// that has another unit or a thousands separator still fails its cast, and is not misread.
func decorationOf(text string) string {
	after := text[strings.LastIndexAny(text, digits)+1:]
	before := text[:max(0, strings.IndexAny(text, digits))]
	return cmp.Or(after, strings.TrimRight(before, "+-"))
}

// nullsWith spells the list of the null option with one more text.
func (c *Column) nullsWith(text string) string {
	var spelt []string
	for _, null := range append(slices.Clone(c.given.Nulls), text) {
		spelt = append(spelt, diag.Literal(null))
	}
	return strings.Join(spelt, ", ")
}
