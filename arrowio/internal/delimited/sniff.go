package delimited

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

const sniffedRows = 100

// preview is the first rows of a file under one dialect, less the blank ones.
type preview struct {
	dialect
	rows []previewRow
	// table is the row at which the table starts, below any title.
	table int
}

type previewRow struct {
	cells      []string // trimmed
	start, end int
	faulty     bool
	afterBlank bool
	spaced     bool // every delimiter has a space after it
}

// filled returns the number of cells up to the last that is not empty.
func (r previewRow) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// previewOf splits the first rows of text, or all if most is negative.
func (o *readOptions) previewOf(d dialect, text []byte, final bool, most int) *preview {
	var s splitter
	var room vector.Vector
	const enough = 16 << 10
	for size := min(len(text), enough); ; size = min(len(text), 4*size) {
		s.split(d, text[:size], 0, final && size == len(text))
		p := &preview{dialect: d, rows: make([]previewRow, 0, min(s.count, sniffedRows))}
		for i, blank := 0, false; i < s.count && (most < 0 || len(p.rows) < most); i++ {
			if s.isBlank(s.line(i)) {
				blank = true
				continue
			}
			p.rows = append(p.rows, o.previewRow(&s, i, blank, &room))
			blank = false
		}
		if most >= 0 && len(p.rows) >= min(most, infer.LongestTitle+infer.ComparedRows) || size == len(text) {
			return p
		}
	}
}

func (o *readOptions) previewRow(s *splitter, i int, afterBlank bool, room *vector.Vector) previewRow {
	r := s.rows[i]
	shown := previewRow{start: s.rowStart(i), end: s.rowStart(i + 1), faulty: r.fault != noFault, afterBlank: afterBlank, spaced: r.width > 1}
	shown.cells = make([]string, 0, min(r.width, types.MaxFields+1))
	for j := 0; j < len(o.positions); j += 2 {
		shown.cells = append(shown.cells, fixedCell(s.line(i), o.positions[j], o.positions[j+1]))
	}
	for j := 0; j < int(min(r.width, types.MaxFields+1)) && o.style != Fixed; j++ {
		cell := s.cells[int(r.first)+j]
		start := cell.start &^ isQuoted
		if cell.start&isQuoted != 0 {
			start--
		}
		text := s.cellText(cell, room)
		shown.spaced = shown.spaced && (j == 0 || s.text[start-1] == ' ' || text == "")
		shown.cells = append(shown.cells, scalar.Trim(text))
	}
	return shown
}

// previewWith previews text with one delimiter, which may have a space after it throughout.
func (o *readOptions) previewWith(delimiter string, text []byte, final bool) *preview {
	d := o.dialect
	d.delimiter = delimiter
	if delimiter != " " && delimiter != "" && strings.Contains(vector.Borrow(text[:min(len(text), 4096)]), delimiter+" ") {
		spaced := d
		spaced.skipSpaces = true
		p := o.previewOf(spaced, text, final, sniffedRows)
		p.findTable(o)
		if p.isSteady() && !slices.ContainsFunc(p.rows[p.table:], func(r previewRow) bool { return !r.spaced }) && o.header {
			return p
		}
	}
	p := o.previewOf(d, text, final, sniffedRows)
	p.findTable(o)
	return p
}

func (p *preview) width() int {
	if len(p.rows) == 0 {
		return 0
	}
	return len(p.rows[p.table].cells)
}

// isSteady reports whether the table has several columns, and the same in every row.
func (p *preview) isSteady() bool {
	width := p.width()
	return width > 1 && !slices.ContainsFunc(p.rows[p.table:], func(r previewRow) bool {
		return r.faulty || len(r.cells) != width && (len(r.cells) != width+1 || r.cells[width] != "") && len(r.cells) != p.rows[p.table].filled()
	})
}

// findTable skips the rows that can only be a title: narrow ones above a table with a header.
func (p *preview) findTable(o *readOptions) {
	if !o.header || o.skip >= 0 || len(p.rows) < 2 || o.style == Fixed || infer.NamesDeclared(p.rows[0].cells, o.declared) {
		return
	}
	widest := 0
	for i, r := range p.rows[:min(len(p.rows), infer.LongestTitle)] {
		// A spreadsheet pads a title with delimiters, so it is the cells with text that count.
		if filled := r.filled(); i > 0 && filled > widest {
			p.table = i
			if p.isSteady() && p.hasTitle(o) {
				return
			}
			p.table = 0
		}
		widest = max(widest, r.filled())
	}
}

// hasTitle reports whether there is a reason to take the rows above the table for a title.
func (p *preview) hasTitle(o *readOptions) bool {
	header := p.rows[p.table]
	if infer.NamesDeclared(header.cells, o.declared) {
		return true
	}
	contrasts, resembles := p.compareHeader()
	return !resembles && (header.afterBlank || contrasts) && p.table+1 < len(p.rows)
}

// compareHeader is [infer.CompareHeader] for the table's first row.
func (p *preview) compareHeader() (contrasts, resembles bool) {
	rows := p.rows[p.table:]
	return infer.CompareHeader(p.width(), func(row, column int) (types.Kind, bool) {
		if row == len(rows) || column >= len(rows[row].cells) {
			return types.KindNull, false
		}
		return infer.Kind(rows[row].cells[column]), true
	})
}

// sniff finds the delimiter and the start of the table. place is that of the text.
func (o *readOptions) sniff(text []byte, final bool, place diag.Place) (*preview, error) {
	if o.delimiter != "" || o.style == Fixed {
		return o.previewWith(o.delimiter, text, final), nil
	}
	usual := o.style.usualDelimiter()
	var all, steady []*preview
	for i, delimiter := range []string{usual, "\t", ";", ",", "|"} {
		if i == 0 || delimiter != usual && strings.Contains(vector.Borrow(text), delimiter) {
			all = append(all, o.previewWith(delimiter, text, final))
		}
	}
	for _, p := range all {
		if len(p.rows) > 0 && o.fitsDeclared(p) {
			return p, nil
		}
		if p.isSteady() {
			steady = append(steady, p)
		}
	}
	if untitled := slices.DeleteFunc(slices.Clone(steady), func(p *preview) bool { return p.table > 0 }); len(untitled) > 0 {
		steady = untitled
	}
	switch {
	case len(steady) == 0: // one column, or some rows are bad: the first row must tell
		return slices.MaxFunc(all, func(a, b *preview) int { return cmp.Compare(min(a.width(), 2), min(b.width(), 2)) }), nil
	case len(steady) == 1, steady[0].delimiter == "\t":
		return steady[0], nil
	case steady[1].delimiter == "\t": // few values hold a tab
		return steady[1], nil
	case steady[0].delimiter == "," && o.style == CSV && steady[1].delimiter == "|":
		return steady[0], nil
	}
	return nil, diag.Data(place, "both %s and %s cut every row into the same number of fields", diag.Quote(steady[0].delimiter), diag.Quote(steady[1].delimiter)).
		WithHint("say which is the delimiter, as in WITH (delimiter = %s)", diag.Literal(steady[0].delimiter))
}

// fitsDeclared reports whether the declared fields settle that p has the right delimiter.
func (o *readOptions) fitsDeclared(p *preview) bool {
	if o.header {
		return infer.NamesDeclared(p.rows[p.table].cells, o.declared)
	}
	return o.projection == nil && len(o.declared) == p.width() && p.isSteady()
}
