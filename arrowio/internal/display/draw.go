package display

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

type style struct {
	width        int // or 0 for any
	color, timer bool
	vertical     bool // a line for each field
}

// Terminal attributes.
const (
	plain = ""
	bold  = "1"
	faint = "2"
)

// drawing is the text of a table. Its first rows decide its columns.
type drawing struct {
	style
	schema  types.Schema
	columns []column
	needed  []int // the width of each field's widest value so far
	text    strings.Builder
	drawn   bool   // any row
	group   string // of the last row
}

type column struct {
	field        int // or omitted
	width, least int
	right        bool
}

const (
	omitted = -1
	// leastText is the width to which a column of text shrinks before columns are left out.
	leastText = 14
	// timestampWidth is that to which it shrinks in bands, where no column need be left out.
	timestampWidth = 19
	ellipsis       = "…"
)

// widen notes how wide some rows are.
func (d *drawing) widen(rows []row) {
	if d.needed == nil {
		d.needed = make([]int, len(d.schema))
	}
	for _, r := range rows {
		for i, c := range r.cells {
			d.needed[i] = max(d.needed[i], runewidth.StringWidth(diag.Printable(c.text)))
		}
	}
}

// measure makes columns for the rows so far.
func (d *drawing) measure() {
	d.columns = nil
	for i, field := range d.schema {
		c := column{field: i, right: field.Type.IsNumber(), width: max(len(field.Type.String()), d.needed[i])}
		c.least = max(c.width, leastText)
		if field.Type.Kind == types.KindString || field.Type.Kind == types.KindBytes || field.Type.Kind == types.KindOther {
			c.least = leastText
		}
		c.width = max(c.width, runewidth.StringWidth(diag.Printable(field.Name)))
		c.least = min(c.least, c.width)
		d.columns = append(d.columns, c)
	}
}

func totalWidth(columns []column, width func(column) int) int {
	sum := 1
	for _, c := range columns {
		sum += width(c) + len("| ") + 1
	}
	return sum
}

// fit leaves out middle columns until the rest can fit, and then narrows the widest.
func (d *drawing) fit() {
	if d.width == 0 {
		return
	}
	total := func(width func(column) int) int { return totalWidth(d.columns, width) }
	all := d.columns
	for kept := min(len(all), d.width) - 1; kept > 0 && total(func(c column) int { return c.least }) > d.width; kept-- {
		d.columns = slices.Concat(all[:kept-kept/2], []column{{field: omitted, width: 1, least: 1}}, all[len(all)-kept/2:])
	}
	for i := range d.columns {
		d.columns[i].width = min(d.columns[i].width, d.width)
	}
	for excess := total(func(c column) int { return c.width }) - d.width; excess > 0; excess-- {
		widest := &d.columns[0]
		for i := range d.columns {
			if c := &d.columns[i]; c.width > c.least && (c.width > widest.width || widest.width <= widest.least) {
				widest = c
			}
		}
		widest.width = max(1, widest.width-1)
	}
}

func (d *drawing) write(attribute, text string) {
	if d.color && attribute != plain {
		text = "\x1b[" + attribute + "m" + text + "\x1b[0m"
	}
	d.text.WriteString(text)
}

func (d *drawing) drawRule(left, line, cross, right string) {
	var parts []string
	for _, c := range d.columns {
		parts = append(parts, strings.Repeat(line, c.width+2))
	}
	d.write(faint, left+strings.Join(parts, cross)+right)
	d.write(plain, "\n")
}

func (d *drawing) drawLine(cellAt func(field int) (attribute, text string)) {
	for _, c := range d.columns {
		attribute, text := faint, ellipsis
		if c.field != omitted {
			attribute, text = cellAt(c.field)
		}
		text = diag.Printable(text)
		if d.width > 0 {
			text = runewidth.Truncate(text, c.width, ellipsis)
		}
		if c.right {
			text = runewidth.FillLeft(text, c.width)
		}
		d.write(faint, "│")
		d.write(attribute, " "+runewidth.FillRight(text, c.width)+" ")
	}
	d.write(faint, "│")
	d.write(plain, "\n")
}

func (d *drawing) drawHeader() {
	d.drawn = false
	d.drawRule("┌", "─", "┬", "┐")
	d.drawLine(func(i int) (string, string) { return bold, d.schema[i].Name })
	d.drawLine(func(i int) (string, string) { return faint, d.schema[i].Type.String() })
}

// isSummary reports whether the rows are those of SUMMARIZE on a terminal, all of whose columns are worth showing.
func (d *drawing) isSummary() bool {
	return d.width > 0 && d.schema[0].Name == "column_name" && d.schema[len(d.schema)-1].Name == "histogram"
}

// drawBands draws rows as one table under another, each with the first column and as many of the others as fit.
func (d *drawing) drawBands(rows []row, gap int) {
	d.widen(rows)
	d.measure()
	first, rest := d.columns[0], d.columns[1:]
	for len(rest) > 0 {
		count := len(rest)
		band := func() []column { return slices.Concat([]column{first}, rest[:count]) }
		for count > 1 && totalWidth(band(), func(c column) int { return max(c.least, min(c.width, timestampWidth)) }) > d.width {
			count--
		}
		d.columns = band()
		d.fit()
		d.drawHeader()
		d.drawRows(rows, gap)
		if rest = rest[count:]; len(rest) > 0 {
			d.drawRule("└", "─", "┴", "┘")
		}
	}
}

// makeRoom draws the header, if the rows are the first. A table that has a width starts again for rows that need wider
// columns, where they would otherwise be cut.
func (d *drawing) makeRoom(rows []row) {
	before := d.columns
	if before != nil && d.width == 0 {
		return
	}
	d.widen(rows)
	d.measure()
	d.fit()
	after := d.columns
	if slices.EqualFunc(before, after, func(a, b column) bool { return a.field == b.field && a.width == b.width }) {
		return
	}
	if before != nil {
		d.columns = before
		d.drawRule("└", "─", "┴", "┘")
	}
	d.columns = after
	d.drawHeader()
}

// drawRows draws rows under the header. Rows are left out before the one at gap.
func (d *drawing) drawRows(rows []row, gap int) {
	for i, r := range rows {
		if !d.drawn {
			d.drawRule("├", "─", "┼", "┤")
		}
		switch {
		case i == gap:
			d.drawLine(func(int) (string, string) { return faint, "⋮" })
		case d.drawn && r.group != d.group:
			d.drawRule("├", "╌", "┼", "┤")
		}
		d.drawn = true
		d.group = r.group
		d.drawLine(func(i int) (string, string) { return r.cells[i].attribute(), r.cells[i].text })
	}
}

func (d *drawing) drawEnd(count, shown int, started time.Time) {
	if !d.vertical {
		d.drawRule("└", "─", "┴", "┘")
	}
	footer := diag.Count(count, "row")
	if shown < count {
		footer += fmt.Sprintf(" (%d shown)", shown)
	}
	if slices.ContainsFunc(d.columns, func(c column) bool { return c.field == omitted }) {
		footer += fmt.Sprintf(", %s (%d shown)", diag.Count(len(d.schema), "column"), len(d.columns)-1)
	}
	if d.timer {
		footer += fmt.Sprintf(" in %.3f s", time.Since(started).Seconds())
	}
	d.write(faint, footer)
	d.write(plain, "\n")
}
