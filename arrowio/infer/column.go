// Package infer finds the type and spelling of a column from its text.
//
// A column starts with every reading that PQL knows, and each cell removes those that it does not fit.
// So the result does not depend on the order of the cells, and nothing is chosen while two readings
// that give different values are left.
package infer

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Column is what a column's cells have shown so far.
type Column struct {
	values            int  // cells that are neither NULL, blank nor placeholders
	blanks            bool // a cell was blank, but no NULL
	notBool, notClock bool
	numbers           []numberReading
	times             []timeReading

	placeholder, example cell // the first of each
	marks                map[string]*marksInFile
	given                Given
}

// Given is what options say about a file's spelling.
type Given struct {
	Decimal         string // ".", "," or "" if it is to be found
	Date, Timestamp *scalar.Layout
	BlankIsNull     bool
}

type cell struct {
	text     string
	place    diag.Place
	position uint64
	seen     bool
}

// NewColumn returns a column that has seen no cells.
func NewColumn(given Given) *Column {
	return &Column{given: given, numbers: numberReadings(given.Decimal), times: timeReadings(given)}
}

var placeholders = strings.Fields(`n/a na n.a. n/d null (null) none nil - -- --- ? \n #n/a #na #div/0! #value! #ref! #name? #num! #null! <na> nat missing unknown`)

// IsPlaceholder reports whether text stands for a missing value.
func IsPlaceholder(text string) bool {
	return text == "" || len(text) <= 8 && slices.Contains(placeholders, strings.ToLower(text))
}

// isText reports whether no further cell can change the column from being a plain string.
func (c *Column) isText() bool {
	return c.notBool && c.notClock && len(c.numbers) == 0 && len(c.times) == 0
}

// HasValues reports whether any cell was neither NULL, blank nor a placeholder.
func (c *Column) HasValues() bool { return c.values > 0 }

// IsTime reports whether all such cells can be read as dates, timestamps or times of day.
func (c *Column) IsTime() bool { return c.values > 0 && (len(c.times) > 0 || !c.notClock) }

// Observe takes in one column of a batch of strings.
func (c *Column) Observe(batch *tuple.Batch, texts *vector.Vector) {
	note := func(first *cell, row int) {
		if position := batch.Position + uint64(row); !first.seen || position < first.position {
			*first = cell{strings.Clone(texts.Strings[row]), batch.Place(row), position, true}
		}
	}
	var file *marksInFile
	for row := 0; row < batch.Len && !c.isText(); row++ {
		if texts.IsNull(row) {
			continue
		}
		switch text := scalar.Trim(texts.Strings[row]); {
		case text == "" && c.given.BlankIsNull:
			c.blanks = true
		case (text == "" || text[len(text)-1]-'0' > 9) && IsPlaceholder(text):
			note(&c.placeholder, row)
		default:
			note(&c.example, row)
			c.observe(text)
			if len(c.numbers) > 0 && c.given.Decimal == "" && strings.ContainsAny(text, ".,") {
				if file == nil {
					file = c.marksOf(batch.Place(row).File)
				}
				if isEither(text) {
					note(&file.either, row)
				} else {
					file.shown = true
				}
			}
		}
	}
}

func (c *Column) observe(text string) {
	if !c.notClock {
		_, isClock := (&scalar.Spelling{Exact: true}).ParseClock(text)
		c.notClock = !isClock
	}
	c.values++
	if !c.notBool {
		_, ok := scalar.Spelling{Exact: true}.ParseBool(text)
		c.notBool = !ok
	}
	c.observeNumber(text)
	kept := c.times[:0]
	for _, reading := range c.times {
		if reading.fits(text) {
			kept = append(kept, reading)
		}
	}
	c.times = kept
}

// Kind returns the type of a single cell, with any number as a double and any time as a timestamp.
func Kind(text string) tuple.Kind {
	c := NewColumn(Given{BlankIsNull: true})
	c.Observe(&tuple.Batch{Len: 1}, vector.Of(text))
	switch {
	case c.values == 0:
		return tuple.KindNull
	case slices.ContainsFunc(c.numbers, numberReading.viable):
		return tuple.KindDouble
	case len(c.times) > 0:
		return tuple.KindTimestamp
	case !c.notBool:
		return tuple.KindBool
	}
	return tuple.KindString
}
