package xlsx

import (
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/types"
)

const (
	longestTitle = 20 // rows
	comparedRows = 12 // against a header
)

// findHeader returns the row that has the names, below any that can only be a title. If there is doubt
// about the title, it is to be told to the user.
func findHeader(rows []row, declared types.Schema) (header int, doubtful bool) {
	candidates := rows[:min(len(rows), longestTitle)]
	if i := slices.IndexFunc(candidates, func(r row) bool { return r.names(declared) }); i >= 0 {
		return i, false
	}
	widest := len(rows[0].cells)
	for i := 1; i < len(candidates) && i+1 < len(rows); i++ {
		width, afterGap := len(rows[i].cells), rows[i].number > rows[i-1].number+1
		contrasts, resembles := compareHeader(rows[i:])
		below := rows[i+1 : min(len(rows), i+comparedRows)]
		switch {
		case !slices.ContainsFunc(below, rows[i].spans), i == 1 && !afterGap && rows[0].lacksOnlyCorner(rows[1]):
		case widest == 1 && width > 1 && (afterGap || contrasts):
			return i, resembles
		case widest == 1 && (width > 2 || afterGap && contrasts && allWords(rows[:i+1])):
			return i, true
		case width > widest && !resembles && (afterGap || contrasts) && hasWider(below, widest):
			return i, true
		}
		widest = max(widest, width)
	}
	return 0, false
}

// names reports whether the row has the name of every declared field that needs one.
func (r row) names(declared types.Schema) bool {
	named := func(field types.Field) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool { return strings.EqualFold(strings.TrimSpace(c.text), field.Name) })
	}
	checked := declared[:min(len(declared), 32)]
	return slices.ContainsFunc(checked, named) && !slices.ContainsFunc(checked, func(f types.Field) bool { return !named(f) && f.Default == nil })
}

func (r row) left() int32  { return r.cells[0].column }
func (r row) right() int32 { return r.cells[len(r.cells)-1].column }

// spans reports whether the row could be the header of another, whose first column may have no name.
func (r row) spans(below row) bool { return below.left() >= r.left()-1 && below.right() <= r.right() }

// lacksOnlyCorner reports whether the row is a header over another with no name for its first column, as pandas leaves an index.
func (r row) lacksOnlyCorner(below row) bool {
	return len(r.cells) == len(below.cells)-1 && r.left() > below.left() && r.right() == below.right()
}

// hasWider tells a table from one row with a note beside it.
func hasWider(rows []row, width int) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) > width })
}

func allWords(rows []row) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return r.cells[0].look() != types.KindString })
}

// look returns what a cell seems to be: a string, NULL, or any other kind for a value.
func (c *cell) look() types.Kind {
	switch {
	case c.kind == textCell:
		return infer.Kind(strings.TrimSpace(c.text))
	case c.kind.isTyped():
		return c.kind.typ().Kind
	}
	return types.KindNull
}

// compareHeader reports whether the first row has text above a column of numbers or dates, and whether
// it has a number or date itself and no such text.
func compareHeader(rows []row) (contrasts, resembles bool) {
	const comparedColumns = 64
	for _, name := range rows[0].cells[:min(len(rows[0].cells), comparedColumns)] {
		if name.look() == types.KindString && onlyValues(rows[1:min(len(rows), comparedRows)], name.column) {
			return true, false
		}
		resembles = resembles || name.kind.isTyped()
	}
	return false, resembles
}

// onlyValues reports whether a column has numbers or dates, and no words.
func onlyValues(rows []row, column int32) (found bool) {
	for _, r := range rows {
		i, filled := slices.BinarySearchFunc(r.cells, column, func(c cell, column int32) int { return int(c.column - column) })
		if !filled {
			continue
		}
		look := r.cells[i].look()
		if look == types.KindString {
			return false
		}
		found = found || look != types.KindNull || r.cells[i].kind == uncomputedCell
	}
	return found
}
