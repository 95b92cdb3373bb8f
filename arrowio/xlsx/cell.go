package xlsx

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// The size of a sheet.
const sheetRows, sheetColumns = 1 << 20, 1 << 14

// kind is what a cell holds.
type kind uint8

const (
	blankCell kind = iota // text of only spaces, which is NULL among other kinds
	textCell
	errorCell // such as #N/A
	uncomputedCell
	wholeCell
	fractionCell
	boolCell
	dateCell
	timestampCell
	clockCell
	intervalCell
	kinds
)

// isTyped reports whether the kind is a value other than text.
func (k kind) isTyped() bool { return k >= wholeCell }

func (k kind) typ() types.Type {
	return types.Type{Kind: [kinds]types.Kind{
		types.KindString, types.KindString, types.KindString, types.KindString,
		types.KindLong, types.KindDouble, types.KindBool, types.KindDate, types.KindTimestamp, types.KindTime, types.KindInterval,
	}[k]}
}

// cell is one that is not empty.
type cell struct {
	text string
	// bits is a whole number, a double's bits, 0 or 1, or microseconds.
	bits      int64
	column    int32 // from 0
	kind      kind
	isFormula bool
}

// row is the cells of one, from left to right.
type row struct {
	number int // from 1
	// before is the number of the last row above it that the file mentions.
	before int
	cells  []cell
}

func (c *cell) isNumber() bool { return c.kind == wholeCell || c.kind == fractionCell }

func (c *cell) float() float64 {
	if c.kind == wholeCell {
		return float64(c.bits)
	}
	return math.Float64frombits(uint64(c.bits))
}

// spelt returns the cell as text.
func (c *cell) spelt() string {
	switch c.kind {
	case fractionCell:
		return scalar.Text(types.Double, vector.Of(c.float()), 0)
	case dateCell:
		return scalar.Text(types.Date, vector.Of(c.bits/scalar.Day), 0)
	case intervalCell:
		return scalar.Text(types.Interval, vector.Of(vector.Elapsed(c.bits)), 0)
	case wholeCell, boolCell, timestampCell, clockCell:
		return scalar.Text(c.kind.typ(), vector.Of(c.bits), 0)
	}
	return c.text
}

func (r *row) isEmpty() bool {
	for i := range r.cells {
		if r.cells[i].kind != blankCell {
			return false
		}
	}
	return true
}

// filled returns a copy of the row without its blank cells, which outlives its chunk.
func (r *row) filled() row {
	copied := *r
	copied.cells = slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return c.kind == blankCell })
	for i := range copied.cells {
		copied.cells[i].text = strings.Clone(copied.cells[i].text)
	}
	return copied
}

func columnName(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return columnName(column/26-1) + letter
}

func cellName(column, row int) string { return columnName(column) + strconv.Itoa(row) }

// cutColumn splits the letters off a name such as C3. With none, the column is -1.
func cutColumn(name string) (column int, rest string) {
	at := 0
	for ; at < len(name) && name[at]-'A' < 26 && column <= sheetColumns; at++ {
		column = 26*column + int(name[at]-'A') + 1
	}
	return column - 1, name[at:]
}

// cutDigits splits a number of up to 18 digits off text. With none, it is 0.
func cutDigits(text string) (number int64, rest string) {
	const mostDigits = 18
	at := 0
	for ; at < min(len(text), mostDigits) && text[at]-'0' <= 9; at++ {
		number = 10*number + int64(text[at]-'0')
	}
	return number, text[at:]
}

// bytes returns about the size of the row.
func (r *row) bytes() (total int) {
	const cellBytes = 32
	for i := range r.cells {
		total += cellBytes + len(r.cells[i].text)
	}
	return total
}
