// Package infer finds the type and spelling of a column from its text.
//
// A column starts with every reading that PQL knows, and each cell removes those that it does not fit.
// So the result does not depend on the order of the cells, and nothing is chosen while two readings
// that give different values are left. 1,250 is 1250 or 1.25: a later 3,5 leaves the decimal comma,
// and a later 1,250.5 the thousands separator. With neither, the column is an error that asks which.
package infer

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Column is what a column's cells have shown so far.
type Column struct {
	values            int  // cells that are neither NULL, blank nor placeholders
	blanks            bool // a cell was blank, but no NULL
	notBool, notClock bool
	numbers           []numberReading
	times             []timeReading
	money             money
	shapes            shapeCounts

	// The first of each: a conflict left no reading, and no double holds an inexact number.
	placeholder, example, conflict, inexact cell

	marks    map[string]*marksInFile
	patterns map[string]cellFacts
	given    Given
}

// Given is what options say about a file's spelling.
type Given struct {
	Decimal         string // ".", "," or "" if it is to be found
	Date, Timestamp *scalar.Layout
	// Nulls are the texts that mean NULL. In quotes they do so only in a column that is not text.
	Nulls []string
	// KnownNumbers is set if cells are no ids, however long, as the numbers of JSON are not.
	KnownNumbers bool
}

// IsNull reports whether a cell is NULL in a column that is not text.
func (g *Given) IsNull(text string) bool { return slices.Contains(g.Nulls, scalar.Trim(text)) }

type cell struct {
	text     string
	place    diag.Place
	position uint64
	seen     bool
}

// NewColumn returns a column that has seen no cells.
func NewColumn(given Given) *Column {
	return &Column{given: given, numbers: numberReadings(given), times: timeReadings(given)}
}

var placeholders = strings.Fields(`n/a na n.a. n/d null (null) none nil - -- --- ? \n #n/a #na #div/0! #value! #ref! #name? #num! #null! <na> nat missing unknown`)

// IsPlaceholder reports whether text stands for a missing value.
func IsPlaceholder(text string) bool {
	return text == "" || len(text) <= 8 && slices.Contains(placeholders, strings.ToLower(text))
}

// hasReading reports whether any type but string is still possible.
func (c *Column) hasReading() bool {
	return c.values > 0 && (!c.notBool || !c.notClock || len(c.viableNumbers()) > 0 || len(c.times) > 0)
}

func (c *Column) isText() bool {
	return c.notBool && c.notClock && len(c.numbers) == 0 && len(c.times) == 0
}

// HasValues reports whether any cell was neither NULL, blank nor a placeholder.
func (c *Column) HasValues() bool { return c.values > 0 }

// IsTime reports whether all such cells can be read as dates, timestamps or times of day.
func (c *Column) IsTime() bool { return c.values > 0 && (len(c.times) > 0 || !c.notClock) }

// Observe takes in one column of a batch of strings.
func (c *Column) Observe(batch *vector.Batch, texts *vector.Vector) {
	note := func(first *cell, row int) {
		if position := batch.Position + uint64(row); !first.seen || position < first.position {
			*first = cell{strings.Clone(texts.Strings[row]), batch.Place(row), position, true}
		}
	}
	var file *marksInFile
	for row := 0; row < batch.Len && (!c.isText() || !c.shapes.isWords()); row++ {
		text := scalar.Trim(texts.Strings[row])
		switch {
		case texts.IsNull(row):
			continue
		case c.given.IsNull(text):
			c.blanks = true
			continue
		case (text == "" || text[len(text)-1]-'0' > 9) && IsPlaceholder(text):
			note(&c.placeholder, row)
			continue
		}
		c.values++
		wasText := c.isText()
		facts := c.observeByPattern(text)
		note(&c.shapes.first[facts.shape], row)
		if wasText {
			continue
		}
		note(&c.example, row)
		c.observeBoolAndTime(text)
		if c.isText() {
			note(&c.conflict, row)
		} else if len(c.numbers) > 0 && c.numbers[0].notDouble && !c.inexact.seen {
			note(&c.inexact, row)
		}
		if len(c.numbers) > 0 && c.given.Decimal == "" && facts.mark != noMark {
			if file == nil {
				file = c.marksOf(batch.Place(row).File)
			}
			if facts.mark == eitherMark {
				note(&file.either, row)
			} else {
				file.shown = true
			}
		}
	}
}

// observeBoolAndTime removes those readings of these kinds that a cell does not fit.
func (c *Column) observeBoolAndTime(text string) {
	if !c.notClock {
		_, isClock := (&scalar.Spelling{Exact: true}).ParseClock(text)
		c.notClock = !isClock
	}
	if !c.notBool {
		_, ok := scalar.Spelling{Exact: true}.ParseBool(text)
		c.notBool = !ok
	}
	kept := c.times[:0]
	for _, reading := range c.times {
		if reading.fits(text) {
			kept = append(kept, reading)
		}
	}
	c.times = kept
}

// Kind returns the type of a single cell, with any number as a double and any time as a timestamp.
func Kind(text string) types.Kind { return kindOf(text, strings.ContainsAny(text, digits)) }

// IsNumber reports whether [Kind] is double.
func IsNumber(text string) bool { return kindOf(text, false) == types.KindDouble }

// kindOf spares what it can, since every file's first cells come here, and trying each layout of a date is slow.
func kindOf(text string, mayBeTime bool) types.Kind {
	if _, _, ok := simd.ParseNumeral(text); ok && len(text) <= exactDigits {
		return types.KindDouble
	}
	c := Column{given: Given{Nulls: []string{""}}}
	c.numbers = numberReadings(c.given)
	if mayBeTime {
		c.times = timeReadings(c.given)
	}
	c.Observe(&vector.Batch{Len: 1}, vector.Of(text))
	switch {
	case c.values == 0:
		return types.KindNull
	case len(c.viableNumbers()) > 0:
		return types.KindDouble
	case len(c.times) > 0:
		return types.KindTimestamp
	case !c.notBool:
		return types.KindBool
	}
	return types.KindString
}

// IsWhole reports whether all cells are whole numbers with no sign.
func (c *Column) IsWhole() bool {
	return !c.placeholder.seen && len(c.numbers) > 0 && !c.numbers[0].notLong && !c.money.negative
}
