package xlsx

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// previewRows is how many are looked at for a title, and for numbers that are stored as text.
const previewRows = 200

// layout is where a file's table lies. It is sent to the tasks of a cluster.
type layout struct {
	Sheet string
	// Top and Bottom are the first and last rows of data.
	Top, Bottom int
	// Header has the names as the sheet spells them.
	Header []heading
	// Fields are the columns that have a name or a cell.
	Fields []heading
}

type heading struct {
	Column int
	Name   string
}

func (l *layout) within(a area) area {
	a.top, a.bottom = l.Top, l.Bottom
	return a
}

// isHeader reports whether a row repeats the header. One word alone may well be data.
func (l *layout) isHeader(r *row) bool {
	return len(l.Header) > 1 && slices.EqualFunc(r.cells, l.Header, func(c cell, h heading) bool {
		return int(c.column) == h.Column && c.text == h.Name
	})
}

// layOut finds a file's table, and what each of its fields holds.
func (t *sheetTable) layOut(ctx context.Context, book *workbook) (l layout, profiles []*columnProfile, err error) {
	s, err := t.chooseSheet(ctx, book)
	if err != nil {
		return l, nil, err
	}
	rows, err := book.preview(ctx, s, t.area, previewRows)
	if err != nil {
		return l, nil, err
	}
	if len(rows) == 0 {
		return l, nil, book.fault("the sheet %s is empty, or the range of it that is read", diag.Quote(s.name)).WithHint("check the sheet and range options, or leave the file out")
	}
	l = layout{Sheet: s.name, Top: rows[0].number, Bottom: t.area.bottom}
	if t.header {
		if err := t.readHeader(book.Name, rows, &l); err != nil {
			return l, nil, err
		}
	}
	found, err := t.surveyData(ctx, book, s, &l)
	if err != nil {
		return l, nil, err
	}
	found.addTexts(rows, book.Name, &l, t.readOptions)
	t.report(book, &l, found)
	return l, l.findFields(found, t.area, t.header), nil
}

func (t *sheetTable) chooseSheet(ctx context.Context, book *workbook) (sheet, error) {
	if t.sheet != "" {
		return book.sheetNamed(t.sheet)
	}
	return book.onlySheet(ctx)
}

func (t *sheetTable) readHeader(file string, rows []row, l *layout) error {
	var at int
	var doubtful bool
	if !t.topStated {
		at, doubtful = findHeader(rows, t.Declared)
	}
	header := rows[at]
	if doubtful {
		t.Notice(fmt.Sprintf("%s: took what is above row %d for a title; WITH (range = '%d:%d') reads it too", file, header.number, rows[0].number, sheetRows))
	}
	if _, resembles := compareHeader(rows[at:]); resembles && !t.headerStated && !header.names(t.Declared) {
		return diag.Data(diag.Place{File: file, Row: int64(header.number)}, "the first row looks like data, not like names").
			WithHint("say which it is: WITH (header = false) or WITH (header = true); or say where the table is, as in WITH (range = 'C3:D40')")
	}
	for _, c := range header.cells {
		if c.kind == uncomputedCell {
			return uncomputed(citedCell{file: file, row: header.number, column: int(c.column)})
		}
		l.Header = append(l.Header, heading{int(c.column), c.spelt()})
	}
	l.Top = header.number + 1
	return nil
}

// surveyData finds the last row of data, and surveys the rows down to it.
func (t *sheetTable) surveyData(ctx context.Context, book *workbook, s sheet, l *layout) (*survey, error) {
	found, err := t.survey(ctx, book, s, l)
	if err != nil {
		return nil, err
	}
	l.Bottom = found.lastRow(max(t.footer, 0))
	if t.footer < 0 {
		hasTotals, err := found.endsInTotals(book.Name)
		if !hasTotals {
			return found, err
		}
		t.Notice(fmt.Sprintf("%s: skipped row %d, which has totals; WITH (footer = 0) reads it", book.Name, l.Bottom))
		l.Bottom = found.lastRow(1)
	}
	if t.footer == 0 {
		return found, nil
	}
	return t.survey(ctx, book, s, l)
}

func (t *sheetTable) report(book *workbook, l *layout, found *survey) {
	if found.repeats > 0 {
		t.Notice(fmt.Sprintf("%s: skipped %s with the header again", book.Name, diag.Count(found.repeats, "row")))
	}
	if empty := l.Bottom + 1 - l.Top - found.rows - found.repeats; empty > 0 && !t.keepsEmpty {
		t.Notice(fmt.Sprintf("%s: skipped %s; WITH (empty_rows = 'keep') reads them as NULLs", book.Name, diag.Count(empty, "empty row")))
	}
	if book.recalculates && found.zeros > 0 && found.zeros == found.formulas {
		t.Notice(book.Name + ": every formula has the stored result 0, which some writers leave in place of one; open it in a spreadsheet program and save it")
	}
}

// findFields leaves out the margins, and any column that has neither a name nor a cell. Without a header, where fields
// go by position, it keeps those between others or within a stated range.
func (l *layout) findFields(found *survey, within area, hasHeader bool) (profiles []*columnProfile) {
	names := map[int]string{}
	for _, h := range l.Header {
		names[h.Column] = strings.TrimSpace(h.Name)
		found.column(h.Column)
	}
	var used []int
	for at, column := range found.columns {
		if column != nil && (names[at] != "" || !column.isEmpty()) {
			used = append(used, at)
		}
	}
	if len(used) == 0 {
		return nil
	}
	left, right := used[0], used[len(used)-1]
	if within.right < wholeSheet.right {
		left, right = within.left, within.right
	}
	var spelt []string
	for at := left; at <= right; at++ {
		if _, isUsed := slices.BinarySearch(used, at); !isUsed && hasHeader {
			continue
		}
		if names[at] == "" {
			names[at] = "c" + strconv.Itoa(at-left)
		}
		spelt = append(spelt, names[at])
		l.Fields = append(l.Fields, heading{Column: at})
		profiles = append(profiles, found.column(at))
	}
	for i, name := range types.DistinctNames(spelt) {
		l.Fields[i].Name = name
	}
	return profiles
}

func (l *layout) names() (names []string) {
	for _, field := range l.Fields {
		names = append(names, field.Name)
	}
	return names
}
