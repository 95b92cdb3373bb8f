package delimited

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// notData is what a file has, or may have, besides its header and its rows.
type notData struct {
	// header is its text, and repeats says what is to become of a row that is the same.
	header  string
	repeats verdict
	// leadingComment is the prefix of any comments above the header, when the comment option is left out.
	leadingComment string
	// footer is how many last rows are dropped. If watchesTotals is set, the last is looked at instead.
	footer        int
	watchesTotals bool
	// numeric tells which columns have numbers in the first rows.
	numeric []bool
}

type verdict uint8

const (
	isData verdict = iota
	isSkipped
	isUnclear
)

const usualComment = "#"

// skipComments passes the comments above the header, unless the last of them is the header, as some programs write it.
func (t *textTable) skipComments(ctx context.Context, o *readOptions, f *file) (prefix string, err error) {
	start := f.Start
	last, lastLine := f.Start, f.Line
	count := 0
	for ; ; count++ {
		text, err := t.peekLine(ctx, f)
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(text, usualComment) {
			last, lastLine = f.Start, f.Line
		} else if count == 0 || text == "" || strings.TrimSpace(text) != "" {
			break
		}
		f.Start += len(text)
		f.Line++
	}
	if count == 0 {
		return "", nil
	}
	below, err := t.preview(ctx, o, f)
	if err != nil {
		return "", err
	}
	with := o.previewOf(below.dialect, f.Head[last:], f.Ended, sniffedRows)
	// A comment makes no row if it has only delimiters, or a quote that stays open.
	isHeader := len(with.rows) > 0 && (len(below.rows) == 0 || with.width() == below.width() && below.table == 0)
	if isHeader && len(below.rows) > 0 {
		comment := strings.TrimSpace(vector.Borrow(f.Head[last : last+with.rows[0].end]))
		contrasts, resembles := below.compareHeader()
		names, _ := with.compareHeader()
		isBelow := contrasts || infer.NamesDeclared(below.rows[0].cells, o.declared)
		isHeader = !isBelow && (resembles || names || o.headerStated || infer.NamesDeclared(with.rows[0].cells, o.declared) || !strings.HasPrefix(comment, usualComment+" "))
		if !isHeader && !isBelow {
			return "", diag.Data(diag.Place{File: f.Name, Line: lastLine}, "%s may be a comment or the header", diag.Quote(comment)).
				WithHint("to skip it, use WITH (comment = '#'); if it is the header, WITH (comment = '')")
		}
	}
	if isHeader {
		f.Start, f.Line = last, lastLine
	}
	if f.Start == start {
		return "", nil
	}
	t.NoticeOnce("comments", fmt.Sprintf("%s: skipped the comments above its header; WITH (comment = '') reads them", f.Name))
	return usualComment, nil
}

// findNotData looks at the first rows, and leaves the file after any row of units.
func (t *textTable) findNotData(o *readOptions, f *file, p *preview, text string) {
	l, rows := f.Layout, p.rows[p.table:]
	l.footer = max(o.footer, 0)
	if !o.header || o.style == Fixed {
		return
	}
	l.header = strings.Clone(strings.TrimRight(text[rows[0].start:rows[0].end], "\r\n"))
	data := slices.DeleteFunc(slices.Clone(rows[1:min(len(rows), infer.ComparedRows)]), func(r previewRow) bool { return isHeaderAgain(strings.TrimSuffix(text[r.start:r.end], "\n"), l.header) })
	if len(data) > 1 && o.skip < 0 && data[0].start == rows[1].start && areUnits(data[0].cells, numericColumns(data[1:], l.width)) {
		t.NoticeOnce("units", fmt.Sprintf("%s: skipped %s as a row of units; WITH (skip = %d) reads it", f.Name, diag.Quote(strings.TrimSpace(text[data[0].start:data[0].end])), f.Line-2))
		f.Skip(text[rows[0].end:data[0].end])
		data = data[1:]
	}
	l.numeric = numericColumns(data, l.width)
	switch contrasts, _ := (&preview{rows: append([]previewRow{rows[0]}, data...)}).compareHeader(); {
	case contrasts:
		l.repeats = isSkipped
	case l.width > 1 && !o.headerStated:
		l.repeats = isUnclear
	}
	l.watchesTotals = o.footer < 0 && l.width > 1 && slices.Contains(l.numeric, true)
	if l.watchesTotals && f.Ended {
		t.addUpTotals(o, f)
	}
}

// numericColumns tells which have a number in most of some rows that have anything there.
func numericColumns(rows []previewRow, width int) []bool {
	const mostColumns = 64
	numeric := make([]bool, min(width, mostColumns))
	for column := range numeric {
		lead := 0
		for _, r := range rows[:min(len(rows), 4)] {
			if column >= len(r.cells) || r.cells[column] == "" {
				continue
			} else if strings.ContainsAny(r.cells[column], "0123456789") && infer.IsNumber(r.cells[column]) {
				lead++
			} else {
				lead--
			}
		}
		numeric[column] = lead > 0
	}
	return numeric
}

