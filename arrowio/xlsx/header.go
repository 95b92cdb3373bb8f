package xlsx

import (
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/types"
)

// findHeader returns the row that has the names, below any that can only be a title. If there is doubt
// about the title, it is to be told to the user. A title is narrower than the header, and a gap or the column's types set it apart:
//
//	Sales in March             one cell, so a title
//	town    people             text above a number: the header
//	Oslo    700
func findHeader(rows []row, declared types.Schema) (header int, doubtful bool) {
	candidates := rows[:min(len(rows), infer.LongestTitle)]
	if i := slices.IndexFunc(candidates, func(r row) bool { return r.names(declared) }); i >= 0 {
		return i, false
	}
	widest := len(rows[0].cells)
	for i := 1; i < len(candidates) && i+1 < len(rows); i++ {
		width := len(rows[i].cells)
		afterGap := rows[i].number > rows[i-1].number+1
		contrasts, resembles := compareHeader(rows[i:])
		below := rows[i+1 : min(len(rows), i+infer.ComparedRows)]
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
	texts := make([]string, len(r.cells))
	for i, c := range r.cells {
		texts[i] = strings.TrimSpace(c.text)
	}
	return infer.NamesDeclared(texts, declared)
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

// compareHeader is [infer.CompareHeader] for the first of some rows.
func compareHeader(rows []row) (contrasts, resembles bool) {
	return infer.CompareHeader(len(rows[0].cells), func(at, name int) (types.Kind, bool) {
		if at == len(rows) {
			return types.KindNull, false
		}
		i, filled := slices.BinarySearchFunc(rows[at].cells, rows[0].cells[name].column, func(c cell, column int32) int { return int(c.column - column) })
		if !filled {
			return types.KindNull, true
		}
		c := &rows[at].cells[i]
		kind := c.look()
		switch {
		case at == 0 && c.kind == textCell && kind != types.KindString: // a year that is stored as text may well be a name
			kind = types.KindNull
		case at > 0 && c.kind == uncomputedCell:
			kind = types.KindDouble
		}
		return kind, true
	})
}
