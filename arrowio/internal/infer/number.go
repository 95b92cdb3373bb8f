package infer

import (
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// numberReading is one way to spell numbers, and what the cells would be if it is the right one.
type numberReading struct {
	scalar.Spelling
	numerals    int  // cells other than nan and inf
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

// observeNumber keeps the readings that text fits.
func (c *Column) observeNumber(text string) {
	if len(c.numbers) == 0 {
		return
	}
	var shared *numberShape // of text that has no separator, and so is the same in every reading
	if len(c.numbers) > 1 && strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789") == "" {
		shape := shapeOf(text)
		shared = &shape
	}
	kept := 0
	for i := range c.numbers {
		reading, shape := &c.numbers[i], shared
		if shape == nil {
			own := shapeOf(reading.Plain(text))
			own.grouped = reading.Thousands != "" && strings.Contains(text, reading.Thousands)
			shape = &own
		}
		if !shape.valid {
			continue
		}
		reading.add(shape)
		if kept < i {
			c.numbers[kept] = *reading
		}
		kept++
	}
	c.numbers = c.numbers[:kept]
}

// numberShape is one cell under one reading.
type numberShape struct {
	scalar.Numeral
	valid, special   bool
	isLong, isDouble bool
	grouped          bool
}

func shapeOf(plain string) (shape numberShape) {
	exact := scalar.Spelling{Exact: true}
	shape.Numeral, shape.valid = scalar.ParseNumeral(plain)
	if shape.valid && !shape.Scientific && len(shape.Whole)+len(shape.Fraction) <= 15 {
		shape.isLong, shape.isDouble = shape.IsWhole(), true
	} else {
		_, shape.isLong = exact.ParseLong(plain)
		_, shape.isDouble = exact.ParseDouble(plain, 64)
		shape.special = !shape.valid && shape.isDouble
	}
	// "3." is an ordinal more often than a number.
	shape.valid = shape.special || shape.valid && !shape.IsCode() && (!shape.Point || shape.Fraction != "")
	return shape
}

func (r *numberReading) add(shape *numberShape) {
	if !shape.special {
		r.numerals++
		if r.numerals == 1 {
			r.scale = len(shape.Fraction)
		}
	}
	r.steady = r.steady && !shape.special && !shape.Scientific && len(shape.Fraction) == r.scale
	r.wholeDigits = max(r.wholeDigits, len(shape.Whole))
	r.notLong, r.notDouble = r.notLong || !shape.isLong, r.notDouble || !shape.isDouble
	r.hasPoint, r.hasGroups = r.hasPoint || shape.Point, r.hasGroups || shape.grouped
}

// typ returns the type that holds every cell unchanged, or string.
func (r numberReading) typ() types.Type {
	switch digits := r.wholeDigits + r.scale; {
	case r.numerals == 0:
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

// isEither reports whether a number's one mark may be decimal or set off thousands, as in 1.500 or 12,500.
func isEither(number string) bool {
	number = strings.TrimLeft(number, "+-")
	at := strings.IndexAny(number, ".,")
	return at >= 1 && at <= 3 && len(number) == at+4 && number[0] != '0' && strings.Trim(number[:at]+number[at+1:], "0123456789") == ""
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
