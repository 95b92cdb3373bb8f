package xlsx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// mostRows allows for writers that go past the end of a sheet.
const mostRows = 16 * sheetRows

// parser turns the XML of rows into cells. It is one worker's.
type parser struct {
	scanner
	book  *workbook
	area  area
	cache pageCache
	row   row
	// column is that of the last cell, even if that was empty.
	column   int
	unsorted bool
}

// rawCell is a cell as the file spells it.
type rawCell struct {
	column              int
	style               int64
	typ, value          string
	hasValue, isFormula bool
}

// parse visits the rows of a chunk that lie in the area. Their texts may point into it.
func (p *parser) parse(chunk string, before int, visit func(*row) error) error {
	p.scanner = scanner{text: chunk}
	p.row.number = before
	for t := p.next(); t.name != ""; t = p.next() {
		if t.name != "row" || t.isEnd {
			p.fail(errMalformed)
			break
		}
		p.startRow(t)
		if p.row.number > p.area.bottom {
			break
		}
		p.readCells(t)
		if p.err == nil && p.row.number >= p.area.top {
			if err := visit(&p.row); err != nil {
				return err
			}
		}
	}
	if p.err != nil {
		return &cellError{p.row.number, p.err}
	}
	return nil
}

// cellError is damage within a row.
type cellError struct {
	row int
	err error
}

func (e *cellError) Error() string { return fmt.Sprintf("in row %d, %v", e.row, e.err) }
func (e *cellError) Unwrap() error { return e.err }

// rowNumber returns 0 if the tag states no number, and -1 if what it states is not valid.
func rowNumber(t tag) int {
	stated := t.attribute("r")
	number, rest := cutDigits(stated)
	if rest != "" || number > mostRows || number == 0 && stated != "" {
		return -1
	}
	return int(number)
}

func (p *parser) startRow(t tag) {
	before := p.row.number
	p.row = row{number: cmp.Or(rowNumber(t), before+1), before: before, cells: p.row.cells[:0]}
	p.column = -1
	p.unsorted = false
	if p.row.number <= before {
		p.row.number = before + 1
		p.fail(fmt.Errorf("the row is numbered %q", t.attribute("r")))
	}
}

func (p *parser) readCells(rowTag tag) {
	for !rowTag.isEmpty && p.err == nil {
		var c rawCell
		if !p.readUsualCell(&c) {
			t, found := p.child(rowTag)
			if !found {
				break
			}
			if t.name != "c" {
				p.skip(t)
				continue
			}
			c = p.readCell(t)
		}
		p.add(&c)
	}
	if p.unsorted {
		p.sortCells()
	}
}

// readUsualCell is a quick way to read what nearly all writers give for a plain value.
func (p *parser) readUsualCell(c *rawCell) bool {
	rest, ok := strings.CutPrefix(p.text[p.at:], `<c r="`)
	if !ok {
		return false
	}
	c.column, rest = cutColumn(rest)
	_, rest = cutDigits(rest)
	if style, ok := strings.CutPrefix(rest, `" s="`); ok {
		c.style, rest = cutDigits(style)
	}
	if typ, ok := strings.CutPrefix(rest, `" t="`); ok {
		end := 0
		for end < len(typ) && typ[end] >= 'A' {
			end++
		}
		c.typ, rest = typ[:end], typ[end:]
	}
	if value, isValue := strings.CutPrefix(rest, `"><v>`); isValue {
		c.value, rest = cutPlain(value)
		rest, ok = strings.CutPrefix(rest, "</v></c>")
	} else if text, isText := strings.CutPrefix(rest, `"><is><t>`); isText && c.typ == "inlineStr" {
		c.value, rest = cutPlain(text)
		rest, ok = strings.CutPrefix(rest, "</t></is></c>")
	} else {
		return false
	}
	c.hasValue = true
	if !ok || c.column < 0 {
		return false
	}
	p.at = len(p.text) - len(rest)
	return true
}

// cutPlain splits off the ASCII text that has no escape in it.
func cutPlain(text string) (plain, rest string) {
	for at := range len(text) {
		switch c := text[at]; {
		case c-'(' < '<'-'(': // as in any number
		case c == '<', c == '&', c == '\r', c >= 0x80, c == 'x' && at > 0 && text[at-1] == '_':
			return text[:at], text[at:]
		}
	}
	return text, ""
}

func (p *parser) readCell(element tag) rawCell {
	c := rawCell{column: p.column + 1, typ: element.attribute("t")}
	if name := element.attribute("r"); name != "" {
		c.column, _ = cutColumn(strings.ToUpper(name))
	}
	c.style, _ = cutDigits(element.attribute("s"))
	inline := false
	for t, found := p.child(element); found; t, found = p.child(element) {
		switch {
		case t.name == "v" && !inline:
			c.value, c.hasValue = unescapeUnits(p.content(t)), true
		case t.name == "is":
			c.value = p.richText(t)
			c.hasValue = true
			c.typ = "inlineStr"
			inline = true
		default:
			c.isFormula = c.isFormula || t.name == "f"
			p.skip(t)
		}
	}
	return c
}

func (p *parser) add(s *rawCell) {
	if s.column < 0 || s.column >= sheetColumns {
		p.fail(errors.New("a cell is in no column of a sheet"))
		return
	}
	p.unsorted = p.unsorted || s.column <= p.column
	p.column = s.column
	if s.column < p.area.left || s.column > p.area.right {
		return
	}
	if len(p.row.cells) == sheetColumns {
		p.fail(errors.New("there are more cells than columns"))
		return
	}
	last := len(p.row.cells)
	p.row.cells = append(p.row.cells, cell{column: int32(s.column), isFormula: s.isFormula})
	filled, err := p.interpret(s, &p.row.cells[last])
	if err != nil {
		p.fail(fmt.Errorf("the cell %s is not valid: %w", cellName(s.column, p.row.number), err))
	}
	if !filled {
		p.row.cells = p.row.cells[:last]
	}
}

func (p *parser) sortCells() {
	cells := p.row.cells
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.column, b.column) })
	for i := 1; i < len(cells); i++ {
		if cells[i].column == cells[i-1].column {
			p.fail(fmt.Errorf("the cell %s comes twice", cellName(int(cells[i].column), p.row.number)))
		}
	}
}
