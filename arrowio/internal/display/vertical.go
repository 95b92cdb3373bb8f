package display

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/internal/diag"
)

// drawRecord draws a row with a line for each field. A value that is too long goes on in the next line, so none is cut.
func (d *drawing) drawRecord(r row, number int) {
	const ruleWidth, separator = 40, " │ "
	nameWidth := 0
	for _, field := range d.schema {
		nameWidth = max(nameWidth, runewidth.StringWidth(diag.Printable(field.Name)))
	}
	title := fmt.Sprintf("─ row %d ", number)
	d.write(faint, title+strings.Repeat("─", max(1, min(ruleWidth, cmp.Or(d.width, ruleWidth))-runewidth.StringWidth(title))))
	d.write(plain, "\n")
	for i, field := range d.schema {
		name := diag.Printable(field.Name)
		text := diag.Printable(r.cells[i].text)
		if d.width > 0 {
			text = runewidth.Wrap(text, max(leastText, d.width-nameWidth-runewidth.StringWidth(separator)))
		}
		for line := range strings.SplitSeq(text, "\n") {
			d.write(bold, runewidth.FillRight(name, nameWidth))
			d.write(faint, separator)
			d.write(r.cells[i].attribute(), line)
			d.write(plain, "\n")
			name = ""
		}
	}
}

// drawRecords draws the last rows of count, but for any that are left out before the one at gap.
func (d *drawing) drawRecords(rows []row, gap, count int) {
	for i, r := range rows {
		if i == gap {
			d.write(faint, "⋮")
			d.write(plain, "\n")
		}
		if i < gap {
			d.drawRecord(r, i+1)
		} else {
			d.drawRecord(r, count-len(rows)+i+1)
		}
	}
}
