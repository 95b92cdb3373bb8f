package display

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

type style struct {
	width        int // or 0 for any
	color, timer bool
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
	schema  tuple.Schema
	columns []column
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

func (d *drawing) measure(rows []row) {
	for i, field := range d.schema {
		c := column{field: i, right: field.Type.IsNumber(), width: len(field.Type.String())}
		for _, r := range rows {
			c.width = max(c.width, runewidth.StringWidth(diag.Printable(r.cells[i].text)))
		}
		if c.least = max(c.width, leastText); field.Type.Kind == tuple.KindString || field.Type.Kind == tuple.KindBytes || field.Type.Kind == tuple.KindOther {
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
		if text = diag.Printable(text); d.width > 0 {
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
	d.fit()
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
	d.measure(rows)
	first, rest := d.columns[0], d.columns[1:]
	for len(rest) > 0 {
		count := len(rest)
		band := func() []column { return slices.Concat([]column{first}, rest[:count]) }
		for count > 1 && totalWidth(band(), func(c column) int { return max(c.least, min(c.width, timestampWidth)) }) > d.width {
			count--
		}
		d.columns = band()
		d.drawn = false
		d.drawHeader()
		d.drawRows(rows, gap)
		if rest = rest[count:]; len(rest) > 0 {
			d.drawRule("└", "─", "┴", "┘")
		}
	}
}

// drawRows draws rows, and the header if they are the first. Rows are left out before the one at gap.
func (d *drawing) drawRows(rows []row, gap int) {
	if d.columns == nil {
		d.measure(rows)
		d.drawHeader()
	}
	for i, r := range rows {
		switch {
		case !d.drawn:
			d.drawRule("├", "─", "┼", "┤")
		case i == gap:
			d.drawLine(func(int) (string, string) { return faint, "⋮" })
		case r.group != d.group:
			d.drawRule("├", "╌", "┼", "┤")
		}
		d.drawn, d.group = true, r.group
		d.drawLine(func(i int) (string, string) {
			if r.cells[i].null {
				return faint, r.cells[i].text
			}
			return plain, r.cells[i].text
		})
	}
}

func (d *drawing) drawEnd(count, shown int, started time.Time) {
	d.drawRule("└", "─", "┴", "┘")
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
