package delimited

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// wanted is a column that a scan reads.
type wanted struct {
	infer.Reading
	column int // of the table
}

// parser turns split text into batches.
type parser struct {
	*scan
	splitter splitter
	file     *file
	textscan.Faults

	batch     vector.Batch
	texts     vector.Vector
	selection []int32 // the selection vector: the split rows that are in the batch
	unclear   int     // a last row that may have totals, or -1
	valid     bool    // whether all the text is UTF-8
}

func (s *scan) newParser() textscan.Parser[*layout] {
	p := &parser{scan: s}
	for range s.columns {
		p.batch.Columns = append(p.batch.Columns, new(vector.Vector))
	}
	p.batch.Origin = func(i int) diag.Place { return p.place(p.selection[i]) }
	return p
}

func (p *parser) Split(file *file, text []byte, final bool) (size int, lines int64) {
	s, l := &p.splitter, file.Layout
	p.file = file
	p.unclear = -1
	s.header = ""
	s.commentPrefix = cmp.Or(l.comment, l.leadingComment)
	if l.repeats != isData {
		s.header = l.header
	}
	size, lines = s.split(l.dialect, text, l.cells, final)
	if p.valid = !s.counts.High || utf8.Valid(text[:size]); !p.valid && s.stride > 0 {
		size, lines = s.split(l.dialect, text, 0, final)
	}
	if (l.footer > 0 || l.watchesTotals) && p.holdFooter(final) > 0 && !final {
		end := s.rowStart(s.count)
		return end, lines - textscan.CountBreaks(s.text[end:size])
	}
	return size, lines
}

func (p *parser) place(row int32) diag.Place { return p.PlaceAt(p.splitter.rowStart(int(row))) }

func (p *parser) Parse(start textscan.Rows, emit func(*vector.Batch) error) (err error) {
	p.Begin(p.file.Name, p.splitter.text, start)
	count := p.splitter.count
	if p.unclear >= 0 {
		count = p.unclear
	}
	if name := p.file.Layout.extra; name != "" && p.star {
		return format.LateField(p.file.Name, name)
	}
	// An open quote takes all the rest of the file, which is too much to set aside as one row.
	unclosed := p.splitter.stride == 0 && count > 0 && p.splitter.rows[count-1].fault == unclosedQuote
	if unclosed {
		count--
	}
	for from := 0; from < count && err == nil; from += vector.BatchRows {
		p.selectRows(from, min(from+vector.BatchRows, count))
		p.batch.Len = len(p.selection)
		p.batch.Position = start.Position + uint64(from)
		for i := range p.columns {
			p.convert(&p.columns[i], p.batch.Columns[i])
		}
		err = p.Emit(&p.batch, func(i int) int { return int(p.selection[i]) }, p.splitter.line, emit)
	}
	if err == nil && p.unclear >= 0 && !p.lenient {
		return diag.Data(p.place(int32(p.unclear)), "the last row may have the totals of the others: %s", diag.Quote(p.splitter.line(p.unclear))).
			WithHint("to skip the last row of each file, use WITH (footer = 1); to read it, WITH (footer = 0)")
	}
	if err == nil && unclosed && !p.lenient {
		return diag.Data(p.place(int32(count)), "a quote is never closed").WithHint("if quotes are plain characters in this file, use WITH (quote = '')")
	}
	return err
}

// selectRows lists the rows that have the right shape.
func (p *parser) selectRows(from, to int) {
	p.selection = vector.Resized(p.selection, to-from)
	s := &p.splitter
	count := 0
	cells := uint32(p.file.Layout.cells)
	for i := from; i < to; i++ {
		p.selection[count] = int32(i)
		if s.stride > 0 {
			count++
			continue
		}
		r := &s.rows[i]
		first := s.cells[r.first]
		isUsual := p.valid && r.fault == noFault && !r.spansLines && r.width == cells && first.end > first.start&^isQuoted && s.text[r.start] > ' '
		if isUsual && !s.isNoRow(s.text[r.start:s.rows[i+1].start-1]) && i+1 < s.count || p.keeps(i) {
			count++
		}
	}
	p.selection = p.selection[:count]
}

