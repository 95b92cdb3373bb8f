package xlsx

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/option"
)

// area is a block of cells, with its edges. Columns count from 0, and rows from 1.
type area struct{ left, top, right, bottom int }

var wholeSheet = area{0, 1, sheetColumns - 1, mostRows}

type readOptions struct {
	sheet string
	area  area
	nulls []string
	// footer is how many rows to leave out at the end, or -1 to find a row of totals.
	footer int

	header, headerStated bool
	topStated            bool // so there is no title to find
	keepsEmpty           bool
}

func newReadOptions(r *option.Reader) *readOptions {
	o := &readOptions{
		sheet: r.String("sheet", ""), area: wholeSheet, nulls: r.Strings("null"), footer: r.Count("footer", -1),
		header: r.Bool("header", true), headerStated: r.Has("header"), keepsEmpty: r.Choice("empty_rows", "skip", "skip", "keep") == "keep",
	}
	if r.Has("range") {
		var ok bool
		if o.area, o.topStated, ok = parseArea(r.String("range", "")); !ok {
			r.Fail("range", "a range is a top left cell, a colon and a bottom right cell").
				WithHint("write it as 'C3:D40', as 'C3:D' to read to the last row, or as 'C:D'")
		}
	}
	return o
}

// parseArea reads C3:D40. Any column or row that it leaves out is the sheet's edge.
func parseArea(text string) (a area, hasTop, ok bool) {
	from, to, hasColon := strings.Cut(strings.ToUpper(strings.NewReplacer("$", "", " ", "").Replace(text)), ":")
	left, top, fromOK := parseCorner(from, wholeSheet.left, 0)
	right, bottom, toOK := parseCorner(to, wholeSheet.right, wholeSheet.bottom)
	a = area{left, max(top, 1), right, bottom}
	return a, top > 0, hasColon && fromOK && toOK && a.left <= a.right && a.top <= a.bottom
}

func parseCorner(name string, edgeColumn, edgeRow int) (column, row int, ok bool) {
	column, digits := cutColumn(name)
	number, rest := cutDigits(digits)
	ok = name != "" && rest == "" && column < sheetColumns && number <= mostRows && (number > 0 || digits == "")
	if column < 0 {
		column = edgeColumn
	}
	if digits == "" {
		return column, edgeRow, ok
	}
	return column, int(number), ok
}

// isNull reports whether the null option names the cell.
func (o *readOptions) isNull(c *cell) bool {
	if len(o.nulls) == 0 || c.kind == uncomputedCell {
		return false
	}
	if !c.kind.isTyped() {
		return slices.Contains(o.nulls, c.text) || slices.Contains(o.nulls, strings.TrimSpace(c.text))
	}
	// Spelling a value is slow, and most lists have only words.
	mayBeValue := func(text string) bool { return strings.ContainsAny(text, "0123456789") || c.kind == boolCell }
	return slices.ContainsFunc(o.nulls, mayBeValue) && slices.Contains(o.nulls, c.spelt())
}
