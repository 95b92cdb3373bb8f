package infer

import (
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/types"
)

// Delimited text and workbooks tell a header and a row of totals from data by the same rules.
const (
	// LongestTitle is how many rows may stand above a header.
	LongestTitle = 20
	// ComparedRows is how many rows, from the header on, show whether it is one.
	ComparedRows = 12
)

// CompareHeader reports whether a table's first row has text above a column of numbers or dates, and whether it
// has a number or date itself and no such text. kindAt returns false below the last cell of a column.
func CompareHeader(width int, kindAt func(row, column int) (types.Kind, bool)) (contrasts, resembles bool) {
	const comparedColumns = 64
	hasOnlyValues := func(column int) (found bool) {
		for row := 1; row < ComparedRows; row++ {
			kind, ok := kindAt(row, column)
			if !ok {
				break
			}
			if kind == types.KindString {
				return false
			}
			found = found || kind != types.KindNull
		}
		return found
	}
	for column := range min(width, comparedColumns) {
		switch kind, _ := kindAt(0, column); kind {
		case types.KindNull:
		case types.KindString:
			if hasOnlyValues(column) {
				return true, false
			}
		default:
			resembles = true
		}
	}
	return false, resembles
}

// NamesDeclared reports whether cells hold the name of some declared field, and of each that has no default.
func NamesDeclared(cells []string, declared types.Schema) bool {
	const checkedFields = 32
	named := func(field types.Field) bool {
		name := format.NameAmong(cells, field.Name, declared)
		return slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, name) })
	}
	checked := declared[:min(len(declared), checkedFields)]
	return slices.ContainsFunc(checked, named) && !slices.ContainsFunc(checked, func(f types.Field) bool { return !named(f) && f.Default == nil })
}

var totalsLabels = []string{"total", "totals", "grand total", "subtotal", "sum", "overall", "summe", "gesamt", "totale", "totaal", "totalt"}

// IsTotalsLabel reports whether a cell says that its row has totals.
func IsTotalsLabel(cell string) bool {
	if cell == "" || strings.IndexByte("gost ", cell[0]|0x20) < 0 { // a workbook asks for every row
		return false
	}
	cell = strings.Trim(cell, ": ")
	return slices.ContainsFunc(totalsLabels, func(label string) bool { return len(cell) == len(label) && strings.EqualFold(cell, label) })
}

// MayHaveTotalsLabel is a quick test of a line that has not been cut into cells.
func MayHaveTotalsLabel(line string) bool {
	const labelWithin = 200
	start := strings.ToLower(line[:min(len(line), labelWithin)])
	return slices.ContainsFunc(totalsLabels, func(label string) bool { return strings.Contains(start, label) })
}

// AddsUp reports whether a total is a sum, but for rounding. Zeros show nothing.
func AddsUp(total, sum float64) bool {
	return total != 0 && math.Abs(sum-total) <= 1e-9*math.Abs(total)
}