// keeps looks closely at a walked row, and notes it as bad if it is.
func (p *parser) keeps(i int) bool {
	s, l := &p.splitter, p.file.Layout
	r, line := &s.rows[i], s.line(i)
	fail := func(format string, args ...any) *diag.Error {
		err := diag.Data(p.place(int32(i)), format, args...)
		p.Add(i, err)
		return err
	}
	switch {
	case s.isComment(line):
	case s.hasCommentPrefix(line) && int(r.width) != l.width:
	case s.hasCommentPrefix(line):
		fail("%s may be a comment or a row", diag.Quote(line)).WithHint("to skip such lines, use WITH (comment = '#'); to read them, WITH (comment = '', skip = %d)", l.skipped)
	case isHeaderAgain(line, s.header) && l.repeats == isSkipped:
		p.NoticeOnce("header", fmt.Sprintf("%s: skipped its header where it comes again", p.file.Name))
	case isHeaderAgain(line, s.header):
		fail("the row is the same as the header").WithHint("WITH (header = true) reads such rows, and WHERE can then drop them")
	case r.spansLines && l.delimiter == "\t" && !p.quoteStated && p.declared == nil && l.swallowsRows(line):
		fail("a quote joins lines that would each be a row: %s", diag.Quote(line)).
			WithHint(`if quotes are plain characters in this file, use WITH (quote = ''); if it is one row, WITH (quote = '"')`)
	case p.style != Lines && s.isBlank(line) && (len(l.projection) > 1 || l.width > 1 || line == "" || p.emptyRows == "skip"):
		if p.emptyRows == "keep" || p.emptyRows == "" && l.width == 1 && len(l.projection) == 1 {
			r.width = 0 // so that it reads as NULLs
			return true
		}
		if r.width > 1 {
			p.skipped.Add(1)
		}
	case !p.valid && !utf8.ValidString(line):
		p.Add(i, p.NotUTF8(int(r.start), line))
	case r.fault == textAfterQuote:
		fail("text follows a closing quote in %s", diag.Quote(line)).
			WithHint(`if quotes are plain characters in this file, use WITH (quote = ''); if \" is a quote within quotes, WITH (escape = '\')`)
	case int(r.width) == l.width || int(r.width) == l.width+1 && l.trailing && s.isBlank(line[s.cells[r.first+r.width-1].start&^isQuoted-r.start:]):
		return true
	case strings.HasPrefix(line, usualComment):
		fail("the row has %s, not %d: %s", diag.Count(int(r.width), "field"), l.width, diag.Quote(line)).WithHint("if every line that starts with # is a comment, use WITH (comment = '#')")
	default:
		fail("the row has %s, not %d: %s", diag.Count(int(r.width), "field"), l.width, diag.Quote(line)).
			WithHint("check the delimiter, which is %s, and the quotes; rejects = 'file' sets such rows aside, and footer = 1 drops the last row of each file", diag.Quote(l.delimiter))
	}
	return false
}

// convert reads one column of the selected rows.
func (p *parser) convert(w *wanted, out *vector.Vector) {
	cell := p.file.Layout.places[w.column]
	if cell < 0 {
		value, _ := scalar.Default(w.Field) // the planner has checked it
		if w.Default == nil {
			value = vector.NullOf(w.Type)
			if !p.lenient {
				p.NoteMissing(p.file.Name, w.Name)
			}
		}
		out.Repeat(value, len(p.selection))
		return
	}
	texts := &p.texts
	if w.Type.Kind == types.KindString {
		texts = out
	}
	p.extract(cell, texts)
	if texts != out {
		out.Reset(w.Type.Class(), len(p.selection))
		out.AddNulls(texts)
		spelling := w.Spelling
		spelling.Zone = p.Zone
		for i := spelling.Parse(w.Type, out, texts, 0); i < len(p.selection); i = spelling.Parse(w.Type, out, texts, i+1) {
			out.SetNull(i)
			if !p.given.IsNull(texts.Strings[i]) || w.Type.Kind == types.KindNull {
				p.Add(int(p.selection[i]), w.Misfit(p.place(p.selection[i]), texts.Strings[i], p.sampled))
			}
		}
	}
	for i := 0; i < len(p.selection) && w.NotNull && out.HasNulls(); i++ {
		if out.IsNull(i) {
			p.Add(int(p.selection[i]), table.NoValue(p.place(p.selection[i]), w.Name))
		}
	}
}

