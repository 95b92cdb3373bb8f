package delimited

import (
	"sync"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// survey reads columns as text to infer their types, or the spelling of declared numbers and dates.
type survey struct {
	scan    *scan
	begun   bool
	comma   bool            // a decimal comma is likely
	columns []*infer.Column // as scan.columns
	locks   []sync.Mutex
}

// parsers adds a file's fields to those of the files before it. With no header, the first file has them all.
func (s *survey) parsers(f *file) (func() textscan.Parser[*layout], error) {
	t := s.scan.textTable
	if f.Layout.names == nil && !s.begun {
		return nil, nil
	}
	known := len(t.fields)
	if !s.begun {
		known = 0
		s.comma = f.Layout.delimiter == ";"
	}
	for i := 0; i < len(f.Layout.names) && t.Declared == nil && (!s.begun || f.Layout.extra != ""); i++ {
		if name := f.Layout.names[i]; !s.begun || t.fields.Index(name) < 0 {
			t.fields = append(t.fields, t.FieldNamed(name))
		}
	}
	if len(t.fields) > types.MaxFields {
		return nil, diag.Data(diag.Place{File: f.Name}, "with the files before it, it has more fields than the limit of %d", types.MaxFields)
	}
	for i := known; i < len(t.fields); i++ {
		if typ := t.fields[i].Type; !t.Declares(t.fields[i].Name) && t.style != Lines || typ.IsNumber() || typ.IsTime() {
			s.scan.columns = append(s.scan.columns, wanted{infer.Text(), i})
			s.columns = append(s.columns, infer.NewColumn(t.given))
		}
	}
	s.begun = true
	s.locks = make([]sync.Mutex, len(s.columns))
	return s.scan.newParser, t.match(f, t.fields)
}

func (s *survey) observe(batch *vector.Batch) {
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
		readings[i].Field = field
		if !t.Declares(field.Name) {
			readings[i].Type = types.String
		}
	}
	for i, column := range s.columns {
		at := s.scan.columns[i].column
		if !t.Declares(t.fields[at].Name) {
			readings[at] = column.Decide(t.fields[at].Name, evidence)
		} else {
			readings[at] = column.Declared(t.fields[at], evidence)
		}
	}
	return readings
}
