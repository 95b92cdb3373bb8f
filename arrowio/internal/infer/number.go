package infer

import (
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// numberReading is one way to spell numbers, and what the cells would be if it is the right one.
type numberReading struct {
	scalar.Spelling
	hasNumerals bool // cells other than nan and inf
	scale       int  // of the first of those
	steady      bool // all have that scale, in plain digits
	wholeDigits int
	notLong     bool
	notDouble   bool
	hasPoint    bool
	hasGroups   bool
	noIDs       bool
}

func numberReadings(given Given) (readings []numberReading) {
	decimal := given.Decimal
	for _, mark := range []string{".", ","} {
		for _, thousands := range []string{"", ",", ".", " ", "\u00a0", "\u202f", "'", "’"} {
			if thousands != mark && (decimal == "" || decimal == mark) {
				spelling := scalar.Spelling{Exact: true, DecimalComma: mark == ",", Thousands: thousands}
				readings = append(readings, numberReading{Spelling: spelling, steady: true, noIDs: given.KnownNumbers})
			}
		}
	}
	return readings
}

// observeNumber keeps the readings as a number that text fits, and returns what it says of the decimal mark.
func (c *Column) observeNumber(text string) markEvidence {
	if len(c.numbers) == 0 {
		return noMark
	}
	text = c.money.strip(text)
	asWritten := numeralOf(text)
	kept := 0
	for i := range c.numbers {
		reading := &c.numbers[i]
		n := asWritten
		grouped := reading.Thousands != "" && strings.Contains(text, reading.Thousands)
		if grouped || reading.DecimalComma && strings.ContainsAny(text, ".,") {
			n = numeralOf(reading.Plain(text))
		}
		if !n.valid {
			continue
		}
		reading.add(&n)
		reading.hasGroups = reading.hasGroups || grouped
		if kept < i {
			c.numbers[kept] = *reading
		}
		kept++
	}
	c.numbers = c.numbers[:kept]
	return markEvidenceOf(text)
}

// numeral is one cell under one reading.
type numeral struct {
	scalar.Numeral
	valid            bool
	special          bool // nan or inf
	isLong, isDouble bool
}

func numeralOf(plain string) (n numeral) {
	exact := scalar.Spelling{Exact: true}
	n.Numeral, n.valid = scalar.ParseNumeral(plain)
	if n.valid && !n.Scientific && len(n.Whole)+len(n.Fraction) <= exactDigits {
		n.isLong, n.isDouble = n.IsWhole(), true
	} else {
		_, n.isLong = exact.ParseLong(plain)
		_, n.isDouble = exact.ParseDouble(plain, 64)
		n.special = !n.valid && n.isDouble
	}
	// "3." is an ordinal more often than a number.
	n.valid = n.special || n.valid && !n.IsCode() && (!n.Point || n.Fraction != "")
	return n
}

func (r *numberReading) add(n *numeral) {
	if !n.special && !r.hasNumerals {
		r.hasNumerals = true
		r.scale = len(n.Fraction)
	}
	r.steady = r.steady && !n.special && !n.Scientific && len(n.Fraction) == r.scale
	r.wholeDigits = max(r.wholeDigits, len(n.Whole))
	r.notLong = r.notLong || !n.isLong
	r.notDouble = r.notDouble || !n.isDouble
	r.hasPoint = r.hasPoint || n.Point
}

// typ returns the type that holds every cell unchanged, or string.
func (r numberReading) typ() types.Type {
	switch digits := r.wholeDigits + r.scale; {
	case !r.hasNumerals:
		return types.String
	case !r.notLong:
		return types.Long
	case r.steady && r.scale == 0 && !r.noIDs: // ids, too long for a long
		return types.String
	case r.steady && digits <= 18:
		return types.Decimal(18, r.scale)
	case r.steady && digits <= types.MaxPrecision:
		return types.Decimal(types.MaxPrecision, r.scale)
	case !r.notDouble:
		return types.Double
	}
	return types.String
}

// viable reports whether the reading gives numbers, and uses any separator that it names.
func (r numberReading) viable() bool { return r.typ().IsNumber() && (r.Thousands == "" || r.hasGroups) }

// showsMark reports whether the reading says which decimal mark the file uses.
func (r numberReading) showsMark() bool {
	return r.hasPoint || r.Thousands == "," || r.Thousands == "."
}

// marksInFile is what a column's cells in one file say of its decimal mark.
type marksInFile struct {
	either cell // the first that reads both ways
	shown  bool // one reads only one way
}

func (c *Column) marksOf(file string) *marksInFile {
	if c.marks == nil {
		c.marks = map[string]*marksInFile{}
	}
	if c.marks[file] == nil {
		c.marks[file] = new(marksInFile)
	}
	return c.marks[file]
}

// markEvidence is what one number says of its file's decimal mark.
type markEvidence uint8

const (
	noMark     markEvidence = iota
	eitherMark              // its one mark may be decimal or set off thousands, as in 1.500 or 12,500
	shownMark
)

func markEvidenceOf(number string) markEvidence {
	number = strings.TrimLeft(number, "+-")
	switch at := strings.IndexAny(number, ".,"); {
	case at < 0:
		return noMark
	case at <= 3 && len(number) == at+4 && number[0] != '0' && isDigits(number[:at]) && isDigits(number[at+1:]):
		return eitherMark
	}
	return shownMark
}

// unsupported returns a cell that would be read as thousands, though nothing in its own file says that it is.
func (c *Column) unsupported(thousands string) (first cell) {
	for _, file := range c.marks {
		if !file.shown && strings.Contains(file.either.text, thousands) && (!first.seen || file.either.position < first.position) {
			first = file.either
		}
	}
	return first
}