// extract makes out the text of one cell of each selected row, with NULLs marked.
func (p *parser) extract(cell int, out *vector.Vector) {
	out.Reset(vector.String, len(p.selection))
	s, values := &p.splitter, out.Strings
	switch {
	case len(values) == 0:
	case p.style == Fixed:
		for i, row := range p.selection {
			values[i] = fixedCell(s.line(int(row)), p.positions[2*cell], p.positions[2*cell+1])
		}
		p.markNulls(out)
	case s.stride > 0:
		if unusual := cutCells(values, s.text, s.marks[int(p.selection[0])*s.stride+cell:], s.stride, s.quote); unusual || !p.hasPlainNulls() {
			p.unquote(out)
		}
	default:
		plainNulls := p.hasPlainNulls()
		for i, row := range p.selection {
			r := &s.rows[row]
			if r.width == 0 {
				values[i] = ""
				out.SetNull(i)
				continue
			}
			span := s.cells[int(r.first)+cell]
			if values[i] = s.cellText(span, out); span.start&isQuoted == 0 && (values[i] == "" || !plainNulls) && p.isNull(values[i]) {
				out.SetNull(i)
			}
		}
	}
}

// cutCells takes the text between every stride-th mark and the next, and reports whether any is empty or starts with a quote.
// On its own, it keeps all it needs in registers.
//
//go:noinline
func cutCells(cells []string, text string, marks []uint32, stride int, quote byte) (unusual bool) {
	at := 0
	for i := range cells {
		edges := (*[2]uint32)(marks[at:])
		cell := text[edges[0]+1 : edges[1]]
		if cell == "" || cell[0] == quote {
			unusual = true
		}
		cells[i], at = cell, at+stride
	}
	return unusual
}

// unquote takes the quotes off the cells of a grid, and marks the NULLs among the others.
func (p *parser) unquote(cells *vector.Vector) {
	s, plainNulls := &p.splitter, p.hasPlainNulls()
	for i, cell := range cells.Strings {
		if cell == "" || cell[0] != s.quote || s.quoting == nil {
			if (cell == "" || !plainNulls) && p.isNull(cell) {
				cells.SetNull(i)
			}
			continue
		}
		if cell = cell[1 : len(cell)-1]; s.quoting.Doubled != 0 && strings.IndexByte(cell, s.quote) >= 0 {
			cell = s.unescape(cell, cells)
		}
		cells.Strings[i] = cell
	}
}

// hasPlainNulls reports whether only an empty cell can be NULL.
func (o *options) hasPlainNulls() bool {
	return !o.strictQuotes && (len(o.nulls) == 0 || len(o.nulls) == 1 && o.nulls[0] == "")
}

func (o *options) isNull(unquoted string) bool {
	return o.strictQuotes || slices.Contains(o.nulls, unquoted)
}

func (o *options) markNulls(unquoted *vector.Vector) {
	plainNulls := o.hasPlainNulls()
	for i, text := range unquoted.Strings {
		if (text == "" || !plainNulls) && o.isNull(text) {
			unquoted.SetNull(i)
		}
	}
}

// fixedCell returns the characters from first to last of a line, trimmed.
func fixedCell(line string, first, last int) string {
	start := len(line)
	end := len(line)
	n := 0
	for i := range line {
		if n == first {
			start = i
		} else if n > last {
			end = i
			break
		}
		n++
	}
	return scalar.Trim(line[start:end])
}
