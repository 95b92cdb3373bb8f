package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// interpret gives a cell its value, and reports whether it has one.
func (p *parser) interpret(s *rawCell, c *cell) (filled bool, err error) {
	isText := s.typ == "str" || s.typ == "inlineStr"
	if !s.hasValue || s.value == "" && !isText {
		c.kind = uncomputedCell
		return s.isFormula, nil
	}
	switch s.typ {
	case "", "n":
		return true, p.number(s, c)
	case "s":
		return true, p.sharedText(s.value, c)
	case "str", "inlineStr":
		c.setText(s.value)
		return s.value != "" || !s.isFormula, nil // which is how a formula gives nothing
	case "b":
		truth, ok := scalar.Spelling{}.ParseBool(s.value)
		c.kind, c.bits = boolCell, truth
		if !ok {
			return false, fmt.Errorf("%s is no boolean", diag.Quote(s.value))
		}
	case "e":
		c.kind, c.text = errorCell, s.value
	case "d":
		c.setISOTime(s.value, p.shown(s.style))
	default:
		return false, fmt.Errorf("it has the unknown type %s", diag.Quote(s.typ))
	}
	return true, nil
}

func (p *parser) shown(style int64) shownAs {
	if style < int64(len(p.book.styles)) {
		return p.book.styles[style]
	}
	return asNumber
}

func (c *cell) setText(text string) {
	c.kind, c.text = textCell, text
	if text == "" || isSpace(text[0]) && strings.TrimSpace(text) == "" {
		c.kind = blankCell
	}
}

func (p *parser) sharedText(number string, c *cell) error {
	index, rest := cutDigits(strings.TrimSpace(number))
	if rest != "" {
		return fmt.Errorf("%s is not the number of a text", diag.Quote(number))
	}
	if held := p.book.shared.held; index < int64(len(held)) {
		c.setText(held[index])
		return nil
	}
	text, err := p.book.shared.spilled(int(min(index, math.MaxInt32)), &p.cache)
	c.setText(text)
	return err
}

func (p *parser) number(s *rawCell, c *cell) error {
	whole, rest := cutDigits(s.value)
	c.kind, c.bits = wholeCell, whole
	if rest != "" && !c.setNumber(s.value) {
		return fmt.Errorf("%s is no number", diag.Quote(s.value))
	}
	if shown := p.shown(s.style); shown != asNumber {
		if kind, micros, ok := p.book.calendar.value(c.float(), shown); ok {
			c.kind, c.bits = kind, micros
		}
	}
	return nil
}

func (c *cell) setNumber(text string) bool {
	const exactWholes = 1 << 53
	text = strings.TrimSpace(text)
	number, ok := scalar.Spelling{}.ParseDouble(text, 64)
	if !ok { // it may have more digits than a double, which is all that a spreadsheet reads
		var err error
		if number, err = strconv.ParseFloat(text, 64); err != nil {
			return false
		}
	}
	c.kind, c.bits = fractionCell, int64(math.Float64bits(number))
	if math.Abs(number) >= exactWholes {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			c.kind, c.bits = wholeCell, whole
		}
	} else if number == math.Trunc(number) {
		c.kind, c.bits = wholeCell, int64(number)
	}
	return true
}

// setISOTime reads a date as strict workbooks spell it. Anything else stays text.
func (c *cell) setISOTime(text string, shown shownAs) {
	var plain scalar.Spelling
	local := strings.TrimSuffix(text, "Z")
	if micros, ok := plain.ParseTime(local, types.KindTimestamp); ok {
		c.kind, c.bits = timestampCell, micros
		if micros%scalar.Day == 0 && shown&asClock == 0 {
			c.kind = dateCell
		}
	} else if micros, ok := plain.ParseClock(strings.TrimPrefix(local, "T")); ok {
		c.kind, c.bits = clockCell, micros
	} else {
		c.setText(text)
	}
}
