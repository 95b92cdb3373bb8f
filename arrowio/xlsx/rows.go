package xlsx

import (
	"cmp"
	"context"
	"errors"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// sheetStream unpacks a sheet, which only one worker at a time can do.
type sheetStream struct {
	book   *workbook
	sheet  sheet
	area   area
	chunks *chunker
	last   int // the number of the last row that has been handed out
}

// morsel is some rows that one worker parses.
type morsel struct {
	stream *sheetStream
	text   []byte
	before int
	parser parser
}

func (b *workbook) stream(s sheet, within area) (*sheetStream, error) {
	content, err := b.open(s.part)
	if err != nil {
		return nil, err
	}
	chunks, err := newChunker(content, "sheetData", "row", b.env.MorselBytes, b.env.MaxRow)
	return &sheetStream{book: b, sheet: s, area: within, chunks: chunks}, b.damage(s.part, err)
}

// claim gives m the next rows, and reports whether there are any.
func (s *sheetStream) claim(m *morsel) (more bool, err error) {
	if s.chunks.ended || s.last >= s.area.bottom {
		return false, nil
	}
	if m.text, err = s.chunks.next(m.text); err != nil {
		return false, s.book.damage(s.sheet.part, err)
	}
	m.stream = s
	m.before = s.last
	s.last = s.lastRow(vector.Borrow(m.text))
	return true, nil
}

// lastRow counts back to a row that states its number. Most writers have all of them do so.
func (s *sheetStream) lastRow(text string) int {
	unnumbered := 0
	for at := s.chunks.lastItem(text); at >= 0; at = s.chunks.lastItem(text[:at]) {
		if number := rowNumber((&scanner{text: text, at: at}).next()); number > 0 {
			return number + unnumbered
		}
		unnumbered++
	}
	return s.last + unnumbered
}

// each visits the rows, each of which is valid until the next.
func (m *morsel) each(visit func(*row) error) error {
	s := m.stream
	if m.parser.book != s.book {
		m.parser = parser{book: s.book}
	}
	m.parser.area = s.area
	err := m.parser.parse(vector.Borrow(m.text), m.before, visit)
	if _, isDamage := errors.AsType[*cellError](err); isDamage {
		return s.book.damage(s.sheet.part, err)
	}
	return err
}

// NewReader makes the stream a source of morsels.
func (s *sheetStream) NewReader() flow.Reader[*morsel] { return &morselReader{morsel{stream: s}} }
func (*sheetStream) Close() error                      { return nil }

type morselReader struct{ morsel }

func (r *morselReader) Claim(context.Context, int) (bool, error) { return r.stream.claim(&r.morsel) }
func (r *morselReader) Read(_ context.Context, emit func(*morsel) error) error {
	return emit(&r.morsel)
}

// preview returns up to so many of the first rows that are not empty.
func (b *workbook) preview(ctx context.Context, s sheet, within area, most int) (rows []row, err error) {
	stream, err := b.stream(s, within)
	var m morsel
	held := 0
	isEnough := func() bool { return len(rows) == most || held > b.env.MaxRow }
	for more := true; more && err == nil && !isEnough(); err = cmp.Or(err, ctx.Err()) {
		if more, err = stream.claim(&m); more {
			err = m.each(func(r *row) error {
				if !r.isEmpty() && !isEnough() {
					rows = append(rows, r.filled())
					held += r.bytes()
				}
				return nil
			})
		}
	}
	return rows, err
}