// areUnits reports whether a row names units above columns of numbers, and has no value of its own.
func areUnits(cells []string, numeric []bool) bool {
	const longest = 12
	var units []string
	marked := false
	for column, cell := range cells[:min(len(cells), len(numeric))] {
		isMarked := len(cell) > 2 && strings.Contains("[] ()", cell[:1]+cell[len(cell)-1:]) || strings.ContainsAny(cell, "°%/µ²³")
		switch {
		case infer.IsPlaceholder(cell):
			marked = marked || !numeric[column]
		case infer.Kind(cell) != types.KindString || len(cell) > longest || cell[0]-'0' <= 9 || !numeric[column] && !isMarked:
			return false
		case numeric[column]:
			units = append(units, cell)
			marked = marked || isMarked
		}
	}
	return len(units) > 0 && (marked || len(slices.Compact(units)) > 1) && !slices.ContainsFunc(units, isMissingWord)
}

func isMissingWord(cell string) bool {
	return slices.Contains([]string{"tbd", "tba", "nan", "error"}, strings.ToLower(cell))
}

// totals says what a file's last row is, by its own cells alone, and whether it has a label.
func (l *layout) totals(cells []string) (_ verdict, labelled bool) {
	var numbers, others int
	contrasts := false
	for column, cell := range cells[:min(len(cells), len(l.numeric))] {
		switch {
		case !labelled && infer.IsTotalsLabel(cell):
			labelled = true
			contrasts = contrasts || l.numeric[column] || strings.HasSuffix(cell, ":") || strings.EqualFold(cell, "grand total")
		case cell == "":
			contrasts = contrasts || !l.numeric[column]
		case l.numeric[column]:
			numbers++
		default:
			others++
		}
	}
	switch {
	case numbers == 0 || others > 0:
		return isData, false
	case labelled && contrasts:
		return isSkipped, true
	case labelled || contrasts:
		return isUnclear, labelled
	}
	return isData, false
}

// addUpTotals settles what the last row of a small file is: one of totals if it has the sums of the others.
func (t *textTable) addUpTotals(o *readOptions, f *file) {
	l, text := f.Layout, f.Head[f.Start:]
	ending := bytes.TrimRight(text, "\r\n \t"+l.delimiter)
	last := o.previewOf(l.dialect, text[bytes.LastIndexAny(ending, "\r\n")+1:], true, 1).rows
	if len(last) == 0 {
		return
	}
	verdict, labelled := l.totals(last[0].cells)
	if verdict != isUnclear {
		return
	}
	rows := o.previewOf(l.dialect, text, true, -1).rows
	matches, misses := 0, 0
	for column, numeric := range l.numeric {
		total, ok := amountOf(rows[len(rows)-1].cells, column)
		if !numeric || !ok {
			continue
		}
		sum := 0.0
		for _, r := range rows[:len(rows)-1] {
			amount, _ := amountOf(r.cells, column)
			sum += amount
		}
		if infer.AddsUp(total, sum) {
			matches++
		} else {
			misses++
		}
	}
	const fewRows = 4 // in which a row with no label may be a sum by chance
	if matches > 0 && (labelled || misses == 0 && len(rows) > fewRows) {
		l.footer = 1
		l.watchesTotals = false
		t.noteTotals(f.Name)
	}
}

func amountOf(cells []string, column int) (float64, bool) {
	for _, spelling := range []scalar.Spelling{{Thousands: ","}, {DecimalComma: true, Thousands: "."}} {
		if column < len(cells) {
			bare := strings.TrimFunc(cells[column], func(r rune) bool { return unicode.Is(unicode.Sc, r) || r == ' ' })
			if amount, ok := spelling.ParseDouble(bare, 64); ok {
				return amount, true
			}
		}
	}
	return 0, false
}

func (t *textTable) noteTotals(name string) {
	t.NoticeOnce("totals", fmt.Sprintf("%s: skipped its last row, which has totals; WITH (footer = 0) reads it", name))
}

// holdFooter takes from the split rows those that may be the file's footer, and returns how many. Unless the text is final,
// they are left for the next split, with any blank rows after them.
func (p *parser) holdFooter(final bool) (held int) {
	s, l := &p.splitter, p.file.Layout
	p.unclear = -1
	rows := s.count
	for wanted := max(l.footer, 1); wanted > 0 && rows > 0; rows-- {
		if !s.isBlank(s.line(rows - 1)) {
			wanted--
		}
	}
	if l.footer == 0 {
		if rows == s.count || s.isBlank(s.line(rows)) || !infer.MayHaveTotalsLabel(s.line(rows)) {
			return 0
		}
		last := p.previewOf(l.dialect, vector.BorrowBytes(s.line(rows)), true, 1).rows
		switch verdict, labelled := l.totals(last[0].cells); {
		case !labelled:
			return 0
		case final && verdict == isUnclear:
			p.unclear = rows
			return 0
		case final:
			p.noteTotals(p.file.Name)
		}
	}
	held = s.count - rows
	s.count = rows
	return held
}

// isHeaderAgain reports whether a line, with any line break, is the header. Files that were joined may each have a byte-order mark.
func isHeaderAgain(line, header string) bool {
	const most = len(files.ByteOrderMark + "\r")
	return uint(len(line)-len(header)) <= uint(most) && header != "" && (line[0] == header[0] || line[0] == files.ByteOrderMark[0]) &&
		strings.TrimPrefix(strings.TrimSuffix(line, "\r"), files.ByteOrderMark) == header
}
