package xlsx

import (
	"context"
	"slices"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
)

// survey is what all the rows of a table show. Each worker makes one of its own rows.
type survey struct {
	columns       []*columnProfile // by their place in the sheet; nil if they have no cell
	rows, repeats int
	// tail has the numbers of the last rows.
	tail []int
	// totals is the last row that is labelled as one.
	totals row
	// Of the formulas with a stored result, zeros gave 0.
	formulas, zeros int
}

// survey reads all rows, so that no late cell can contradict a type.
func (t *sheetTable) survey(ctx context.Context, book *workbook, s sheet, l *layout) (*survey, error) {
	stream, err := book.stream(s, l.within(t.area))
	if err != nil {
		return nil, err
	}
	var parts flow.Pool[*survey]
	err = flow.Run(ctx, t.Workers, stream, flow.SinkFunc[*morsel](func() flow.Writer[*morsel] {
		part := new(survey)
		parts.Put(part)
		return flow.Each[*morsel](func(_ context.Context, p *morsel) error {
			return p.each(func(r *row) error {
				part.add(r, book.Name, l, t.readOptions)
				return nil
			})
		})
	}))
	whole := new(survey)
	for part, ok := parts.Get(); ok; part, ok = parts.Get() {
		whole.merge(part)
	}
	return whole, err
}

func (s *survey) column(at int) *columnProfile {
	if at >= len(s.columns) {
		s.columns = append(s.columns, make([]*columnProfile, at+1-len(s.columns))...)
	}
	if s.columns[at] == nil {
		s.columns[at] = new(columnProfile)
	}
	return s.columns[at]
}

func (s *survey) add(r *row, file string, l *layout, o *readOptions) {
	if r.isEmpty() {
		return
	}
	if l.isHeader(r) {
		s.repeats++
		return
	}
	s.rows++
	if kept := max(o.footer, 0) + 1; len(s.tail) >= 2*kept {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-kept:]...)
	}
	s.tail = append(s.tail, r.number)
	if infer.IsTotalsLabel(r.cells[0].text) {
		s.totals = r.filled()
	}
	for i := range r.cells {
		c := &r.cells[i]
		if !o.isNull(c) {
			s.column(int(c.column)).add(c, file, r.number)
		}
		if c.isFormula && c.kind != uncomputedCell {
			s.countFormula(c)
		}
	}
}

func (s *survey) countFormula(c *cell) {
	s.formulas++
	if c.kind == wholeCell && c.bits == 0 {
		s.zeros++
	}
}

func (s *survey) merge(other *survey) {
	for at, column := range other.columns {
		if column != nil {
			s.column(at).merge(column)
		}
	}
	s.rows += other.rows
	s.repeats += other.repeats
	s.formulas += other.formulas
	s.zeros += other.zeros
	s.tail = append(s.tail, other.tail...)
	slices.Sort(s.tail)
	if other.totals.number > s.totals.number {
		s.totals = other.totals
	}
}

// lastRow returns the number of the one that has so many after it, or 0.
func (s *survey) lastRow(footer int) int {
	if footer >= len(s.tail) {
		return 0
	}
	return s.tail[len(s.tail)-1-footer]
}

// endsInTotals reports whether the last row has the sums of those above it. It fails if only its label says so.
func (s *survey) endsInTotals(file string) (bool, error) {
	if s.rows < 2 || s.totals.number != s.lastRow(0) {
		return false, nil
	}
	hasNumbers := false
	for _, c := range s.totals.cells {
		hasNumbers = hasNumbers || c.isNumber()
		above := s.column(int(c.column)).sum - c.float()
		if c.isNumber() && infer.AddsUp(c.float(), above) {
			return true, nil
		}
	}
	if !hasNumbers {
		return false, nil
	}
	return false, diag.Data(diag.Place{File: file, Row: int64(s.totals.number)}, "the last row is labelled %s, but has no sum of the rows above it", diag.Quote(s.totals.cells[0].text)).
		WithHint("say whether it is data: WITH (footer = 1) leaves out the last row of each file, and WITH (footer = 0) reads it")
}

// addTexts gives each column its text cells among some first rows.
func (s *survey) addTexts(rows []row, file string, l *layout, o *readOptions) {
	for _, r := range rows {
		if r.number < l.Top || r.number > l.Bottom || l.isHeader(&r) {
			continue
		}
		for _, c := range r.cells {
			column := s.column(int(c.column))
			if c.kind == textCell && !o.isNull(&c) {
				column.texts = append(column.texts, citedCell{file, r.number, int(c.column), c.text})
			}
		}
	}
}
