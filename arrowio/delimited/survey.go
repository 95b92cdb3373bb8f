package delimited

import (
	"sync"

	"github.com/pql/pql/arrowio/infer"
	"github.com/pql/pql/arrowio/pieces"
	"github.com/pql/pql/tuple"
)

// survey reads columns as text to infer their types, or the spelling of declared numbers and dates.
type survey struct {
	scan    *scan
	begun   bool
	comma   bool            // a decimal comma is likely
	columns []*infer.Column // as scan.columns
	locks   []sync.Mutex
}

// parsers takes the fields from the first file that names any.
func (s *survey) parsers(f *file) (_ func() pieces.Parser[*layout], err error) {
	if t := s.scan.textTable; !s.begun && f.Layout.names != nil {
		for i := 0; i < len(f.Layout.names) && t.Declared == nil; i++ {
			t.fields = append(t.fields, tuple.Field{Name: f.Layout.names[i]})
		}
		for i, field := range t.fields {
			if t.Declared == nil && t.style != Lines || field.Type.IsNumber() || field.Type.IsTime() {
				s.scan.columns, s.columns = append(s.scan.columns, wanted{infer.Text(), i}), append(s.columns, infer.NewColumn(t.given))
			}
		}
		s.begun, s.comma, s.locks, err = true, f.Layout.delimiter == ";", make([]sync.Mutex, len(s.columns)), t.match(f, t.fields)
	}
	if !s.begun {
		return nil, nil
	}
	return s.scan.newParser, err
}

func (s *survey) observe(batch *tuple.Batch) {
	for i, column := range s.columns {
		s.locks[i].Lock()
		column.Observe(batch, batch.Columns[i])
		s.locks[i].Unlock()
	}
}

func (s *survey) decide() []infer.Reading {
	t := s.scan.textTable
	evidence := &infer.Evidence{Sampled: t.sampled, CommaIsLikely: s.comma, SeveralFiles: len(t.Entries) > 1}
	evidence.Gather(s.columns)
	readings := make([]infer.Reading, len(t.fields))
	for i, field := range t.fields {
		if readings[i].Field = field; t.Declared == nil {
			readings[i].Type = tuple.String
		}
	}
	for i, column := range s.columns {
		at := s.scan.columns[i].column
		if t.Declared == nil {
			readings[at] = column.Decide(t.fields[at].Name, evidence)
		} else {
			readings[at] = column.Declared(t.fields[at], evidence)
		}
	}
	return readings
}
